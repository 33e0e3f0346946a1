"""The Data Manager of a real Label Studio, through its API and in a browser."""

import re


def tabs(project):
    """By title."""
    views = project.crowd.request("GET", "/api/dm/views/", project=project.id)
    return {view["data"]["title"]: view["id"] for view in views}


def listed(project, tab):
    """The ids of the tasks that the tab shows, in its order."""
    query = {"project": project.id, "view": tab, "page_size": 1000, "include": "id"}
    return [task["id"] for task in project.crowd.request("GET", "/api/tasks/", **query)["tasks"]]


def open_tab(page, project, tab, tasks):
    """Returns once the page says that the tab holds so many tasks."""
    page.goto(f"{project.crowd.url}/projects/{project.id}/data?tab={tab}", wait_until="commit")
    page.get_by_text(re.compile(rf"Tasks: {tasks}\s*/")).wait_for()
