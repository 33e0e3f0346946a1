"""`fairpanel audit` and `fairpanel select`: the ranking of annotators, from files."""

import json
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import click

import fairpanel
from fairpanel._input.spreadsheet import write_csv
from fairpanel._ranking import BUILT_INS, DEFAULT_SCORE, MIN_VOTES, GroupFigures, MakeUp
from fairpanel._ranking.disparity import MEASURES, NORMALISATIONS
from fairpanel._ranking.options import RERANKINGS, AuditOptions
from fairpanel._ranking.search import SEARCHES
from fairpanel_plugin.cli import options
from fairpanel_plugin.cli.aggregate import _check_outputs, output_stream

_MOST_GROUPS_SHOWN = 40


def _defaulted(name: str, help: str, kind: click.ParamType | None = None) -> Any:
    default = getattr(AuditOptions, name)
    return click.option(f"--{name}", type=kind, default=default, show_default=True, help=help)


_SHARED = (
    options.annotators,
    click.option(
        "--score",
        default=DEFAULT_SCORE,
        show_default=True,
        help="A roster column, a weighted sum such as 0.3*test+0.7*approval, or one of: "
        f"{', '.join(BUILT_INS)}.",
    ),
    click.option("--votes", type=options.FILE, help="A vote table or a Label Studio export."),
    click.option(
        "--attributes",
        multiple=True,
        callback=options.names,
        metavar="ATTR,...",
        help="The columns to audit.  [default: those that look like attributes]",
    ),
    click.option("--top", type=int, metavar="K", help="How many to select.  [default: half]"),
    click.option("--threshold", type=float, help="Select as many as have this score or more."),
    click.option(
        "--eligible",
        multiple=True,
        metavar="CONDITION",
        help="Narrow the pool, like country=Spain,France or 'test>=0.6'. May be repeated.",
    ),
    click.option("--gold", type=options.FILE, help="A table of task and label, for accuracy."),
    click.option(
        "--min-votes",
        default=MIN_VOTES,
        show_default=True,
        help="With fewer tasks behind a built-in score, someone is unscored.",
    ),
    options.bins,
    options.config,
    _defaulted("normalisation", "Of scores within a group.", click.Choice(NORMALISATIONS)),
    _defaulted("measure", "Of the distance between rankings.", click.Choice(tuple(MEASURES))),
    _defaulted("search", "For the largest disparity.", click.Choice(SEARCHES)),
    _defaulted("alpha", "The highest p-value that is a finding."),
    _defaulted("permutations", "The most shuffles to draw."),
    _defaulted("seed", "For the shuffles."),
    click.option("--json", "as_json", is_flag=True, help="Print everything as JSON."),
)


def _shared(command: Callable[..., None]) -> Callable[..., None]:
    for option in reversed(_SHARED):
        command = option(command)
    return command


@click.command()
@_shared
@click.option(
    "--balance",
    multiple=True,
    callback=options.names,
    metavar="ATTR,...",
    help="Show the pool's make-up by these attributes.",
)
@options.target
@click.option("--ranking", type=options.FILE, help="Write everyone's score and rank here, as CSV.")
def audit(as_json: bool, ranking: Path | None, **settings: Any) -> None:
    """Test whether a score holds some group of annotators back.

    The exit status is 0 with or without a finding.
    """
    inputs = [settings[name] for name in ("annotators", "votes", "gold", "config")]
    _check_outputs([ranking], [*inputs, *map(Path, settings["target"])])
    result = fairpanel.audit(**{name: value for name, value in settings.items() if value != ()})
    if ranking:
        with output_stream(ranking) as stream:
            write_csv(result.ranking.reset_index(), stream)
    _print(_json(result.to_dict()) if as_json else "\n".join(_audit_lines(result)))


