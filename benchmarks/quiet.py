"""What many quiet projects cost a real Label Studio, and how soon a missed webhook is healed.

    python -m benchmarks.quiet [--projects 20] [--minutes 7]

The baseline is the same service with a full sync of every project on every sweep. Votes are
simulated.
"""

import argparse
import tempfile
import time
from collections import Counter
from contextlib import ExitStack
from pathlib import Path
from urllib.parse import urlsplit

import psutil

from fairpanel_plugin.demo import LabelStudioSandbox, PluginSandbox
from fairpanel_plugin.demo.crowd import choices
from tests.support.crowd import Crowd
from tests.support.faults.proxy import Proxy
from tests.support.projects import VotingProject
from tests.support.service import eventually, service_of


def cost(server: psutil.Process, calls: Counter, minutes: float, each_second=lambda: None) -> None:
    def cpu() -> float:
        return sum(sum(each.cpu_times()[:2]) for each in [server, *server.children(True)])

    calls.clear()
    before, end = cpu(), time.monotonic() + 60 * minutes
    while time.monotonic() < end:
        each_second()
        time.sleep(1)
    print(f"{calls.total() / minutes:.0f} requests and {(cpu() - before) / minutes:.1f} s of CPU")


def heal(crowd: Crowd, store, projects: list[VotingProject], change) -> float:
    """The longest wait until the mirror has a change for which no webhook was sent."""
    waits = []
    for project in projects:
        for hook in crowd.request("GET", "/api/webhooks/", project=project.id):
            crowd.request("DELETE", f"/api/webhooks/{hook['id']}/")
        mirror, task = store.project(project.id).mirror, crowd.tasks(project.id)[0]
        edits, started = mirror.totals().edits, time.monotonic()
        change(project, task)
        eventually(lambda: mirror.totals().edits != edits)  # noqa: B023
        waits.append(time.monotonic() - started)
    return max(waits)


def edit(project: VotingProject, task: dict) -> None:
    first = task["annotations"][0]
    label = "rude" if first["result"][0]["value"]["choices"] == ["fine"] else "fine"
    project.crowd.edit(first["id"], choices(label))


def delete(project: VotingProject, task: dict) -> None:
    project.crowd.delete(task["annotations"][0]["id"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--projects", type=int, default=20)
    parser.add_argument("--minutes", type=float, default=7)
    given, calls = parser.parse_args(), Counter()
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        studio = stack.enter_context(LabelStudioSandbox(folder / "studio"))
        (server,) = psutil.Process().children()
        crowd = stack.enter_context(Crowd(studio.url, studio.token))
        proxy = stack.enter_context(Proxy(urlsplit(studio.url).port))
        proxy.behaviour = lambda call: (calls.update([call.method]), call.forward())[1]
        plugin = stack.enter_context(PluginSandbox(folder / "fairpanel", proxy.url, studio.token))
        projects, store = (
            [VotingProject(crowd) for _ in range(given.projects)],
            service_of(plugin).store,
        )
        for project in projects:
            project.add(30, votes=3)
        roster = projects[0].roster_file(folder)
        plugin.run("team", "--annotators", roster, "--balance", "gender")
        plugin.run("connect", *(str(project.id) for project in projects))
        time.sleep(75)

        def never_rest() -> None:
            for project in projects:
                store.project(project.id).state.checked_at = 0

        print("A minute, with a full sync on every sweep: ", end="", flush=True)
        cost(server, calls, 1, never_rest)
        print("A minute, as it is: ", end="", flush=True)
        cost(server, calls, given.minutes)
        for name, some, change in (
            ("edit", projects[:3], edit),
            ("deletion", projects[3:6], delete),
        ):
            print(f"A missed {name} is healed within {heal(crowd, store, some, change):.0f} s")


if __name__ == "__main__":
    main()
