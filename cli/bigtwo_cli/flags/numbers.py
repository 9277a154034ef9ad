"""Types for flags that take a whole number, written as people write them: 10000, 10,000 or 1e4."""

from typing import Annotated

from tyro.constructors import PrimitiveConstructorSpec

from bigtwo_env.support.validation import read_whole_number


def _spec(may_be_none: bool) -> PrimitiveConstructorSpec:
    return PrimitiveConstructorSpec(
        nargs=1,
        metavar="N",
        instance_from_str=lambda words: (
            None if may_be_none and words == ["None"] else read_whole_number(words[0], "it")
        ),
        is_instance=lambda value: isinstance(value, int) or (may_be_none and value is None),
        str_from_instance=lambda number: [str(number)],
    )


Whole = Annotated[int, _spec(may_be_none=False)]
OptionalWhole = Annotated[int | None, _spec(may_be_none=True)]  # For `Whole | None`, errors would be unreadable.
