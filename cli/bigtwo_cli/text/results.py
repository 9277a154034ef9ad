"""Results as terminal tables."""

import json
import sys
import textwrap
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from itertools import groupby
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from bigtwo_agents import Result
from bigtwo_agents.statistics.intervals import interval, why_no_interval
from bigtwo_agents.statistics.results import COSTS, Fault, missing_intervals
from bigtwo_env.errors import printable

WIDTH = 100  # Of output that does not go to a terminal.


def print_results(results: Sequence[Result]) -> None:
    for (agent, rules), grouped in groupby(results, lambda result: (result.agent, result.rules)):
        alike = list(grouped)
        adjusted, seed = ["luck-adjusted"] * (alike[0].adjusted_mean is not None), f", seed {alike[0].seed}"
        print_table(
            f"{agent}, under {rules} rules{seed * alike[0].sealed}; ± and brackets mark 95% intervals",
            ["against", "deals", "points\nper game", *adjusted, "wins %", "placings %", "cards\nleft", "ms per\nmove"],
            map(_result_row, alike),
        )
    print_losses_and_usage([result.summary() for result in results])
    if reasons := missing_intervals(result.summary() for result in results):
        say(reasons)
    faults, out = [fault for one in results for fault in one.faults], {n for one in results for n in one.disqualified}
    print_faults(faults, out, with_details=True)


def print_losses_and_usage(matches: Sequence[Mapping[str, Any]]) -> None:
    for match in matches:
        if loss := interval(match.get("loss_per_choice"), match.get("loss_ci95")).lstrip("+"):
            say(f"{match['agent']} against {match['against']}: {loss} points lost per choice", fold=False)
    for name in dict.fromkeys(name for match in matches for name in match.get("usage", ())):
        own = sum((Counter(match.get("usage", {}).get(name)) for match in matches), Counter[str]())
        costs = "{:,} requests, {:,} tokens in and {:,} out".format(*(own[cost] for cost in COSTS))
        say(f"{name}: no legal play on {own['invalid'] / own['turns']:.1%} of {own['turns']:,} turns; {costs}", False)


def print_faults(faults: Sequence[Fault], disqualified: Collection[str], with_details: bool) -> None:
    """A line for each entrant that has any, and its first fault. The details are each fault's position and output."""
    for name in dict.fromkeys(fault["agent"] for fault in faults):
        own = [fault for fault in faults if fault["agent"] == name]
        say(f"\n{printable(name)}: {len(own)} fault{'s' * (len(own) > 1)}{', disqualified' * (name in disqualified)}")
        for fault in own if with_details else own[:1]:
            say(f"  {fault['message']}")
            if with_details:
                say("\n    ".join([f"    position: {json.dumps(fault['position'])}", *fault["output"]]), fold=False)


def say(text: str, fold: bool = True) -> None:
    lines = (printable(line, 5000) for line in text.split("\n"))
    _console().print(Text("\n".join(lines)), soft_wrap=not fold)


def _console() -> Console:
    return Console(width=None if sys.stdout.isatty() else WIDTH)


def print_sweep(rows: Sequence[Mapping[str, Any]], row_label: Callable[[Mapping[str, Any]], str]) -> None:
    opponents = dict.fromkeys(row["against"] for row in rows)
    headings = ["settings", "seeds", *(textwrap.fill(printable(name), 24) for name in opponents)]
    by_settings = [list(alike) for _, alike in groupby(rows, lambda row: (row["settings"], row["runs"]))]

    def line(alike: list[Mapping[str, Any]], mean: str, ci95: str) -> list[str]:
        figures = ("failed" if row["mean"] is None else interval(row.get(mean), row.get(ci95)) for row in alike)
        return [row_label(alike[0]), str(len(alike[0]["runs"])), *figures]

    scored = [row for row in rows if row["mean"] is not None]
    extent = f" on {scored[0]['deals']:,} deals" if scored else ""
    title = f"Points per game{extent}; ± marks a 95% interval over seeds and deals"
    print_table(title, headings, [line(alike, "mean", "ci95") for alike in by_settings])
    compared = [row for alike in by_settings[1:] for row in alike if row.get("difference") is not None]
    if compared:
        title = "\nThe difference from the first row, paired by seed and deal"
        print_table(title, headings, [line(alike, "difference", "difference_ci95") for alike in by_settings[1:]])
    bare = [row for row in scored if row["ci95"] is None] + [row for row in compared if row["difference_ci95"] is None]
    for reason in dict.fromkeys(why_no_interval(row["deals"], len(row["runs"])) for row in bare):
        say(reason)


def _result_row(result: Result) -> list[str]:
    return [
        result.against,
        f"{result.deals:,}",
        interval(result.mean, result.ci95),
        *filter(None, [interval(result.adjusted_mean, result.adjusted_ci95)]),
        "{:.1f} ({:.1f}-{:.1f})".format(*(100 * share for share in (result.win_rate, *result.win_interval))),
        percents(result.placings),
        f"{result.cards_left:.2f}",
        f"{result.ms_per_move:.{4 if result.ms_per_move < 0.1 else 2}f}",
    ]


def percents(shares: Iterable[float]) -> str:
    return "/".join(f"{100 * share:.0f}" for share in shares)


def print_table(title: str, headings: list[str], rows: Iterable[list[str]]) -> None:
    """Names are shown as they are, never read as markup. A narrow terminal folds names, and never cuts a figure."""
    names = Column(headings[0], overflow="fold", max_width=60)
    figures = [Column(Text(heading), justify="right", no_wrap=True) for heading in headings[1:]]
    table = Table(names, *figures, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    console = _console()
    widths = [max(len(line) for cell in (c.header, *c.cells) for line in str(cell).split("\n")) for c in figures]
    console.width = max(console.width, 12 + sum(widths) + 2 * len(widths))
    say(title, fold=False)
    console.print(table, crop=False)
