"""What a language model replied on its turns, as a record keeps it under `replies`."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from pydantic import TypeAdapter, ValidationError


class Replies(NamedTuple):
    turn: int  # Its place in the record's `plays`, from 1.
    texts: list[str]  # The reply, and then the reply to any retry.
    valid: bool  # If not, the lowest legal action was played for the model.


def replies_of(record: Mapping[str, Any]) -> dict[int, Replies]:
    """By turn. A record from elsewhere may use the key for something else, which is ignored as other keys are."""
    if not record.get("replies"):
        return {}
    try:
        return {replies.turn: replies for replies in TypeAdapter(list[Replies]).validate_python(record["replies"])}
    except ValidationError:
        return {}
