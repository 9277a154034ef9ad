"""Recorded deals: written as JSON Lines, and streamed both ways."""

import gzip
import json
import os
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from numbers import Real
from pathlib import Path
from types import NoneType
from typing import Any, cast

from bigtwo_env.errors import BigTwoError, quoted
from bigtwo_env.files import PathLike, append_whole, file_errors, located
from bigtwo_env.game import RECORD_FORMAT, Game, Record
from bigtwo_env.reading.foreign_cards import in_our_notation
from bigtwo_env.reading.json_stream import Place, read_values
from bigtwo_env.reading.logs import Reading, read_log
from bigtwo_env.reading.partly_known import PartlyKnownGame
from bigtwo_env.reading.replies import replies_of
from bigtwo_env.rules import Rules, untrusted_rules
from bigtwo_env.rules.settlement import penalties_of, scores_of
from bigtwo_env.support.validation import check_format, plain, read_whole_number, whole_number

LONGEST_RECORD = 1_000_000
_KEYS = tuple(Record.__annotations__)
_INVISIBLE = re.compile("[\u00ad\u200b\u200e\u200f\u2060\ufeff]")  # Pasted text brings these along.


def write_records(path: PathLike, records: Iterable[Record]) -> int:
    """Writes each record as it comes, and returns how many. A file that already holds something is refused."""
    with file_errors(path, "write"):
        file = Path(path).open("ab", buffering=0)  # noqa: SIM115
    count, packed = 0, Path(path).suffix.lower() == ".gz"
    try:
        if os.fstat(file.fileno()).st_size:
            raise BigTwoError(f"{path} already exists: remove it, or choose another name")
        for count, record in enumerate(records, 1):
            with located(f"record {count}"):
                line = _line(record)
            with file_errors(path, "write"):
                append_whole(file, gzip.compress(line, mtime=0) if packed else line)
    finally:
        with file_errors(path, "write"):
            file.close()
    return count


def read_records(path: PathLike) -> Iterator[Record]:
    """The file's records, one at a time. Their form is checked here, and their cards and plays by `replay`."""
    return (record for _, record in _checked(path, all_values(path)))


def records_on_line(path: PathLike, line: int | None) -> Iterator[tuple[Place, Record]]:
    return _checked(path, stored_values(path, line))


def stored_values(path: PathLike, line: int | None = None) -> Iterator[tuple[Place, object]]:
    """Those that start on that line, or all, unchecked. There must be one."""
    found, line = False, None if line is None else whole_number(line, "the line", 1)
    for place, value in all_values(path):
        if line in (None, place.line):
            found = True
            yield place, value
        # Only an array has several deals on a line. Reading no further lets a later line be damaged.
        if line is not None and (place.line > line or (place.line == line and place.item is None)):
            break
    if not found:
        raise BigTwoError(f"{path} holds no deal" + ("" if line is None else f" on line {line}"))


def all_values(path: PathLike) -> Iterator[tuple[Place, object]]:
    return read_values(path, json.JSONDecoder(object_pairs_hook=_object), LONGEST_RECORD)


def _checked(path: PathLike, values: Iterable[tuple[Place, object]]) -> Iterator[tuple[Place, Record]]:
    for place, value in values:
        with located(f"{path}, {place}"):
            record = checked_record(value)
        yield place, record


def replay(record: Record, *, winner_leads: bool = False) -> Game:
    """The game after the record's plays. Refuses an illegal play, naming its turn, and wrong scores.

    With `winner_leads`, a record without a `leader` may begin with a free lead. An unknown hand has no view.
    """
    return reading_of(record, winner_leads).game


def reading_of(source: object, winner_leads: bool = False) -> Reading:
    record = checked_record(source)
    try:
        return _read(record, [record.get("leader")])
    except BigTwoError as error:
        if record.get("leader") is not None:
            raise
        anyone = range(untrusted_rules(record["rules"]).players)
        if winner_leads:
            return _read(record, anyone)
        try:
            seat = _read(record, anyone).dealt.turn
        except BigTwoError:
            raise error from None
        remedy = f"give seat {seat} as 'leader', or use --winner-leads in replay and review"
        raise type(error)(f"{error}. If the last deal's winner led, {remedy}") from None


def _read(record: Record, leaders: Iterable[int | None]) -> Reading:
    rules, hands, shown = untrusted_rules(record["rules"]), record["hands"], record.get("shown")
    starts: list[Game] = []
    faults = []
    for leader in leaders:
        for opener in range(rules.players) if leader is None and None in hands else [leader]:
            try:
                if opener is not None and None in hands:
                    starts.append(PartlyKnownGame(rules, hands, shown, opener, leader is not None))
                else:
                    starts.append(Game(rules, hands=hands, shown=shown, leader=leader))
            except BigTwoError as error:
                faults.append(error)
    if not starts:
        raise faults[0]
    reading = read_log(starts, record["plays"], partial(_check_end, record))
    reading.names = (*(record.get("agents") or ()), *[None] * rules.players)[: rules.players]
    reading.replies = replies_of(record)
    return reading


