"""Recorded deals as data for training a language model."""

import json
from collections.abc import Iterable
from pathlib import Path

from bigtwo_agents.aliases import answers_to
from bigtwo_agents.language.prompt import NEWEST, Prompt
from bigtwo_env.files import PathLike, file_errors
from bigtwo_env.game import Record
from bigtwo_env.reading.records import player_name, reading_of
from bigtwo_env.reading.replies import replies_of


def write_chats(
    path: PathLike, records: Iterable[Record], player: str = "", *, prompt: str = NEWEST, legal: bool = True
) -> int:
    """Writes a chat for each choice, or each of one `player`, to a new JSON Lines file, and returns how many."""
    wording, player, count = Prompt(prompt, legal), player_name(player), 0
    with file_errors(path, "write"), Path(path).open("x", encoding="utf-8") as file:
        for record in records:
            reading, transcript = reading_of(record), replies_of(record)
            for number, view, play in reading.turns():
                _, texts, valid = transcript.get(number or 0, (0, [], True))
                if valid and len(view.legal) > 1 and (not player or answers_to(reading.names[view.seat], player)):
                    answer = texts[0] if len(texts) == 1 else f"Play: {play}"  # A retry answers another question.
                    chat = [{"role": "user", "content": wording.text(view)}, {"role": "assistant", "content": answer}]
                    file.write(json.dumps({"messages": chat}) + "\n")
                    count += 1
    return count
