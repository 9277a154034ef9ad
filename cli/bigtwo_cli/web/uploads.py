"""Files that a page sends, read as the commands read them."""

import gzip
import io
import re
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import Any

from bigtwo_cli.web.tables.folder import info_of
from bigtwo_cli.web.tables.refusals import Refused, refused_as
from bigtwo_cli.web.tables.rule_facts import rule_facts
from bigtwo_cli.web.tables.table import sitting
from bigtwo_env import BigTwoError, NotationError, RulesError
from bigtwo_env.files import GZIP_START, read_toml
from bigtwo_env.reading.json_stream import Place
from bigtwo_env.reading.records import reading_of, stored_values
from bigtwo_env.rules import untrusted_rules

MOST_BYTES, MOST_DEALS = 2_000_000, 1000
_CAUSES: dict[type, str] = {RulesError: "rules", NotationError: "cards"}


def rules_in(data: bytes) -> dict[str, Any]:
    """A config is refused, although the commands take one, because its `rules` may be a path."""
    with _as_file(data, "rules_file") as path:
        options = read_toml(path)
    with refused_as("rules"):
        return rule_facts(untrusted_rules(options))


def records_in(data: bytes, winner_leads: bool = False) -> dict[str, Any]:
    """The good deals as we write them, with every turn, and the fault of each bad one."""
    with _as_file(data, "records_file") as path:
        found = list(islice(stored_values(path), MOST_DEALS + 1))
    if len(found) > MOST_DEALS:
        raise Refused(f"the file has more than the limit of {MOST_DEALS:,} deals: split it", 413, "too_large")
    records, extras, bad = [], [], []
    for place, value in found:
        try:
            reading = reading_of(value, winner_leads)
        except BigTwoError as error:
            bad.append(_fault(place, error, isinstance(value, dict)))
            continue
        records.append(record := reading.game.record() | {"agents": reading.names if any(reading.names) else None})
        replies = {turn: reading.replies.get(number or 0) for turn, number in enumerate(reading.numbers, 1)}
        extras.append({"replies": {turn: said._asdict() for turn, said in replies.items() if said}})
        with suppress(BigTwoError):  # Only the deals of a table have its key.
            extras[-1] |= sitting(record, info_of(value))
    if not records:
        raise bad[0]
    return {"records": records, "extras": extras, "bad": [fault.reply() for fault in bad]}


def _fault(place: Place, error: BigTwoError, is_record: bool) -> Refused:
    turn = re.match(r"turn (\d+):", str(error))
    cause = "opening" if "--winner-leads" in str(error) else _CAUSES.get(type(error), "turn" if turn else "deal")
    return Refused(
        f"{place}: {error}", 400, cause if is_record else "records_file", line=place.line, turn=turn and turn[1]
    )


@contextmanager
def _as_file(data: bytes, cause: str) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "upload")
        try:
            path.write_bytes(_unpacked(data))
            yield path
        except Refused:
            raise
        except BigTwoError as error:
            raise Refused(str(error).replace(str(path), "the file"), cause=cause) from None


def _unpacked(data: bytes) -> bytes:
    """Here, so that the limit holds for what comes out."""
    if not data.startswith(GZIP_START):
        return data
    try:
        with gzip.GzipFile(fileobj=io.BytesIO(data)) as packed:
            data = packed.read(MOST_BYTES + 1)
    except (OSError, EOFError, zlib.error):
        raise BigTwoError("the file's gzip data is damaged or cut short: copy it again") from None
    if len(data) > MOST_BYTES:
        raise Refused(f"the file unpacks to more than the limit of {MOST_BYTES:,} bytes: split it", 413, "too_large")
    if data.startswith(GZIP_START):
        raise BigTwoError("the file is compressed twice: unpack it first")
    return data
