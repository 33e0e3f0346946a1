"""`aggregate`, `plan`, `leaderboard`, `audit` and `select`: tables or files in, one result out."""

from fairpanel.api.labels import aggregate
from fairpanel.api.leaderboards import leaderboard
from fairpanel.api.planning import plan
from fairpanel.api.ranking import audit, select

__all__ = ["aggregate", "audit", "leaderboard", "plan", "select"]
