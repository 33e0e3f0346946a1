"""Settings, task records, and the rules from a project's tasks to their labels. No I/O."""

from fairpanel_plugin.domain.alerts import (
    Alert,
    AlertKind,
    DisparityWatch,
    Event,
    Message,
    Retry,
    SyncWatch,
)
from fairpanel_plugin.domain.assessment import (
    AnnotatorRanking,
    Assessment,
    RankedAnnotator,
    assess,
    assess_project,
    known_assessment,
    ranking_of,
)
from fairpanel_plugin.domain.contested import (
    Contest,
    Option,
    answer_key,
    contest_of,
    contests,
    quoted_answer,
    title_of,
    votes_changed,
)
from fairpanel_plugin.domain.decisions import Decisions, Spending
from fairpanel_plugin.domain.edits import to_keep
from fairpanel_plugin.domain.gold import gold_of, gold_problems
from fairpanel_plugin.domain.imports import (
    FLAW,
    PAUSED,
    STOPPED,
    Flaw,
    ImportHold,
    ImportWatch,
    Loss,
)
from fairpanel_plugin.domain.labels import (
    BUSY,
    SETTLED,
    StoredFit,
    Wanted,
    needs_write,
    wanted_labels,
)
from fairpanel_plugin.domain.progress import (
    LABELLING_JOBS,
    SWEEP_SECONDS,
    ChangedSetting,
    Failure,
    FitInfo,
    FollowUp,
    JobName,
    Leaving,
    Presence,
    ReportsProject,
    Scan,
    TaskUpdate,
    batches,
    checksum,
    from_json,
    presence_now,
    to_json,
)
from fairpanel_plugin.domain.reading import (
    COLUMN_PREFIX,
    READER_VERSION,
    latest_service,
    own_fields,
    read_record,
    settings_of,
    text_digest,
    with_features,
)
from fairpanel_plugin.domain.records import Effort, FormPast, Overwritten, Published, Record, Ruling
from fairpanel_plugin.domain.remedies import ON_THE_SERVER, ServiceRemedy
from fairpanel_plugin.domain.reopening import MARK, Mark, Reason, Reopening, Rules, Tally, read_mark
from fairpanel_plugin.domain.settings import (
    OVERLAP,
    Connection,
    Settings,
    balancing,
    fitted_to,
    margins_of,
    with_margins,
    with_targets_ranges,
    without_empty_groups,
)
from fairpanel_plugin.domain.team import (
    LINK_DAYS,
    NEED_NO_ROSTER,
    SHARED,
    Consent,
    Form,
    Invitation,
    Question,
    Team,
    following,
    link_expiry,
    with_roster_of,
)
from fairpanel_plugin.domain.view import ProjectView
