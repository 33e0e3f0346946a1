"""The gateway to Label Studio. Only this package uses the SDK, which takes seconds to import."""

from fairpanel_plugin.studio.calls import (
    NotFoundError,
    RefusedError,
    StudioError,
    TimedOutError,
    TokenError,
    UnavailableError,
    before_each_write,
)
from fairpanel_plugin.studio.client import Studio
from fairpanel_plugin.studio.files import hosted_path, is_file, open_file, read_text, signed_address
from fairpanel_plugin.studio.imports import (
    CURE,
    Upload,
    has_flaw,
    install_cure,
    next_upload,
)
from fairpanel_plugin.studio.projects import (
    SECRET_HEADER,
    USUAL_COLUMNS,
    DataManager,
    ProjectInfo,
    Webhooks,
    get_project,
    hidden_columns,
    list_members,
    list_projects,
    project_if_any,
    update_project,
    webhook_url,
)
from fairpanel_plugin.studio.reports import (
    REPORTS_CONFIG,
    Reports,
    create_reports_project,
    is_reports_project,
    titled_reports_projects,
    upgrade_reports_project,
)
from fairpanel_plugin.studio.tasks import (
    AT_ONCE,
    IDS_PER_READ,
    PAGE_SIZE,
    WITH_COUNTS,
    WITH_PREDICTIONS,
    WITH_VOTES,
    Tasks,
    filter_time,
    task_filter,
)
