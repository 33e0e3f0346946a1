"""Submit to label with embeddings and another model, beside the same project without them.

    python -m benchmarks.content_latency

Texts and votes are simulated, in a real Label Studio. Exits with 1 if the settled p95 is over 2 s.
"""

import argparse
import sys

import numpy as np

from benchmarks.support.service import running_service, seconds_to_label, timed
from tests.support.projects import VotingProject
from tests.support.service import eventually
from tests.support.topics import CONFIG, corpus, importable

LEARNING = ("--content", "text", "--embeddings", "default", "--prior", "model")


def p95_wait(crowd, plugin, size: int, submits: int, options: tuple[str, ...]) -> float:
    project = VotingProject(crowd, config=CONFIG)
    tasks = importable(
        corpus(size + 2 * submits, words=500, length=30, pool=(6, 3)), project.people
    )
    last = [task["annotations"].pop() for task in tasks[size:]]
    waiting = crowd.import_tasks(project.id, tasks)[size:]
    balance = ("--annotators", project.roster_file(plugin.data_dir), "--balance", "gender")
    seconds = timed(lambda: plugin.run("connect", str(project.id), *balance, *options))
    members = {member.id: member for member in project.people}
    votes = [
        (task, members[vote["completed_by"]], vote["result"])
        for task, vote in zip(waiting, last, strict=True)
    ]
    # `connect` returns with the first labels, which are then read back and refitted.
    early = np.percentile(seconds_to_label(crowd, project.id, votes[:submits]), 95)
    eventually(lambda: '"settled"' in plugin.run("status", str(project.id), "--json"), every=2)
    wait = float(np.percentile(seconds_to_label(crowd, project.id, votes[submits:]), 95))
    print(
        f"{' '.join(options) or 'votes alone'}: connect {seconds:.0f} s; "
        f"p95 {early:.2f} s just after it, and {wait:.2f} s once it has settled",
        flush=True,
    )
    plugin.run("disconnect", str(project.id))
    return wait


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tasks", type=int, default=3000)
    parser.add_argument("--submits", type=int, default=80)
    given = parser.parse_args()
    with running_service() as (_, crowd, plugin):
        plain, learning = (
            p95_wait(crowd, plugin, given.tasks, given.submits, o) for o in ((), LEARNING)
        )
    print(f"ratio {learning / plain:.2f}")
    sys.exit(learning > 2)
