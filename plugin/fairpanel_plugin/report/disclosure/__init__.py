"""Which groups of people an edition of the report may give figures for, and when."""

from fairpanel_plugin.report.disclosure.groups import Breakdown
from fairpanel_plugin.report.disclosure.readers import Reader
from fairpanel_plugin.report.disclosure.snapshots import (
    enough_have_voted,
    public_cohort,
    share_changed,
    snapshot_of,
)

__all__ = [
    "Breakdown", "Reader", "enough_have_voted", "public_cohort", "share_changed", "snapshot_of",
]  # fmt: skip
