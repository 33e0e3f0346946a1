"""Checking the fields of the task data and the embedding model that a manager has named."""

from pathlib import Path

from fairpanel.base import InputError
from fairpanel.comparisons import check_sides
from fairpanel.content import check_field, embedder
from fairpanel.kinds import Ranker
from fairpanel.studio_formats import parse_config
from fairpanel_plugin.domain import Settings
from fairpanel_plugin.service import Service
from fairpanel_plugin.studio import get_project, read_page


def checked_content(service: Service, project: int, settings: Settings) -> Settings:
    """Only what is new: a fault that came later must not block other changes.

    The other model is not looked for, since it may have yet to predict.
    """
    stored = service.store.project(project).connection()
    old = stored.settings if stored else Settings()
    if settings.sides and settings.sides != old.sides:
        _check_sides(service, project, settings.sides)
    if not settings.content:
        if settings.embeddings and settings.embeddings != old.embeddings:
            raise InputError("Embeddings need text. Name the fields that hold it too.")
        return settings.changed(embeddings=None)
    if new := [name for name in settings.content if name not in old.content]:
        tasks = read_page(service.studio, project, include="id,data").tasks
        for name in new if tasks else ():
            check_field(name, [task.data for task in tasks])
    if (model := settings.embeddings) and model != old.embeddings:
        embedder.__wrapped__(model)  # without keeping it in this process
        if (folder := Path(model).expanduser()).is_dir():  # the workers run elsewhere
            return settings.changed(embeddings=str(folder.resolve()))
    return settings


def _check_sides(service: Service, project: int, sides: tuple[str, ...]) -> None:
    config = parse_config(get_project(service.studio, project).config)
    if len(sides) != 2 and not any(isinstance(each, Ranker) for each in config.structured):
        raise InputError("Name two fields, the left side's and the right's, like model_a,model_b.")
    if tasks := read_page(service.studio, project, include="id,data").tasks:
        check_sides(config, sides, (task.data for task in tasks))
