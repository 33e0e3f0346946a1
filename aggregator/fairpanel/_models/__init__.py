"""The models by name, and the fairness options that each one takes."""

from fairpanel._errors import InputError
from fairpanel._models import majority
from fairpanel._models.base import Model, Options

DEFAULT_METHOD = "majority"
METHODS = ("majority",)
FAIRNESS = ("none", "weighting")


def choose(
    method: str | None,
    fairness: str | None,
    *,
    balanced: bool,
    max_iter: int | None = None,
    tol: float | None = None,
) -> Options:
    """Fill in the defaults, and refuse a pairing that makes no sense."""
    method = method or DEFAULT_METHOD
    if method not in METHODS:
        raise InputError(f"Unknown method {method!r}. The methods are {', '.join(METHODS)}.")
    return Options(method, fairness or ("weighting" if balanced else "none"), max_iter, tol)


def model_for(options: Options) -> Model:
    return majority
