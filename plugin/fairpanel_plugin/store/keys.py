"""Every Redis key of the service."""

from fairpanel_plugin.domain import JobName

FORMAT = "fairpanel:format"
SERVICE = "fairpanel:service"  # hash: values that belong to no project
TEAM = "fairpanel:team"  # hash: the roster and settings that projects share, and consents
TEAM_LOCK = "fairpanel:team:lock"  # string, which expires
LISTING = "fairpanel:listing"  # string, which expires: a digest of each project's counts
MEMBERS = "fairpanel:members"  # hash: user id -> e-mail
CONNECTED = "fairpanel:connected"  # hash: project id -> webhook secret
COUNTERS = "fairpanel:counters"  # hash: totals for /metrics

DUE = "fairpanel:due"  # sorted set: "job:project" by the time that it should run
RUNNING = "fairpanel:running"  # sorted set: "job:project" by the end of its lease
HOLDERS = "fairpanel:holders"  # hash: "job:project" -> the token of its lease
QUEUED = "fairpanel:queued"  # hash: "job:project" -> "RQ job id, time"
FAILING = "fairpanel:failing"  # set: each "job:project" whose last run failed
WAKE = "fairpanel:wake"  # list of at most one item, for the dispatcher to block on
NEXT_REQUEST = "fairpanel:next:request"  # expires when Label Studio may be asked again
NEXT_IMPORT = "fairpanel:next:import"  # the same, for a bulk import
FLUSHED = "fairpanel:flushed"  # string, which expires at once: a write to wait for
PROBES = ("fairpanel:probe", "rq:probe")  # never stored; a write to them tests our permissions

QUEUES = {"fast": "fairpanel-fast", "slow": "fairpanel-slow"}


def attempts(client: str) -> str:
    return f"fairpanel:attempts:{client}"


def turn(name: str) -> str:
    return f"fairpanel:turn:{name}"  # string, which expires when it may be done again


def session(digest: str) -> str:
    return f"fairpanel:session:{digest}"  # string, which expires: notes for the next page


class ProjectKeys:
    def __init__(self, project: int) -> None:
        prefix = f"fairpanel:project:{project}"
        self.connection = f"{prefix}:connection"  # hash: settings, roster, gold
        self.durable = f"{prefix}:kept"  # hash: history, alerts, what we changed in Label Studio
        self.state = f"{prefix}:state"  # hash: progress of the jobs, the fit, the last audit
        self.updates = f"{prefix}:updates"  # hash: our latest updates of tasks
        self.tasks = f"{prefix}:tasks"  # hash: task id -> record
        self.totals = f"{prefix}:totals"  # hash: sums over the records, and the read clock
        self.hints = f"{prefix}:hints"  # sorted set: tasks to read again, by generation
        self.backlog = f"{prefix}:backlog"  # the same, for tasks whose label may be wrong
        self.short = f"{prefix}:short"  # the same, for tasks that finish after too few votes
        self.recent = f"{prefix}:recent"  # sorted set: the last tasks that changed, by stamp
        self.dates = f"{prefix}:dates"  # the same, by Label Studio's `updated_at`
        self.features = f"{prefix}:features"  # hash: the digest of a text -> its features
        self.unencoded = f"{prefix}:unencoded"  # sorted set: tasks whose text has no features yet
        self.suspended = f"{prefix}:suspended"  # string, which expires: no job may start
        # Sets of the tasks that each job has claimed and not yet accounted for.
        self.claims = {job: f"{prefix}:claims:{job}" for job in JobName}

    @property
    def mirror(self) -> list[str]:
        records = self.tasks, self.totals, self.recent, self.dates, self.features
        queues = self.hints, self.backlog, self.short, self.unencoded
        return [*records, *queues, *self.claims.values()]

    @property
    def all(self) -> list[str]:
        return [self.connection, self.durable, self.state, self.updates, *self.mirror]
