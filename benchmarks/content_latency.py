"""Submit to label with embeddings and another model, beside the same project without them.

    python -m benchmarks.content_latency

Texts and votes are simulated, in a real Label Studio. Exits with 1 if a p95 is over 2 s.
"""

import argparse
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from benchmarks.support.service import running_service, seconds_to_label, timed
from tests.support.projects import VotingProject
from tests.support.service import eventually, service_of
from tests.support.topics import CONFIG, corpus, importable

LEARNING = ("--content", "text", "--embeddings", "default", "--prior", "model")


def p95_waits(crowd, plugin, size: int, submits: int, options: tuple[str, ...]) -> list[float]:
    project = VotingProject(crowd, config=CONFIG)
    tasks = importable(
        corpus(size + 3 * submits, words=500, length=30, gap=4, pool=(6, 3)), project.people
    )
    last = [task["annotations"].pop() for task in tasks[size:]]
    waiting = crowd.import_tasks(project.id, tasks)[size:]
    roster = project.roster_file(plugin.data_dir)
    connect = ("connect", str(project.id), "--annotators", roster, "--balance", "gender", *options)
    seconds = timed(lambda: plugin.run(*connect))
    members = {member.id: member for member in project.people}
    votes = [
        (task, members[vote["completed_by"]], vote["result"])
        for task, vote in zip(waiting, last, strict=True)
    ]

    def p95(part: int) -> float:
        return float(np.percentile(seconds_to_label(crowd, project.id, votes[part::3]), 95))

    early = p95(0)
    eventually(lambda: '"settled"' in plugin.run("status", str(project.id), "--json"), every=2)
    settled = p95(1)
    # Two men become women, which moves many labels.
    Path(roster).write_text(Path(roster).read_text().replace(",man", ",woman", 2))
    store = service_of(plugin).store
    revision, written = (
        store.project(project.id).revision(),
        store.counters()["predictions_written"],
    )
    with ThreadPoolExecutor(1) as pool:
        rewriting = pool.submit(timed, lambda: plugin.run(*connect))
        eventually(lambda: store.project(project.id).revision() != revision)
        during = p95(2)
    rewritten = store.counters()["predictions_written"] - written - submits
    print(
        f"{' '.join(options) or 'votes alone'}: connect {seconds:.0f} s; p95 {early:.2f} s just "
        f"after it, {settled:.2f} s once settled, and {during:.2f} s after a new roster, for "
        f"which {rewritten} labels were rewritten in {rewriting.result():.0f} s",
        flush=True,
    )
    plugin.run("disconnect", str(project.id))
    return [early, settled, during]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tasks", type=int, default=3000)
    parser.add_argument("--submits", type=int, default=80)
    given = parser.parse_args()
    with running_service() as (_, crowd, plugin):
        plain, learning = (
            p95_waits(crowd, plugin, given.tasks, given.submits, o) for o in ((), LEARNING)
        )
    print("ratios", np.divide(learning, plain).round(2))
    sys.exit(max(plain + learning) > 2)
