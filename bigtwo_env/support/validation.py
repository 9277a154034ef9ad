"""Named settings, read as people spell them."""

import difflib
import operator
import re
import unicodedata
from collections.abc import Iterable, Mapping
from decimal import Decimal
from typing import Any, ClassVar, Literal, Self, get_args, get_origin

import numpy as np
from numpy.typing import ArrayLike
from pydantic import BaseModel, ConfigDict, ValidationError

from bigtwo_env.errors import BigTwoError, quoted

_GROUPED = re.compile(r"[+-]?(?!0)\d{1,3}(?P<mark>[,，.'’ \u00a0\u202f])\d{3}(?:(?P=mark)\d{3})*")
_DECIMAL = re.compile(r"[+-]?(?:\d+(?:_\d+)*\.?\d*|\.\d+)(?:[eE][+-]?\d{1,2})?")
_POWERS = {"k": 3, "K": 3, "M": 6}
_LONGEST_NUMBER = 100


def plain(name: str) -> str:
    return re.sub(r"[\s_-]+", "", unicodedata.normalize("NFKC", name[:200]).casefold())


def find_name(name: object, names: Iterable[str]) -> str | None:
    return {plain(known): known for known in names}.get(plain(name)) if isinstance(name, str) else None


def suggestion(name: object, names: Iterable[str]) -> str:
    spellings = {plain(known): known for known in names}
    close = difflib.get_close_matches(plain(name), spellings, n=1) if isinstance(name, str) else []
    return f"did you mean {spellings[close[0]]!r}?" if close else f"choose from {', '.join(spellings.values())}"


def match_name(name: object, names: Iterable[str], what: str, error: type[BigTwoError] = BigTwoError) -> str:
    """The one of `names` that is meant, whatever the letter case and the hyphens."""
    names = list(names)
    if type(name) is str and name in names:
        return name
    if found := find_name(name, names):
        return found
    raise error(f"unknown {what} {quoted(name)}; {suggestion(name, names)}")


def match_keys(
    values: Mapping[Any, Any], names: Iterable[str], what: str, error: type[BigTwoError] = BigTwoError
) -> dict[str, Any]:
    names, matched = list(names), {}
    for key, value in values.items():
        name = match_name(key, names, what, error)
        if name in matched:
            raise error(f"the {what} {name!r} is given twice")
        matched[name] = value
    return matched


def whole_number(
    value: Any, what: str, low: int = 0, high: int | None = None, error: type[BigTwoError] = BigTwoError
) -> int:
    try:
        number = None if isinstance(value, bool | np.bool_) else operator.index(value)
    except TypeError:
        number = None
    if number is None or number < low or (high is not None and number > high):
        span = f"of {low} or more" if high is None else f"from {low} to {high:,}"
        raise error(f"{what} must be a whole number {span}, not {quoted(value)}")
    return number


def read_whole_number(value: Any, what: str, error: type[BigTwoError] = BigTwoError) -> Any:
    """The `int` that text or a float spells: 1e6, 1,000,000, 1_000_000 or 1M. Any other type is returned as it is."""
    if isinstance(value, float):
        number = int(value) if value.is_integer() and abs(value) <= 2**53 else None
    elif isinstance(value, str):
        number = _spelled_number(value.strip(), what, error) if len(value) <= _LONGEST_NUMBER else None
    else:
        return value
    if number is None:
        raise error(f"{what} cannot be {quoted(value)}: it should be a whole number, such as 1000, 1,000 or 1e3")
    return number


def _spelled_number(text: str, what: str, error: type[BigTwoError]) -> int | None:
    if grouped := _GROUPED.fullmatch(text):
        number = int(text.replace(grouped["mark"], ""))
        if text.count(".") == 1:
            raise error(f"{what} cannot be {quoted(text)}, which may mean {number / 1000:g} or {number}: omit the dot")
        return number
    power = _POWERS.get(text[-1:], 0)
    if not _DECIMAL.fullmatch(digits := text[:-1] if power else text):
        return None
    top, bottom = Decimal(digits).as_integer_ratio()
    number, rest = divmod(top * 10**power, bottom)
    return None if rest else number


