"""Label Studio as the tests meet it: its address and login, and results in the editor's form."""

from dataclasses import dataclass


@dataclass(frozen=True)
class RunningStudio:
    url: str
    token: str
    email: str
    password: str


def log_in(page, url, email, password):
    page.goto(f"{url}/user/login/")
    page.fill("input[name=email]", email)
    page.fill("input[name=password]", password)
    page.click("button[type=submit]")
    page.wait_for_url(lambda address: "/user/login" not in address, wait_until="commit")


def entry(control, to="text", item=None, **value):
    """One entry of a result, such as `entry("stars", rating=4)`."""
    key = next(iter(value))
    kind = "pairwise" if key == "selected" else key
    found = {"from_name": control, "to_name": to, "type": kind, "value": value}
    return found if item is None else found | {"item_index": item}


def votes_of(table):
    """A vote table as a set of (task, question, annotator, label), all text."""
    return {
        (
            str(part.tasks[row]),
            part.questions[row],
            str(table.annotators[annotator]),
            part.scale.classes[label],
        )
        for part in table.parts
        for row, annotator, label in zip(part.row, part.annotator, part.label, strict=True)
    }
