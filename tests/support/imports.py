"""Imports of annotated tasks on a real Label Studio, and a write that collides with one."""

import json
import secrets
import threading

import httpx

from fairpanel_plugin.demo.crowd import annotation
from tests.support.collisions import database


def annotated(project, count):
    """Rows to import, each with a text of its own and three simulated votes."""
    return [
        {
            "data": {"text": f"A comment {secrets.token_hex(4)}"},
            "annotations": [
                annotation(who, project.vote(who))
                for who in project.random.sample(project.people, 3)
            ],
        }
        for _ in range(count)
    ]


def upload(studio, project, rows, name="tasks.json", timeout=300, **query):
    """Import them as a file, or with no name as a JSON body. Returns Label Studio's answer."""
    answer = httpx.post(
        f"{studio.url}/api/projects/{project.id}/import",
        params=query,
        **{"files": {"file": (name, json.dumps(rows))}} if name else {"json": rows},
        headers={"Authorization": f"Token {studio.token}"},
        timeout=timeout,
        trust_env=False,
    )
    return answer.raise_for_status().json()


def upload_during_a_write(studio, project, rows, name="tasks.json"):
    """As the Import dialog does it, while a write holds SQLite. Returns the annotations saved."""
    files = upload(studio, project, rows, name, commit_to_project="false")["file_upload_ids"]
    with database(studio, check_same_thread=False) as opened:
        opened.execute("BEGIN IMMEDIATE")
        write = threading.Timer(2, opened.rollback)
        write.start()
        body = {"file_upload_ids": files, "files_as_tasks_list": True}
        made = project.crowd.request("POST", f"/api/projects/{project.id}/reimport", body)
        write.join()
    return made["annotation_count"]


def votes_of(tasks):
    """By text, from rows or from tasks."""
    return {
        task["data"]["text"]: sorted(
            (each["completed_by"], json.dumps(each["result"])) for each in task["annotations"]
        )
        for task in tasks
    }


def restart(studio, *, is_cured):
    studio.stop()
    studio.is_cured = is_cured
    studio.start()