def _check_end(record: Record, reading: Reading) -> None:
    game, stated = reading.game, record.get("scores")
    reading.filled()  # Refuses plays that no deal of the unknown cards allows.
    if stated is None:
        return
    scores, has_penalties = tuple(stated), game.rules.scoring != "places"
    if has_penalties and stated.count(0) == 1 and 0 in (min(stated), max(stated)):  # Scores have both signs.
        scores = scores_of(game.rules, list(map(abs, stated)))
    if isinstance(game, PartlyKnownGame):
        game.believe(scores)
    if scores != game.scores:
        truth = "the cards left do not allow them" if game.over else "the deal is not over"
        if game.scores:
            penalties = f", or the penalties {list(penalties_of(game.rules, game.scores))}" * has_penalties
            truth = f"the plays give {list(game.scores)}{penalties}"
        raise BigTwoError(f"the scores are stated as {quoted(stated)}, but after turn {len(record['plays'])} {truth}")


def _line(record: Record) -> bytes:
    known = checked_record(record)
    known.pop("format", None)
    extra = {key: value for key, value in record.items() if _known_key(key) is None}
    try:
        text = json.dumps({"format": RECORD_FORMAT, **known, **extra})
    except (TypeError, ValueError, RecursionError) as error:
        raise BigTwoError(f"it cannot be written as JSON: {error}") from None
    if len(text) > LONGEST_RECORD:
        raise BigTwoError(f"it is longer than the limit of {LONGEST_RECORD:,} characters")
    return text.encode() + b"\n"


def _object(pairs: Iterable[tuple[str, Any]]) -> dict[str, Any] | BigTwoError:
    """Plain JSON lets the later of two values win in silence. The error is a value, so that later records are read."""
    values: dict[str, Any] = {}
    for key, value in pairs:
        if isinstance(value, BigTwoError):
            return value
        if key in values and (key in _KEYS or key in Rules.model_fields):
            return BigTwoError(f"the record gives {key!r} twice")
        values[key] = value
    return values


def checked_record(source: object, defaults: Mapping[str, Any] | None = None) -> Record:
    """The keys that this release knows, each in its proper form."""
    record = source
    if isinstance(source, Mapping):
        record = _object((key, value) for spelling, value in source.items() if (key := _known_key(spelling)))
    if isinstance(record, BigTwoError):
        raise record
    if not isinstance(record, dict):
        raise BigTwoError(f"a record must be an object with rules, hands and plays, not {quoted(source)}")
    check_format(RECORD_FORMAT if record.get("format") is None else record["format"], RECORD_FORMAT, "record")
    for key in ("rules", "hands", "plays"):
        if record.get(key) is None:
            if not defaults or key not in defaults:
                raise BigTwoError(f"the record has no {key!r}")
            record[key] = defaults[key]
    rules = untrusted_rules(record["rules"])
    if record.get("leader") is not None:
        record["leader"] = whole_number(read_whole_number(record["leader"], "leader"), "leader", 0, rules.players - 1)
    _check_list(record, "hands", (str, list, tuple, NoneType), "hands")
    _check_list(record, "plays", (str, list, tuple, Mapping), "plays")
    _check_list(record, "scores", (Real, str), "numbers")
    _check_list(record, "agents", (str, NoneType), "names")
    if record["hands"] and all(hand is None for hand in record["hands"]):
        raise BigTwoError("every hand is null, but at least one must be known")
    record |= {key: list(map(in_our_notation, record[key])) for key in ("hands", "plays")}
    if record.get("shown"):
        record["shown"] = in_our_notation(record["shown"])
    if record.get("scores"):
        record["scores"] = [read_whole_number(score, "a score") for score in record["scores"]]
    if record.get("agents"):
        record["agents"] = [player_name(name or "") or None for name in record["agents"]]
    return cast(Record, record)


def player_name(typed: str) -> str:
    """One spelling for names that look the same. Letter case tells two players apart."""
    return unicodedata.normalize("NFC", " ".join(_INVISIBLE.sub("", typed).split()))


def _known_key(spelling: object) -> str | None:
    return key if isinstance(spelling, str) and (key := plain(spelling)) in _KEYS else None


def _check_list(record: dict[str, Any], key: str, types: tuple[type, ...], what: str) -> None:
    items = record.get(key)
    if items is not None and not (isinstance(items, list | tuple) and all(isinstance(item, types) for item in items)):
        raise BigTwoError(f"{key} must be a list of {what}, not {quoted(items)}")
