"""What stopping early has saved, how many labels are unsure, and what more votes would buy."""

import numpy as np

from fairpanel.planning import forecast, outlook
from fairpanel_plugin.report.study import Json, Study

NEXT_VOTES = 100


def savings_figures(study: Study) -> Json | None:
    """For the tasks that have a label from their votes. None if there is none."""
    found = outlook(study.table, study.panel, study.fit)
    found = found.among(study.counts(found.tasks))
    if not len(found.tasks):
        return None
    ahead = forecast(found, NEXT_VOTES, max_votes=len(study.people))
    # A team of four could never have given seven votes, so it has not saved them either.
    flat = min(study.settings.max_overlap or 0, len(study.table.annotators))
    return {
        "tasks": ahead.tasks,
        "votes": int(found.votes.sum()),
        "flat": flat,
        "saved": int(np.maximum(flat - found.votes, 0).sum()),
        "unsure": ahead.unsure,
        "wrong": round(ahead.wrong),
        "next": ahead.votes,
        "mended": round(ahead.mended),
    }
