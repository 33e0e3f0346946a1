"""The sortable confidence column, which is Label Studio's own "Prediction score"."""

from functools import partial

from fairpanel.base import InputError
from fairpanel.studio_formats import MODEL_VERSION
from fairpanel_plugin.domain import Settings
from fairpanel_plugin.opt_ins.settings import change_settings, restore_settings
from fairpanel_plugin.store import DurableState
from fairpanel_plugin.studio import ProjectInfo, Studio


def check_confidence_column(info: ProjectInfo, settings: Settings) -> None:
    if info.model_version not in ("", MODEL_VERSION):
        raise InputError(
            "The confidence column shows one model's scores, and this project uses it for the "
            f"model {info.model_version!r}. Leave the column off, or use label columns."
        )
    if settings.publish == "label":
        raise InputError("The confidence column needs the probabilities: publish them in full.")


def show_confidence(
    studio: Studio, project: int, durable: DurableState, settings: Settings
) -> None:
    """Pre-filling goes off first, or our labels would appear in annotators' forms."""
    check = partial(check_confidence_column, settings=settings)
    change_settings(
        studio, project, durable, check, show_collab_predictions=False, model_version=MODEL_VERSION
    )


def hide_confidence(studio: Studio, project: int, durable: DurableState) -> None:
    restore_settings(studio, project, durable, ("model_version", "show_collab_predictions"))
