"""`fairpanel leaderboard`: what was compared, ranked by the panel's preferences."""

from collections.abc import Iterator
from inspect import signature
from pathlib import Path
from typing import Any

import click

import fairpanel
from fairpanel_plugin.cli import options
from fairpanel_plugin.cli.aggregate import aggregate
from fairpanel_plugin.cli.output import (
    warn,
    write_table,
)
from fairpanel_plugin.cli.votes import (
    check_outputs,
    typed,
    with_votes,
)

_KEYWORDS = signature(fairpanel.leaderboard).parameters


@click.command()
@options.sides
@options.file("--output", "-o", help="Write the leaderboard here.")
def leaderboard(output: Path | None, **settings: Any) -> None:
    """Print what the votes compared as CSV, ranked, with Elo scores and 95% intervals.

    VOTES is as for aggregate, from Pairwise, a choice of left, right and perhaps tie, or a Ranker.
    A table with other words for those needs --classes LEFT,RIGHT,TIE.
    """
    check_outputs([output], settings)
    result = fairpanel.leaderboard(**with_votes(settings.pop("votes"), typed(settings), _KEYWORDS))
    for line in _leans(result):
        click.echo(line, err=True)
    warn(result.warnings)
    write_table(result.to_frame(), output)


leaderboard.params += [
    each for each in aggregate.params if each.name in _KEYWORDS.keys() - {"sides"}
]


def _leans(result: fairpanel.Leaderboard) -> Iterator[str]:
    for question, score, lower, upper in result.lean.dropna().itertuples():
        where = f" in {question}" if len(result.lean) > 1 else ""
        yield (
            f"Being shown first is worth {score:+.0f} points{where} ({lower:+.0f} to "
            f"{upper:+.0f}). The scores leave that out."
        )