def whole_numbers(values: ArrayLike, n: int, what: str, error: type[BigTwoError]) -> np.ndarray:
    try:
        array = np.asarray(values)
    except ValueError:
        raise error(f"{what} must be a flat list of {n} whole numbers") from None
    if array.shape != (n,) or (n and array.dtype.kind not in "iu"):
        raise error(f"{what} must be {n} whole numbers, not {array.dtype} of shape {array.shape}")
    return array if array.dtype == np.int64 and array.flags.carray else array.astype(np.int64, order="C")


def check_format(version: object, newest: int, what: str, error: type[BigTwoError] = BigTwoError) -> None:
    if isinstance(version, int | float) and version > newest:
        raise error(f"{what} format {quoted(version)} is newer than this release, which reads {newest}: upgrade bigtwo")
    if isinstance(version, bool) or version not in [*range(1, newest + 1), *map(str, range(1, newest + 1))]:
        raise error(f"unknown {what} format {quoted(version)}; this release reads {newest}")


def without_format(
    stored: Mapping[str, Any], newest: int, what: str, error: type[BigTwoError] = BigTwoError
) -> dict[str, Any]:
    """Checks the version before any other key is read, since a newer format may have newer keys."""
    versions = [key for key in stored if find_name(key, ["format"])]
    for key in versions:
        check_format(stored[key], newest, what, error)
    return {key: value for key, value in stored.items() if key not in versions}


class Settings(BaseModel):
    """A frozen, validated value whose refusals are short `BigTwoError`s."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)
    _error: ClassVar[type[BigTwoError]] = BigTwoError
    _noun: ClassVar[str] = "setting"

    def __init__(self, /, **values: Any) -> None:
        named = match_keys(values, type(self).model_fields, self._noun, self._error)
        try:
            super().__init__(**{name: self._spelled(name, value) for name, value in named.items()})
        except ValidationError as error:
            raise self._error(_first_cause(error)) from None

    # pydantic checks nothing in the next four, and kernels trust what they are given.

    def model_copy(self, *, update: Mapping[str, Any] | None = None, deep: bool = False) -> Self:
        """A copy with some values changed. Defaults that follow from other values are worked out again."""
        given = {name: value for name, value in self if name in self.model_fields_set}
        return type(self)(**given | match_keys(update or {}, type(self).model_fields, self._noun, self._error))

    def copy(self, **options: Any) -> Self:
        return super().copy(**options).model_copy(update=options.get("update"))

    @classmethod
    def model_construct(cls, _fields_set: set[str] | None = None, **values: Any) -> Self:
        return cls(**values)

    def __setstate__(self, state: dict[Any, Any]) -> None:
        super().__setstate__(state | {"__dict__": type(self)(**state["__dict__"]).__dict__})

    @classmethod
    def _spelled(cls, name: str, value: Any) -> Any:
        annotation = cls.model_fields[name].annotation
        if get_origin(annotation) is Literal:
            return match_name(value, get_args(annotation), f"{name} value", cls._error)
        if isinstance(value, bool) and annotation is not bool:
            raise cls._error(f"{name} cannot be {str(value).lower()}")
        return read_whole_number(value, name, cls._error) if annotation in (int, int | None) else value


def _first_cause(error: ValidationError) -> str:
    cause = error.errors()[0]
    if cause["type"] == "value_error":
        return str(cause["ctx"]["error"])
    if cause["type"] == "missing":
        return f"{cause['loc'][0]} must be given"
    reason = cause["msg"].partition(", ")[0].replace("Input", "it", 1).replace("a valid boolean", "true or false")
    return f"{cause['loc'][0]} cannot be {quoted(cause['input'])}: {reason}"
