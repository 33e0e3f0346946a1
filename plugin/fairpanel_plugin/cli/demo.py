"""`demo`: a throw-away Label Studio with fairpanel at work in it."""

import shutil
import signal
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import click

from fairpanel._balance import build_panel
from fairpanel._errors import InputError
from fairpanel._input.roster import read_roster
from fairpanel._input.votes import read_votes
from fairpanel_plugin.sandbox.crowd import Crowd
from fairpanel_plugin.sandbox.label_studio import LabelStudioSandbox
from fairpanel_plugin.sandbox.plugin import PluginSandbox
from fairpanel_plugin.sandbox.processes import SandboxError, failure
from fairpanel_plugin.sandbox.simulation import simulated_studies
from fairpanel_plugin.sandbox.staging import Staged, stage
from fairpanel_plugin.sandbox.studies import Study, replay

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_LIVE_VOTES = 20  # in each project
_PATIENCE = 240.0  # seconds to wait for the last labels and the reports
_LONGEST_TITLE = 50


@click.command()
@click.option("--votes", type=_FILE, help="Replay these votes instead of simulated ones.")
@click.option("--annotators", type=_FILE, help="The roster for --votes.")
@click.option("--balance", default="", metavar="ATTR,...", help="What to balance --votes on.")
@click.option("--exit-when-done", is_flag=True, help="Stop once the labels and reports are there.")
def demo(votes: Path | None, annotators: Path | None, balance: str, exit_when_done: bool) -> None:
    """Try fairpanel in a throw-away Label Studio on this machine.

    Your own Label Studio, Redis and settings are not used. Ctrl-C stops everything and deletes
    the demo's data.
    """
    studies = _studies(votes, annotators, balance)
    for stop in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(stop, signal.default_int_handler)
    ready = False
    try:
        with ExitStack() as running:
            studio, plugin = _start(running)
            with Crowd(studio.url, studio.token) as crowd:
                projects = _play(studies, crowd, plugin)
            _welcome(studio, plugin, projects, simulated=votes is None)
            ready = True
            if not exit_when_done:
                _keep_running(studio, plugin)
    except KeyboardInterrupt:
        click.echo("\nStopped. The demo's data is deleted.")
        sys.exit(0 if ready else 130)


def _studies(votes: Path | None, annotators: Path | None, balance: str) -> list[Study]:
    if votes is None:
        if annotators or balance:
            raise InputError("--annotators and --balance go with --votes.")
        click.echo("The annotators and their votes are simulated, and the comments are made up.")
        return simulated_studies()
    table, roster = read_votes(votes), read_roster(annotators) if annotators else None
    attributes = [name.strip() for name in balance.split(",") if name.strip()]
    build_panel(table, roster, attributes)  # refuses bad options before anything has started
    return [replay(f"Replay of {votes.name}"[:_LONGEST_TITLE], table, roster, balance)]


def _start(running: ExitStack) -> tuple[LabelStudioSandbox, PluginSandbox]:
    folder = Path(running.enter_context(tempfile.TemporaryDirectory(prefix="fairpanel-demo-")))
    studio = LabelStudioSandbox(folder / "label-studio")
    plugin = PluginSandbox(folder / "fairpanel", studio.url, studio.token)
    servers = ("redis-server", "valkey-server")
    if not any(shutil.which(name, path=plugin.environment["PATH"]) for name in servers):
        raise SandboxError("Install redis-server or valkey-server, and put it on PATH.")
    _step("Starting Label Studio. The first time, this takes a minute or so.")
    running.enter_context(studio)
    _step("Starting `fairpanel serve`.")
    running.enter_context(plugin)
    return studio, plugin


def _play(studies: list[Study], crowd: Crowd, plugin: PluginSandbox) -> list[dict[str, Any]]:
    staged = []
    for study in studies:
        _step(f"Importing “{study.title}”: {len(study.tasks):,} tasks.")
        project = stage(crowd, study, _LIVE_VOTES)
        _connect(plugin, study, project.project)
        _step(f"Submitting the last {len(project.held_back)} votes live.")
        for vote in project.held_back:
            crowd.submit(*vote)
        staged.append(project)
    _step("Waiting for the last labels and the reports.")
    return _wait_for_reports(plugin, staged)


def _connect(plugin: PluginSandbox, study: Study, project: int) -> None:
    command = ["connect", str(project)]
    if study.roster is not None:
        roster = plugin.data_dir.parent / f"roster-{project}.csv"
        study.roster.to_csv(roster, index=False)
        command += ["--annotators", str(roster)]
    if study.balance:
        command += ["--balance", study.balance]
    _step(f"fairpanel {' '.join(command)}")
    plugin.run(*command, show=True)


def _wait_for_reports(plugin: PluginSandbox, staged: list[Staged]) -> list[dict[str, Any]]:
    sizes = {project.project: project.tasks for project in staged}
    deadline = time.monotonic() + _PATIENCE
    while time.monotonic() < deadline:
        projects = plugin.projects()
        if all(p["labelled"] == sizes[p["id"]] and p["report_url"] for p in projects):
            return projects
        time.sleep(2)
    plugin.run("status", show=True)
    raise failure("fairpanel did not finish the labels and reports in time", plugin.log)


def _welcome(
    studio: LabelStudioSandbox,
    plugin: PluginSandbox,
    projects: list[dict[str, Any]],
    *,
    simulated: bool,
) -> None:
    _step("Ready." + " All votes here are simulated." * simulated)
    click.echo(f"\nLabel Studio    {studio.url}")
    click.echo(f"  e-mail        {studio.email}\n  password      {studio.password}")
    click.echo(f"Manager's page  {plugin.url}\n  secret        {plugin.admin_secret}")
    for project in projects:
        click.echo(f"\n{project['title']}")
        click.echo(f"  labelled      {project['labelled']:,} of {project['finished']:,} tasks")
        click.echo(f"  tasks         {studio.url}/projects/{project['id']}/data")
        click.echo(f"  report        {project['report_url']}")
        for alert in project["alerts"]:
            click.echo(f"  alert         {alert}")


def _keep_running(studio: LabelStudioSandbox, plugin: PluginSandbox) -> None:
    click.echo("\nCtrl-C stops everything and deletes the demo's data.")
    while True:
        time.sleep(1)
        for name, part in (("Label Studio", studio), ("fairpanel", plugin)):
            if part.process is None or part.process.poll() is not None:
                raise failure(f"{name} has stopped", part.log)


def _step(text: str) -> None:
    click.secho(f"==> {text}", bold=True)
