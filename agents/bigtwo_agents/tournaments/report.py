"""A tournament's files: JSON, CSV and one HTML page that needs no other."""

import csv
import io
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import jinja2

from bigtwo_agents.statistics.intervals import interval
from bigtwo_agents.statistics.results import figures_of, missing_intervals
from bigtwo_agents.tournaments.ratings import ranked_names, ranked_styles
from bigtwo_env import Game, Rules
from bigtwo_env.files import write_whole
from bigtwo_env.game import Record

FILES = ("tournament.json", "matches.csv", "ratings.csv", "styles.csv", "faults.csv", "report.html")
_MOST_SAMPLES = 400
Summary = Mapping[str, Any]


class Sample(NamedTuple):
    title: str
    record: Record


def write_files(folder: Path, summary: Summary, samples: Sequence[Sample]) -> Path:
    """Returns the path of the page."""
    matches = [{**match, "rules": rules_name(summary)} for match in summary["matches"]]
    sheets = map(_sheet, (matches, summary["ratings"], summary["styles"], _fault_rows(summary)))
    for name, text in zip(FILES, (json.dumps(summary, indent=2) + "\n", *sheets, page(summary, samples)), strict=True):
        if text or (folder / name).exists():  # Ratings of an earlier field must not stay beside the new matches.
            write_whole(folder / name, text.encode(errors="backslashreplace"))
    return folder / FILES[-1]


def rules_name(summary: Summary) -> str:
    return summary.get("rules_name") or str(Rules.load(summary["rules"]))


def why_intervals_lack(summary: Summary) -> str:
    rated = [{"deals": summary["deals"], **rating} for rating in summary["ratings"]]
    return missing_intervals([*summary["matches"], *rated])


def _fault_rows(summary: Summary) -> list[Summary]:
    out = summary.get("disqualified", ())
    return [
        {key: fault.get(key) for key in ("agent", "match", "message")} | {"is_disqualified": fault["agent"] in out}
        for fault in summary.get("faults", ())
    ]


def _sheet(entries: Sequence[Summary]) -> str:
    rows, text = [_columns(figures_of(entry)) for entry in entries], io.StringIO()
    names = list(dict.fromkeys(name for row in rows for name in row))
    csv.writer(text).writerows([names, *([_cell(row.get(name)) for name in names] for row in rows)] if rows else [])
    # Without a byte-order mark, Excel reads the file in the system's legacy encoding.
    return "\ufeff" * (not text.getvalue().isascii()) + text.getvalue()


def _columns(entry: Summary) -> dict[str, Any]:
    columns: dict[str, Any] = {}
    for key, value in entry.items():
        if isinstance(value, dict | list):
            parts = value.items() if isinstance(value, dict) else enumerate(value, 1)
            columns |= {f"{key}_{part}": share for part, share in parts}
        else:
            columns[key] = value
    return columns


def _cell(value: object) -> object:
    """A spreadsheet would run a name that starts like a formula; an apostrophe makes it text."""
    return f"'{value}" if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")) else value


def page(summary: Summary, samples: Sequence[Sample]) -> str:
    pages = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return pages.get_template("tournament.html").render(
        summary=summary,
        rules=rules_name(summary),
        no_interval=why_intervals_lack(summary),
        names=ranked_names(summary),
        styles=ranked_styles(summary),
        matches={(match["agent"], match["against"]): match for match in summary["matches"]},
        largest=max((abs(match["mean"]) for match in summary["matches"]), default=0) or 1,
        reach=max((abs(r["rating"]) + (r["ci95"] or 0) for r in summary["ratings"]), default=0) or 1,
        games=list(map(_steps, samples[:: 1 + len(samples) // _MOST_SAMPLES])),
        interval=interval,
    )


def _steps(sample: Sample) -> dict[str, Any]:
    """A game for the page's viewer, which knows no rules."""
    title, record = sample
    game, turns = Game(record["rules"], hands=record["hands"], shown=record["shown"]), []
    for play in record["plays"]:
        turns.append({"seat": game.turn, "play": play, "leads": game.view(0).to_beat is None})
        game.play(play)
    return {key: record.get(key) for key in ("agents", "hands", "scores")} | {"title": title, "turns": turns}
