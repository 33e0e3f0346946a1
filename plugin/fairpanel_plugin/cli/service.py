"""What the commands that need the service have in common."""

from collections.abc import Callable
from functools import partial, wraps
from typing import Any

import click
from redis import RedisError

from fairpanel_plugin.bootstrap import Service, redis_advice
from fairpanel_plugin.studio.errors import StudioError

project_argument = click.argument("project_id", type=click.IntRange(min=1))


def service_command(command: Callable[..., None] | None = None, *, needs_redis: bool = True) -> Any:
    """Pass the service as the first argument, and turn its failures into messages."""
    if command is None:
        return partial(service_command, needs_redis=needs_redis)

    @wraps(command)
    def wrapper(**options: Any) -> None:
        service = Service()
        try:
            if needs_redis:
                service.store.check_format()
            command(service, **options)
        except RedisError as error:
            raise click.ClickException(redis_advice(service.environment)) from error
        except StudioError as error:
            raise click.ClickException(f"{error} {getattr(error, 'detail', '')}".strip()) from error

    return wrapper
