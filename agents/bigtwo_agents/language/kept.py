"""Keeps a contest's answers until it ends, so that a stopped one goes on for free, and a finished one asks anew."""

import json
from contextlib import suppress
from itertools import count

import platformdirs

from bigtwo_agents.jobs.folders import acquired_lock
from bigtwo_agents.jobs.notices import notice
from bigtwo_agents.language.server import Reply
from bigtwo_env import BigTwoError
from bigtwo_env.files import append_whole, delete, file_errors


class KeptAnswers:
    """`name` tells one entrant of one contest from all others. Only the answers of an `earlier` run are served."""

    def __init__(self, name: str) -> None:
        self.name, self.earlier, folder = name, dict[str, Reply](), platformdirs.user_state_path("bigtwo") / "answers-1"
        with file_errors(folder, "write to"):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            for self._path in (folder / f"{name}-{number}.jsonl" for number in count(1)):
                with suppress(BigTwoError):  # Repeats that run at the same time each get a file of their own.
                    self._lock = acquired_lock(self._path.with_suffix(".lock"), "in use")
                    break
            self._file = self._path.open("ab", buffering=0)
            for line in self._path.read_bytes().splitlines():
                with suppress(ValueError, TypeError):  # A crash may have cut a line.
                    question, *reply = json.loads(line)
                    self.earlier[question] = Reply(*reply)
        if self.earlier:
            notice(f"going on with {len(self.earlier):,} answers of a stopped run; to ask anew, delete {self._path}")

    def keep(self, question: str, reply: Reply) -> None:
        with file_errors(self._path, "write"):
            append_whole(self._file, b"\n" + json.dumps([question, *reply]).encode())

    def close(self, failure: object, *details: object) -> None:
        self._file.close()
        if failure and self._path.stat().st_size:
            notice("the model's answers are kept: run the same again to go on without paying for them twice")
        else:
            delete(self._path)
        self._lock.release()
