"""The gateway to Redis, which holds all that we keep. Only this package knows the keys."""

from fairpanel_plugin.store.database import (
    SESSION_SECONDS,
    ProjectStore,
    Session,
    Store,
    stored_projects,
)
from fairpanel_plugin.store.keys import QUEUES
from fairpanel_plugin.store.migrations import BACKUP_FORMAT, upgrade_backup
from fairpanel_plugin.store.mirror import Totals
from fairpanel_plugin.store.schedule import LEASE_SECONDS, Lease, LeaseLostError, Schedule
from fairpanel_plugin.store.server import refusal, without_waiting
from fairpanel_plugin.store.state import DurableState, Json, ServiceState, UpdateLog
