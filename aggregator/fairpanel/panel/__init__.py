"""From a roster and a target to the panel: its groups, their shares, and the pool against them."""

from fairpanel.panel.balance import (
    balanced_attributes,
    build_panel,
    check_overlap,
    check_target,
    describe,
    group_annotators,
    group_name,
)
from fairpanel.panel.groups import Group, Panel
from fairpanel.panel.makeup import GroupMakeUp, MakeUp, MarginMakeUp, make_up, one_vote_each
from fairpanel.panel.margins import SMALLEST_BALANCED_GROUP
from fairpanel.panel.privacy import Disclosure, is_guessable, named_groups

__all__ = [
    "SMALLEST_BALANCED_GROUP", "Disclosure", "Group", "GroupMakeUp", "MakeUp", "MarginMakeUp",
    "Panel", "balanced_attributes", "build_panel", "check_overlap", "check_target", "describe",
    "group_annotators", "group_name", "is_guessable", "make_up", "named_groups", "one_vote_each",
]  # fmt: skip
