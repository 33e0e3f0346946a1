"""What the votes say about the annotators and their groups, whichever model labels the tasks."""

from fairpanel._diagnostics.agreement import agreement
from fairpanel._diagnostics.annotators import annotator_table
from fairpanel._diagnostics.differences import group_differences

__all__ = ["agreement", "annotator_table", "group_differences"]
