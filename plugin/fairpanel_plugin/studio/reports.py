"""The project that holds the reports, one task for each."""

from typing import Any

from fairpanel.studio_formats import Task
from fairpanel_plugin.studio.client import Studio
from fairpanel_plugin.studio.projects import (
    DataManager,
    ProjectInfo,
    hidden_columns,
    list_projects,
    update_project,
)
from fairpanel_plugin.studio.tasks import Tasks, task_filter

TITLE = "fairpanel reports"
UNUSED_TITLE = "Unused copy of the reports (safe to delete)"
REPORT_TAG = "fairpanel_report"

_DESCRIPTION = "One report for each project that fairpanel looks after. Click a row to read it."
# Without a control tag, Label Studio shows a set-up prompt in place of the task.
REPORTS_CONFIG = f"""<View>
  <Style>
    .lsf-sidepanels__wrapper, .lsf-tabs-panel, .lsf-bottombar, .lsf-topbar {{ display: none; }}
    .lsf-sidepanels, .lsf-sidepanels__content {{ width: 100% !important; padding: 0 !important; }}
  </Style>
  <HyperText name="{REPORT_TAG}" value="$report" inline="true" selectionEnabled="false"
    clickableLinks="true"/>
  <View style="display: none"><TextArea name="unused" toName="{REPORT_TAG}"/></View>
</View>"""

_HIDDEN = [*hidden_columns(()), "tasks:data.report", "tasks:data.key"]
_TAB = {
    "title": "Reports",
    "type": "list",
    "target": "tasks",
    "hiddenColumns": {"explore": _HIDDEN, "labeling": [*_HIDDEN, "tasks:data.verdict"]},
    "columnsWidth": {"tasks:data.project": 190, "tasks:data.verdict": 800},
}


def create_reports_project(studio: Studio) -> None:
    body = {"title": TITLE, "description": _DESCRIPTION, "label_config": REPORTS_CONFIG}
    studio.request("POST", "/api/projects/", body=body)


def is_reports_project(info: ProjectInfo) -> bool:
    return f'name="{REPORT_TAG}"' in info.config


def titled_reports_projects(studio: Studio) -> list[ProjectInfo]:
    found = list_projects(studio, title=TITLE)
    return [info for info in found if info.title == TITLE and is_reports_project(info)]


def upgrade_reports_project(studio: Studio, info: ProjectInfo) -> None:
    if info.config != REPORTS_CONFIG:  # an earlier release made it
        update_project(studio, info.id, label_config=REPORTS_CONFIG)


class Reports(Tasks):
    def find(self, key: str) -> list[Task]:
        """Oldest first."""
        where = [task_filter("data.key", "equal", "String", key)]
        tasks = self.page(include="id,data", where=where).tasks
        return [task for task in tasks if task.data.get("key") == key]

    def create(self, data: dict[str, Any]) -> None:
        self.studio.request("POST", "/api/tasks/", body={"project": self.project, "data": data})

    def retire_if_empty(self) -> None:
        if not self.page(include="id", size=1).tasks:
            update_project(self.studio, self.project, title=UNUSED_TITLE)

    def first_tab(self) -> int:
        """Makes one, without the columns that mean nothing here, if the project has none."""
        manager = DataManager(self.studio, self.project)
        if not (tabs := manager.tabs()):
            return manager.save_tab(_TAB)
        for repeat in (id for id in sorted(tabs)[1:] if tabs[id] == _TAB):  # of two workers
            manager.delete_tab(repeat)
        return min(tabs)
