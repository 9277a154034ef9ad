"""A run's figures, a row an update, in `metrics.jsonl` and as TensorBoard events."""

import json
import os
import time
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.summary.writer.record_writer import RecordWriter

from bigtwo_env import BigTwoError
from bigtwo_env.support.files import file_errors

FORMAT = 1
METRICS_FILE, EVENTS_FILE = "metrics.jsonl", "events.out.tfevents.bigtwo"
Row = dict[str, float]


class MetricsLog:
    """Appends to both files, first cutting them back to the `lengths` that they had at the last checkpoint."""

    def __init__(self, folder: Path, lengths: list[int]) -> None:
        self._folder = folder
        with file_errors(folder, "write the metrics in"):
            self._lines, self._events = map(_reopen, (folder / METRICS_FILE, folder / EVENTS_FILE), lengths)
            if not self._events.tell():
                self._write_event(Event(wall_time=time.time(), file_version="brain.Event:2"))

    def add(self, row: Row) -> None:
        scalars = [Summary.Value(tag=name, simple_value=value) for name, value in row.items() if "/" in name]
        with file_errors(self._folder, "write the metrics in"):
            self._lines.write(json.dumps({"format": FORMAT, **row}).encode() + b"\n")
            self._lines.flush()
            self._write_event(Event(wall_time=time.time(), step=int(row["steps"]), summary=Summary(value=scalars)))

    def lengths(self) -> list[int]:
        """Of what is safely on disk."""
        with file_errors(self._folder, "write the metrics in"):
            for file in (self._lines, self._events):
                os.fsync(file.fileno())
        return [self._lines.tell(), self._events.tell()]

    def close(self) -> None:
        with file_errors(self._folder, "write the metrics in"), self._lines, self._events:
            pass

    def _write_event(self, event: Event) -> None:
        RecordWriter(self._events).write(event.SerializeToString())
        self._events.flush()


def _reopen(path: Path, length: int) -> BinaryIO:
    file = path.open("ab")
    file.truncate(min(length, file.tell()))
    file.seek(0, os.SEEK_END)
    return file


def read_metrics(folder: Path) -> Iterator[Row]:
    """Leaves out a last line that is still being written."""
    path = folder / METRICS_FILE
    with file_errors(path, "read"), path.open("rb") as file:
        for number, line in enumerate(file, 1):
            try:
                row = json.loads(line) if line.endswith(b"\n") and line.strip() else {}
            except ValueError:
                raise BigTwoError(f"{path} is damaged at line {number}") from None
            if row.pop("format", FORMAT) != FORMAT:
                raise BigTwoError(f"{path} was written by a later release")
            if row:
                yield row
