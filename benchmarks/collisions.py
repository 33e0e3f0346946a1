"""Tasks left wrong when an update meets another request, on a real Label Studio.

    python -m benchmarks.collisions --count 100

The baseline is the same update as one plain call. The votes are simulated.
"""

import argparse
import random
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path

from redis import Redis

from fairpanel_plugin.demo import LabelStudioSandbox, SandboxError
from fairpanel_plugin.demo.crowd import choices
from fairpanel_plugin.demo.sandbox import stop_process
from fairpanel_plugin.runtime import redis_command
from fairpanel_plugin.service import Environment, Service
from fairpanel_plugin.updates import mend_on_leaving, update_tasks
from tests.support.crowd import Crowd
from tests.support.projects import VotingProject
from tests.support.reopening import voters
from tests.support.service import eventually, job_on

_SPREAD = 0.12  # seconds between the two requests, either way


def delete_the_task(project, task, _):
    project.crowd.request("DELETE", f"/api/tasks/{task}/")


def submit(project, task, voter):
    project.crowd.submit(task, voter, choices("fine"))


def plain_call(job, task, fields, go):
    go()
    job.tasks.update(task, **fields)


def fairpanel(job, task, fields, go):
    update_tasks(job, [task], lambda _: go() and fields)


# The other request, the votes that each task has, and the overlap that the update gives it.
CASES = [(delete_the_task, 3, 4), (delete_the_task, 0, 4), (submit, 2, 4), (submit, 1, 2)]


def left_wrong(service, crowd, case, update, count):
    other, votes, overlap = case
    project, delays = VotingProject(crowd), random.Random(0)
    tasks = project.add(count, votes)
    job = job_on(service, project.id)

    def other_request(task, delay):
        time.sleep(max(delay, 0))
        with suppress(SandboxError):
            other(project, task, tasks[task][0])

    for task in tasks:
        with ThreadPoolExecutor() as pool:

            def go(task=task, pool=pool):
                pool.submit(other_request, task, delay := delays.uniform(-_SPREAD, _SPREAD))
                time.sleep(max(-delay, 0))
                return True

            update(job, task, {"overlap": overlap, "is_labeled": False}, go)
    while wait := mend_on_leaving(job):
        time.sleep(wait)
    return sum(other is delete_the_task or _is_wrong(task) for task in crowd.tasks(project.id))


def _is_wrong(task):
    votes = len(voters(task))
    return (task["is_labeled"], task["total_annotations"]) != (votes >= task["overlap"], votes)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=100)
    count = parser.parse_args().count
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        studio = stack.enter_context(LabelStudioSandbox(folder / "studio"))
        crowd = stack.enter_context(Crowd(studio.url, studio.token))
        environment = Environment.at(folder, studio_url=studio.url, token=studio.token)
        stack.callback(stop_process, subprocess.Popen(redis_command(environment)))
        eventually(Redis(unix_socket_path=str(environment.redis_socket)).ping)
        service = Service(environment)
        for case in CASES:
            plain, ours = (
                left_wrong(service, crowd, case, u, count) for u in (plain_call, fairpanel)
            )
            print(
                f"{case[0].__name__}, {case[1]} votes, overlap 3 to {case[2]}: of {count} tasks, "
                f"{plain} wrong after a plain call and {ours} after fairpanel's",
                flush=True,
            )


if __name__ == "__main__":
    main()
