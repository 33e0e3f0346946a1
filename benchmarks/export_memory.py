"""Peak memory of `fairpanel aggregate` on simulated JSON exports whose tasks grow in size.

python -m benchmarks.export_memory

The votes are the same in each. The baseline is `json.load` of the same file, in the same run.
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks.support.fitting import show

TASKS, VOTES = 50_000, 3
LENGTHS = (100, 9_400)  # characters of each task's text


def write_export(path: Path, length: int) -> None:
    random = np.random.default_rng(0)
    with path.open("w") as stream:
        for id in range(1, TASKS + 1):
            voters = random.choice(40, VOTES, replace=False).tolist()
            annotations = [annotation(VOTES * id + n, who, random) for n, who in enumerate(voters)]
            data = {"text": random.bytes(length // 2).hex()}
            stream.write(
                "[,"[id > 1] + json.dumps({"id": id, "data": data, "annotations": annotations})
            )
        stream.write("]")


def annotation(id: int, who: int, random: np.random.Generator) -> dict:
    value = {"choices": [["fine", "rude"][random.integers(2)]]}
    result = [{"id": "r", "from_name": "tone", "to_name": "t", "type": "choices", "value": value}]
    return {"id": id, "completed_by": who + 1, "result": result, "created_at": "2025-01-31T10:00Z"}


def run(*arguments: object) -> dict[str, float]:
    started = time.perf_counter()
    child = subprocess.Popen([sys.executable, *map(str, arguments)])
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"Failed: {arguments}")
    return {"peak MB": usage.ru_maxrss / 1000, "seconds": time.perf_counter() - started}


def main() -> None:
    rows = {}
    with TemporaryDirectory() as folder:
        export, command = Path(folder, "export.json"), ("-m", "fairpanel_plugin", "aggregate")
        for length in LENGTHS:
            write_export(export, length)
            size = f"{export.stat().st_size / 1e6:.0f} MB"
            rows[size, "json.load"] = run("-c", f"import json; json.load(open({str(export)!r}))")
            for name in ("labels.csv", "train.parquet"):
                rows[size, name] = run(*command, export, "-o", Path(folder, name))
    show(f"{TASKS:,} tasks with {VOTES} votes each", pd.DataFrame(rows).T, 1)


if __name__ == "__main__":
    main()
