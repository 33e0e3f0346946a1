"""Faults that could drop what people decided. The rig remembers it for every later check."""

import time

import httpx

from fairpanel_plugin import backups
from fairpanel_plugin.backups import backup_folder
from fairpanel_plugin.consent import answer, invite, set_form, visit
from fairpanel_plugin.demo.crowd import choices
from fairpanel_plugin.domain import Form, Question
from tests.support.faults.reopening import open_task, split_task
from tests.support.faults.strikes import kill, wipe
from tests.support.service import eventually


def disconnect_and_connect_again(rig):
    rig.run("disconnect", rig.project.id)
    assert rig.store.project(rig.project.id).durable.rulings.keys() == rig.rulings.keys()
    rig.connect()


def restore_beside_a_newer_ruling(rig):
    """On another machine, so that the automatic backups cannot help."""
    saved, earlier = rig.backup(), len(rig.rulings)
    with backups.automatic._locked(rig.service()):
        for path in backup_folder(rig.service()).iterdir():
            path.unlink()
        kill(rig, "gunicorn")  # which may have read one a moment ago
        rig.store.redis.flushall()
    rig.run("token", input=rig.token)
    rig.connect()
    rig.rule()
    assert len(rig.store.project(rig.project.id).durable.rulings) == 1
    said = rig.run("restore", saved, "--no-wait", "--yes")
    assert f"Brought back: {earlier} ruling" in said, said
    rig.remember_settings()
    rig.await_backup()


def wipe_redis_and_restore_with_no_file(rig):
    rig.await_backup()
    wipe(rig)
    rig.run("restore", "--no-wait")


def withdraw_then_restore_and_upload(rig):
    who, secret = _newcomer()
    roster = rig.plugin.data_dir / "with-one-more.csv"
    roster.write_text(rig.project.roster().to_csv(index=False) + f"{who},{secret}\n")
    set_form(rig.store, Form("", (Question("site", "Where?", ("north", "south")),)))
    ended = invite(rig.store, [who])[who]
    rig.connect("--annotators", roster)
    saved = rig.backup()
    rig.await_backup()
    token = invite(rig.store, [who])[who]
    eventually(lambda: "are erased" in _post(rig, token=token, action="withdraw"))
    rig.withdrawn[token], rig.ended = secret, [*rig.ended, ended]
    rig.run("restore", saved, "--no-wait", "--yes")
    rig.connect("--annotators", roster)
    assert "Withdraw and erase" in eventually(lambda: _post(rig, token=token))


def rename_a_question(rig):
    who, secret = _newcomer()
    set_form(rig.store, Form("", (Question("site", "Where?", (secret, "south")),)))
    token = invite(rig.store, [who])[who]
    answer(rig.service(), visit(rig.store, token), {"site": secret})
    rig.await_backup()
    set_form(rig.store, Form("", (Question("office", "Where?", ("north", "south")),)))
    answer(rig.service(), visit(rig.store, token), {})
    assert not any(rig.store.team().people.cells.loc[who])
    rig.await_backup()


def delete_a_task_that_the_budget_paid_for(rig):
    durable = rig.store.project(rig.project.id).durable
    with rig.voter.turn:
        task, before = open_task(rig), durable.spending.total
        rig.crowd.submit(task, rig.project.people[-1], choices("fine"))
        rig.crowd.request("DELETE", f"/api/tasks/{task}/")
        eventually(lambda: durable.spending.total > before)
        unpaid = split_task(rig, budget=before + 1)
        eventually(lambda: rig.project.shares(unpaid), every=0.5)
    assert rig.crowd.request("GET", f"/api/tasks/{unpaid}/")["overlap"] == rig.project.overlap


def write_the_card_into_a_readme(rig):
    page, own = rig.plugin.data_dir / "README.md", "---\nlicense: mit\n---\n# Comments\n"
    if not page.exists():
        page.write_text(own)
    eventually(lambda: rig.run("export", rig.project.id, "-o", page) is not None)
    assert page.read_text().startswith(own)
    assert page.read_text().count("# Data card") == 1


FAULTS = (
    disconnect_and_connect_again,
    restore_beside_a_newer_ruling,
    wipe_redis_and_restore_with_no_file,
    withdraw_then_restore_and_upload,
    rename_a_question,
    delete_a_task_that_the_budget_paid_for,
    write_the_card_into_a_readme,
)


def _newcomer():
    """An e-mail, and a value that nobody else has."""
    stamp = time.time_ns()
    return f"newcomer-{stamp}@example.com", f"secret-{stamp}"


def _post(rig, **form):
    try:
        return httpx.post(f"{rig.plugin.url}/me/form", data=form, timeout=150, trust_env=False).text
    except httpx.TransportError:  # the web process may be starting again
        return ""
