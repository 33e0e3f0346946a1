"""Seconds from the end of each fault until every label, the report and the settings are right.

    python -m benchmarks.faults --count 200 --rigs 2

Each rig is a real Label Studio, Redis, web process and three workers for each queue.
"""

import argparse
import random
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import pandas as pd

from tests.support.faults.kinds import FAULTS
from tests.support.faults.rig import running_rig

_PROMISE = 60  # seconds


def run_faults(seed, count):
    shuffled = random.Random(seed)
    order = [f for _ in range(count) for f in shuffled.sample(FAULTS, len(FAULTS))][:count]
    rows = []
    with tempfile.TemporaryDirectory() as folder, running_rig(Path(folder), seed) as rig:
        for fault in order:
            try:
                with rig.voter.voting():
                    fault(rig)
                seconds = rig.seconds_to_be_whole()
            except Exception:
                print(f"rig {seed}: {fault.__name__}\n{rig.plugin.log.read_text()[-4000:]}")
                raise
            print(f"rig {seed}: {fault.__name__}: {seconds:.1f} s", file=sys.stderr, flush=True)
            rows.append({"fault": fault.__name__.replace("_", " "), "seconds": seconds})
    return rows


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=200)
    parser.add_argument("--rigs", type=int, default=2, help="how many run side by side")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    counts = [len(range(rig, options.count, options.rigs)) for rig in range(options.rigs)]
    with ProcessPoolExecutor(options.rigs) as pool:
        runs = pool.map(run_faults, range(options.seed, options.seed + options.rigs), counts)
        results = pd.DataFrame([row for rows in runs for row in rows])
    print(results.groupby("fault")["seconds"].agg(["count", "median", "max"]).round(1).to_string())
    late = int((results["seconds"] > _PROMISE).sum())
    print(
        f"{len(results)} faults; median {results['seconds'].median():.1f} s; {late} over a minute"
    )
    sys.exit(bool(late))


if __name__ == "__main__":
    main()
