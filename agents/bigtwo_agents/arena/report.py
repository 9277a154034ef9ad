"""A tournament's files: JSON, CSV and one HTML page that needs no other."""

import csv
import io
import json
import os
import tempfile
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from itertools import count
from pathlib import Path
from typing import Any

import jinja2

from bigtwo_agents.arena.tournaments import ranked_names, ranked_styles
from bigtwo_agents.intervals import interval
from bigtwo_env import BigTwoError, Game, Rules
from bigtwo_env.game import Record
from bigtwo_env.support.files import file_errors, new_run_folder, write_whole

FILES = ("tournament.json", "matches.csv", "ratings.csv", "styles.csv", "report.html")
Summary = Mapping[str, Any]


def claim_folder(folder: Path | None) -> Path:
    """Makes sure, before any deal is played, that the files can be written and will replace nothing."""
    with file_errors(folder or "runs", "write to"):
        if folder is None:
            return new_run_folder(f"tournament-{number}" for number in count(1))
        folder = folder.expanduser()
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    for name in FILES:
        if os.path.lexists(folder / name):
            raise BigTwoError(f"{folder / name} already exists: remove it, or choose another --out")
    return folder


def write_files(folder: Path, summary: Summary, samples: Sequence[Record]) -> Path:
    """Returns the path of the page."""
    sheets = (_sheet(summary[part]) for part in ("matches", "ratings", "styles"))
    for name, text in zip(FILES, (json.dumps(summary, indent=2) + "\n", *sheets, _page(summary, samples)), strict=True):
        if text:
            write_whole(folder / name, text.encode(errors="backslashreplace"))
    return folder / FILES[-1]


def _sheet(entries: Sequence[Summary]) -> str:
    rows, text = [_columns(entry) for entry in entries], io.StringIO()
    csv.writer(text).writerows([*map(list, rows[:1]), *(map(_cell, row.values()) for row in rows)])
    # Without a byte-order mark, Excel reads the file in the system's legacy encoding.
    return "\ufeff" * (not text.getvalue().isascii()) + text.getvalue()


def _columns(entry: Summary) -> dict[str, Any]:
    columns = {}
    for key, value in entry.items():
        if key == "rules":
            columns[key] = str(Rules.load(value))
        elif isinstance(value, dict | list):
            parts = value.items() if isinstance(value, dict) else enumerate(value, 1)
            columns |= {f"{key}_{part}": share for part, share in parts}
        else:
            columns[key] = value
    return columns


def _cell(value: object) -> object:
    """A spreadsheet would run a name that starts like a formula; an apostrophe makes it text."""
    return f"'{value}" if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")) else value


def _page(summary: Summary, samples: Sequence[Record]) -> str:
    pages = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return pages.get_template("tournament.html").render(
        summary=summary,
        rules=str(Rules.load(summary["rules"])),
        version=version("bigtwo"),
        names=ranked_names(summary),
        styles=ranked_styles(summary),
        matches={(match["agent"], match["against"]): match for match in summary["matches"]},
        largest=max(abs(match["mean"]) for match in summary["matches"]) or 1,
        reach=max((abs(r["rating"]) + (r["ci95"] or 0) for r in summary["ratings"]), default=0) or 1,
        games=[_steps(record) for record in samples],
        interval=interval,
    )


def _steps(record: Record) -> dict[str, Any]:
    """A game for the page's viewer, which knows no rules."""
    game, turns = Game(record["rules"], hands=record["hands"], shown=record["shown"]), []
    for play in record["plays"]:
        turns.append({"seat": game.turn, "play": play, "leads": game.view(0).to_beat is None})
        game.play(play)
    return {"agents": record["agents"], "hands": record["hands"], "scores": record["scores"], "turns": turns}
