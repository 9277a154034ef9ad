"""Types for flags that take a whole number, written as people write them: 10000, 10,000 or 1e4."""

from typing import Annotated

from tyro.constructors import PrimitiveConstructorSpec

from bigtwo_env.support.validation import read_whole_number

_SPEC = PrimitiveConstructorSpec(
    nargs=1,
    metavar="N",
    instance_from_str=lambda words: read_whole_number(words[0], "it"),
    is_instance=lambda value: isinstance(value, int | None),
    str_from_instance=lambda number: [str(number)],
)
Whole = Annotated[int, _SPEC]
OptionalWhole = Annotated[int | None, _SPEC]  # For `Whole | None`, errors would be unreadable.