@click.command()
@_shared
@click.option("--force", is_flag=True, help="Rerank even when the audit has no finding.")
@click.option("--min-score", type=float, help="Never select someone whose score is lower.")
@click.option(
    "--reranking",
    type=click.Choice(RERANKINGS),
    default=RERANKINGS[0],
    show_default=True,
    help="Normalise scores within groups, or use the MMR baseline.",
)
@click.option("--mmr-weight", default=0.5, show_default=True, help="Of score against diversity.")
def select(as_json: bool, **settings: Any) -> None:
    """Print the top annotators, reranked within their groups if the audit has a finding.

    The list goes to standard output, and what reranking changed to standard error.
    """
    result = fairpanel.select(**settings)
    if as_json:
        _print(_json(result.to_dict()))
        return
    click.echo("\n".join(_selection_lines(result)), err=True)
    with output_stream(None) as stream:
        write_csv(result.selected, stream)


def _audit_lines(result: fairpanel.Audit) -> Iterator[str]:
    yield result.summary
    if result.groups:
        header = [" & ".join(result.strongest), "people", "selected", "95% interval", "mean score"]
        if any(group.agreement is not None for group in result.groups):
            header += ["agreement", "with own group"]
        rows = [_group_row(group)[: len(header)] for group in result.groups]
        yield from _table(header, rows)
    yield f"\nAudited: {', '.join(result.audited) or 'nothing'}."
    if result.alert:
        yield f"Disparity by {', '.join(result.attributes)}: {result.disparity:.3g}."
    if (largest := result.largest).attributes:
        yield (
            f"Largest disparity: {largest.disparity:.3g}, by {', '.join(largest.attributes)} "
            f"({largest.search}). Noise alone makes this figure large."
        )
    if result.make_up:
        yield from _make_up_lines(result.make_up)
    yield from _warnings(result.warnings + (result.make_up.warnings if result.make_up else ()))


def _group_row(group: GroupFigures) -> list[str]:
    rate, agreements = group.selection, (group.agreement, group.own_group_agreement)
    return [
        group.name + (" (held back)" if group.held_back else ""),
        f"{group.people:,}",
        f"{rate.rate:.0%}",
        f"{rate.low:.0%} to {rate.high:.0%}",
        f"{group.mean_score:.4g}",
        *("-" if share is None else f"{share:.1%}" for share in agreements),
    ]


def _make_up_lines(make_up: MakeUp) -> Iterator[str]:
    header = [" & ".join(make_up.attributes), "people", "of people", "of votes", "target", "to add"]
    rows = [
        [
            g.name,
            f"{g.people:,}",
            *_percent(g.people_share, g.vote_share, g.target),
            f"{g.more_needed:,}",
        ]
        for g in make_up.groups
    ]
    yield from _table(header, rows)
    yield (
        f"\nThe average task's voters cover {make_up.coverage:.0%} of the target, and "
        f"{make_up.fully_covered:.0%} of tasks have a vote from every group."
    )


def _selection_lines(result: fairpanel.Selection) -> Iterator[str]:
    yield result.audit.summary
    yield result.summary
    rows = [
        [g.name, f"{g.people:,}", *_percent(g.pool_share, g.share_before, g.share_after)]
        for g in result.groups
    ]
    if rows:
        yield from _table(["group", "people", "of pool", "before", "after"], rows)
    yield from _warnings(result.audit.warnings + result.warnings)


def _table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> Iterator[str]:
    shown = [header, *rows[:_MOST_GROUPS_SHOWN]]
    first, *widths = (max(map(len, column)) for column in zip(*shown, strict=True))
    yield ""
    for name, *cells in shown:
        yield "  ".join([name.ljust(first), *map(str.rjust, cells, widths)])
    if len(rows) > _MOST_GROUPS_SHOWN:
        yield f"and {len(rows) - _MOST_GROUPS_SHOWN:,} more; --json has them all"


def _percent(*shares: float) -> list[str]:
    return [f"{share:.1%}" for share in shares]


def _warnings(warnings: Sequence[str]) -> Iterator[str]:
    return (f"Warning: {warning}" for warning in warnings)


def _json(figures: dict[str, Any]) -> str:
    return json.dumps(figures, indent=2, allow_nan=False)


def _print(text: str) -> None:
    with output_stream(None) as stream:
        print(text, file=stream)
