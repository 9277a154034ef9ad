"""A tournament in the terminal: the ranking first, and then as much as fits."""

from collections.abc import Mapping
from typing import Any

from bigtwo_agents.statistics.intervals import interval
from bigtwo_agents.tournaments.ratings import ranked_names, ranked_styles
from bigtwo_agents.tournaments.report import rules_name, why_intervals_lack
from bigtwo_agents.tournaments.styles import STAGES
from bigtwo_cli.text.results import percents, print_faults, print_losses_and_usage, print_table, say
from bigtwo_env.engine.tables import FIVE_CARD_KINDS

_WITH_INTERVALS, _WITH_MEANS = 5, 12  # The most entrants whose cross-table fits in 100 columns.
_FAMILIES = {
    "single": ("single",),
    "pair": ("pair",),
    "triple": ("triple",),
    "four": ("two_pair", "four"),
    "five": (*FIVE_CARD_KINDS, "dragon"),
}


def print_tournament(summary: Mapping[str, Any]) -> None:
    extent = f"{summary['deals']:,} deals per match" if summary["complete"] else "unfinished"
    seed = "sealed; the JSON gives each match's seed" if summary.get("sealed") else f"seed {summary['seed']}"
    terms = f"{rules_name(summary)} rules, {extent}, {seed}"
    if summary["ratings"]:
        _print_ratings(summary, terms)
    else:
        say(f"No ratings{', because fewer than two entrants were left' * summary['complete']}: {terms}")
    print_faults(summary.get("faults", ()), summary.get("disqualified", ()), with_details=False)
    if summary["matches"]:
        _print_cross_table(summary)
        if reasons := why_intervals_lack(summary):
            say(reasons)
        print_losses_and_usage(summary["matches"])
        print_table(
            "\nStyle, in %",
            ["agent", "voluntary\npasses", "cards in a lead\n1/2/3/4/5+", f"2s spent\n{'/'.join(STAGES)}/never"],
            map(_style_row, ranked_styles(summary)),
        )


def _print_ratings(summary: Mapping[str, Any], terms: str) -> None:
    columns = {"rating": ("rating", "ci95"), "lead over the next": ("lead", "lead_ci95")}
    if summary.get("fresh"):
        columns["luck-adjusted"] = ("adjusted_rating", "adjusted_ci95")
    print_table(
        f"Ratings, in points per game with 95% intervals\n{terms}",
        ["agent", *columns],
        (
            [f"{rank} {rating['agent']}", *(interval(rating[mean], rating[ci95]) for mean, ci95 in columns.values())]
            for rank, rating in enumerate(summary["ratings"], 1)
        ),
    )


def _print_cross_table(summary: Mapping[str, Any]) -> None:
    names = ranked_names(summary)
    if len(names) > _WITH_MEANS:
        say("\nThe cross-table is too wide to show here. It is in the report.")
        return
    is_roomy = len(names) <= _WITH_INTERVALS
    scores = {
        (match["agent"], match["against"]): interval(match["mean"], match["ci95"])
        if is_roomy
        else f"{match['mean']:+z.1f}"
        for match in summary["matches"]
    }
    print_table(
        "\nPoints per game against a table of each",
        ["agent", *(f"{'against ' * is_roomy}{number}" for number in range(1, len(names) + 1))],
        [[f"{n} {one}", *(scores.get((one, other), "") for other in names)] for n, one in enumerate(names, 1)],
    )


def _style_row(style: Mapping[str, Any]) -> list[str]:
    led = [sum(style["kinds_led"][kind] for kind in kinds) for kinds in _FAMILIES.values()]
    passes = f"{100 * style['voluntary_passes']:.1f}"
    return [style["agent"], passes, percents(led), percents(style["twos_spent"].values())]
