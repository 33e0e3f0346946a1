"""Labels as columns of a task's data, which puts them into Label Studio's own export."""

from collections import defaultdict
from collections.abc import Collection, Mapping

from fairpanel._studio.config import LabelConfig
from fairpanel._studio.controls import YES, split_question
from fairpanel_plugin.labelling.reading import COLUMN_PREFIX, has_reached_overlap
from fairpanel_plugin.studio.client import Studio
from fairpanel_plugin.studio.tasks import read_tasks, update_task


def label_columns(config: LabelConfig, labels: Mapping[str, str]) -> dict[str, str]:
    """One column for each control, such as `toxic`, `insult, threat` or `1: cat; 2: dog`."""
    picked: dict[str, dict[int | None, list[str]]] = defaultdict(dict)
    for question, label in labels.items():
        prefix, item, choice = split_question(question)
        names = picked[prefix].setdefault(item, [])
        if choice is None or label == YES:
            names.append(label if choice is None else choice)
    return {
        COLUMN_PREFIX + config.by_prefix[prefix].name: "; ".join(
            ("" if item is None else f"{item + 1}: ") + (", ".join(names) or "(none)")
            for item, names in items.items()
        )
        for prefix, items in picked.items()
        if prefix in config.by_prefix
    }


def write_columns(
    studio: Studio, project: int, task: int, columns: Mapping[str, str], ours: Collection[str]
) -> None:
    """Data is replaced whole, so it is read just before, with storage URLs as they are stored."""
    for found in read_tasks(studio, project, [task], "id,data"):
        data = {key: value for key, value in found["data"].items() if key not in ours} | {**columns}
        if data != found["data"]:
            update_task(studio, task, data=data)
    _undo_race(studio, project, task)


def _undo_race(studio: Studio, project: int, task: int) -> None:
    """An update that collides with a Submit puts back the task's older state."""
    fields = "id,is_labeled,overlap,total_annotations,annotations,completed_by,was_cancelled"
    for found in read_tasks(studio, project, [task], fields):
        submitted = sum(not annotation["was_cancelled"] for annotation in found["annotations"])
        if has_reached_overlap(found) and not found["is_labeled"]:
            update_task(studio, task, is_labeled=True, total_annotations=submitted)
        elif found["total_annotations"] != submitted:
            update_task(studio, task, total_annotations=submitted)
