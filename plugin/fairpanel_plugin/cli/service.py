"""What the commands that need the service have in common."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any

import click
from redis import RedisError

from fairpanel_plugin.cli.wording import AS_COMMANDS
from fairpanel_plugin.service import Service, redis_problem
from fairpanel_plugin.studio import StudioError

project_argument = click.argument("project_id", type=click.IntRange(min=1))


Command = Callable[..., None]


def before_redis(command: Command) -> Command:
    """`service_command`, for one that starts Redis, waits for it or reports on it."""
    return service_command(command, needs_redis=False)


def service_command(command: Command, *, needs_redis: bool = True) -> Command:
    """Pass the service as the first argument, and turn its failures into messages."""

    @wraps(command)
    def wrapper(**options: Any) -> None:
        service = Service()
        with service_errors(service):
            if needs_redis:
                service.store.check_format()
            command(service, **options)

    return wrapper


@contextmanager
def service_errors(service: Service) -> Iterator[None]:
    try:
        yield
    except RedisError as error:
        why = redis_problem(error, service.environment)
        raise click.ClickException(why.worded(AS_COMMANDS)) from error
    except StudioError as error:
        raise click.ClickException(
            f"{error.problem.worded(AS_COMMANDS)} {getattr(error, 'detail', '')}".strip()
        ) from error
