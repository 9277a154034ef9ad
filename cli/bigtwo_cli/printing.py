"""Results as terminal tables."""

import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import groupby
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from bigtwo_agents import Result
from bigtwo_agents.arena.styles import STAGES
from bigtwo_agents.arena.tournaments import ranked_names, ranked_styles
from bigtwo_agents.intervals import interval
from bigtwo_env import Rules
from bigtwo_env.engine.tables import FIVE_CARD_KINDS
from bigtwo_env.errors import printable

_FAMILIES = {
    "single": ("single",),
    "pair": ("pair",),
    "triple": ("triple",),
    "four": ("two_pair", "four"),
    "five": (*FIVE_CARD_KINDS, "dragon"),
}


def print_results(results: Sequence[Result]) -> None:
    for (agent, rules), alike in groupby(results, lambda result: (result.agent, result.rules)):
        print_table(
            f"{agent}, under {rules} rules; ± marks a 95% interval",
            ["against", "deals", "score a game", "wins %", "placings %", "cards\nleft", "ms a\nmove"],
            map(_result_row, alike),
        )


def print_tournament(summary: Mapping[str, Any]) -> None:
    names = ranked_names(summary)
    scores = {(m["agent"], m["against"]): interval(m["mean"], m["ci95"]) for m in summary["matches"]}
    extent = f"{summary['deals']:,} deals" if summary["complete"] else "unfinished"
    print_table(
        f"Score a game against a table of each: {Rules.load(summary['rules'])} rules, {extent}, 95% intervals",
        ["agent", *(f"against {number}" for number in range(1, len(names) + 1))],
        [[f"{n} {one}", *(scores.get((one, other), "") for other in names)] for n, one in enumerate(names, 1)],
    )
    if ratings := summary["ratings"]:
        print_table(
            "\nRatings, in points a game",
            ["agent", "rating", "lead over the next"],
            [[r["agent"], interval(r["rating"], r["ci95"]), interval(r["lead"], r["lead_ci95"])] for r in ratings],
        )
    print_table(
        "\nStyle, in %",
        ["agent", "voluntary\npasses", "cards in a lead\n1/2/3/4/5+", f"2s spent\n{'/'.join(STAGES)}/never"],
        map(_style_row, ranked_styles(summary)),
    )


def print_sweep(rows: Sequence[Mapping[str, Any]], settings_label: Callable[[Mapping[str, Any]], str]) -> None:
    opponents = list(dict.fromkeys(row["against"] for row in rows))
    by_settings = [list(alike) for _, alike in groupby(rows, lambda row: row["runs"])]
    print_table(
        f"Points per game on {rows[0]['deals']:,} deals; ± marks a 95% interval over seeds and deals",
        ["settings", "seeds", *map(printable, opponents)],
        (
            [
                settings_label(alike[0]["settings"]),
                str(len(alike[0]["runs"])),
                *(interval(r["mean"], r["ci95"]) for r in alike),
            ]
            for alike in by_settings
        ),
    )


def _result_row(result: Result) -> list[str]:
    return [
        result.against,
        f"{result.deals:,}",
        interval(result.mean, result.ci95),
        f"{100 * result.win_rate:.1f} ± {100 * result.win_ci95:.1f}",
        _percents(result.placings),
        f"{result.cards_left:.2f}",
        f"{result.ms_per_move:.{4 if result.ms_per_move < 0.1 else 2}f}",
    ]


def _style_row(style: Mapping[str, Any]) -> list[str]:
    led = [sum(style["kinds_led"][kind] for kind in kinds) for kinds in _FAMILIES.values()]
    passes = f"{100 * style['voluntary_passes']:.1f}"
    return [style["agent"], passes, _percents(led), _percents(style["twos_spent"].values())]


def _percents(shares: Iterable[float]) -> str:
    return "/".join(f"{100 * share:.0f}" for share in shares)


def print_table(title: str, headings: list[str], rows: Iterable[list[str]]) -> None:
    """Names are shown as they are, never read as markup. A narrow terminal folds names, and never cuts a figure."""
    names = Column(headings[0], overflow="fold", max_width=60)
    figures = [Column(heading, justify="right", no_wrap=True) for heading in headings[1:]]
    table = Table(names, *figures, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    console = Console(width=None if sys.stdout.isatty() else 10_000)
    widths = [max(len(line) for cell in (c.header, *c.cells) for line in str(cell).split("\n")) for c in figures]
    console.width = max(console.width, 12 + sum(widths) + 2 * len(widths))
    console.print(Text("\n".join(printable(line, 1000) for line in title.split("\n"))), soft_wrap=True)
    console.print(table, crop=False)
