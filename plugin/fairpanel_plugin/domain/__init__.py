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
from fairpanel_plugin.domain.assessment import Assessment, assess, assess_project
from fairpanel_plugin.domain.content import text_digest, with_features
from fairpanel_plugin.domain.gold import gold_of, gold_problems
from fairpanel_plugin.domain.imports import ImportHold
from fairpanel_plugin.domain.job_names import LABELLING_JOBS, SWEEP_SECONDS, JobName
from fairpanel_plugin.domain.labels import (
    BUSY,
    SETTLED,
    StoredFit,
    Wanted,
    needs_write,
    task_labels,
    wanted_labels,
)
from fairpanel_plugin.domain.pace import Pace
from fairpanel_plugin.domain.presence import Presence, presence_now
from fairpanel_plugin.domain.progress import (
    ChangedSetting,
    Failure,
    FitInfo,
    FollowUp,
    Leaving,
    ReportsProject,
    Scan,
)
from fairpanel_plugin.domain.ranking import RankedAnnotator, Ranking, ranking_of
from fairpanel_plugin.domain.reading import (
    COLUMN_PREFIX,
    READER_VERSION,
    latest_service,
    own_fields,
    read_record,
    settings_of,
)
from fairpanel_plugin.domain.records import Published, Record
from fairpanel_plugin.domain.remedies import ServiceRemedy
from fairpanel_plugin.domain.reopening import (
    Decision,
    Reopening,
    Rules,
    Standing,
    Tally,
    closing_fields,
    decide,
    may_need_votes,
    read_mark,
    reopening_fields,
    team_now,
)
from fairpanel_plugin.domain.settings import Connection, Settings
from fairpanel_plugin.domain.view import ProjectView

__all__ = [
    "BUSY", "COLUMN_PREFIX", "LABELLING_JOBS", "READER_VERSION", "SETTLED", "SWEEP_SECONDS",
    "Alert", "AlertKind", "Assessment", "ChangedSetting", "Connection", "Decision",
    "DisparityWatch", "Event", "Failure", "FitInfo", "FollowUp", "ImportHold", "JobName", "Leaving",
    "Message", "Pace", "Presence", "ProjectView", "Published", "RankedAnnotator", "Ranking",
    "Record", "Reopening", "ReportsProject", "Retry", "Rules", "Scan", "ServiceRemedy", "Settings",
    "Standing", "StoredFit", "SyncWatch", "Tally", "Wanted", "assess", "assess_project",
    "closing_fields", "decide", "gold_of", "gold_problems", "latest_service", "may_need_votes",
    "needs_write", "own_fields", "presence_now", "ranking_of", "read_mark", "read_record",
    "reopening_fields", "settings_of", "task_labels", "team_now", "text_digest", "wanted_labels",
    "with_features",
]  # fmt: skip
