"""Backups: the file, the automatic ones, and taking people's decisions from either."""

from fairpanel_plugin.backups.automatic import (
    backup_folder,
    backup_to_restore,
    keep_backups,
    latest_backup,
    recover_decisions,
    rejoin_series,
    update_backups,
)
from fairpanel_plugin.backups.file import Backup, Decided, SavedProject, make_backup, read_backup
from fairpanel_plugin.backups.merging import take_decisions, take_declarations
