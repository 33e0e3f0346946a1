"""What a manager can do. The command line and the manager's page both call these."""

from fairpanel_plugin.operations.backup import make_backup, read_backup
from fairpanel_plugin.operations.connect import (
    Plan,
    connect_project,
    find_project,
    plan_connection,
    set_overlap,
    stored_connection,
    tasks_that_would_reopen,
)
from fairpanel_plugin.operations.disconnect import begin_disconnecting, is_disconnected
from fairpanel_plugin.operations.doctor import Finding, examine
from fairpanel_plugin.operations.export import project_labels, project_tasks
from fairpanel_plugin.operations.forget import forget_annotator
from fairpanel_plugin.operations.pause import PAUSED, pause_writes, resume_writes
from fairpanel_plugin.operations.reopening import Preview, preview_reopening, while_overlap_changes
from fairpanel_plugin.operations.restore import Restored, restore_backup
from fairpanel_plugin.operations.sources import AsFiles, as_files
from fairpanel_plugin.operations.status import (
    Status,
    all_statuses,
    project_status,
    short_tasks,
    unchosen_controls,
)
from fairpanel_plugin.operations.waiting import stand_in_for_workers

__all__ = [
    "PAUSED", "AsFiles", "Finding", "Plan", "Preview", "Restored", "Status", "all_statuses",
    "as_files", "begin_disconnecting", "connect_project", "examine", "find_project",
    "forget_annotator", "is_disconnected", "make_backup", "pause_writes", "plan_connection",
    "preview_reopening", "project_labels", "project_status", "project_tasks", "read_backup",
    "restore_backup", "resume_writes", "set_overlap", "short_tasks", "stand_in_for_workers",
    "stored_connection", "tasks_that_would_reopen", "unchosen_controls", "while_overlap_changes",
]  # fmt: skip
