"""Encoders turn positions into the arrays that networks read. docs/research.md is the manual."""

import copy
import inspect
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bigtwo_agents.features import critic_v1, critic_v2, policy_v1, policy_v2
from bigtwo_agents.features.rows import Choices, column_names
from bigtwo_env import Batch, BigTwoError, Views
from bigtwo_env.errors import printable, quoted

CUSTOM = "custom"
VERSIONS = (1, 2)


def is_thread_safe(kind: Any, on_one_thread: set[str]) -> bool:
    """A subclass inherits `thread_safe` unless it replaces a method that threads may call."""
    base = next(base for base in kind.__mro__ if "thread_safe" in vars(base))
    methods = inspect.getmembers(base, inspect.isfunction)
    return bool(kind.thread_safe) and {name for name, own in methods if getattr(kind, name) is not own} <= on_one_thread


class Encoder:
    """The base class for your own network inputs. A subclass defines `encode`, and may define `encode_for_critic`."""

    version: int | str = 0  # Change it with the columns. A policy refuses an encoder of another version.
    thread_safe: bool = False  # True if several threads may call it at once. Replacing a method resets it.
    training: bool = False  # True while it encodes the deals of training, which alone can change `state`.

    def __init_subclass__(cls) -> None:
        cls.thread_safe = is_thread_safe(cls, {"__init__"})

    @cached_property
    def state(self) -> dict[str, Any]:
        """Arrays and numbers by name, such as a running mean. Policies and checkpoints keep them."""
        return {}

    def encode(self, views: Views) -> tuple[ArrayLike, ArrayLike]:
        """`seats`, shape (views, ...), and `plays`, shape (plays, ...), with a row for each of `views.legal()[0]`."""
        raise NotImplementedError

    def encode_for_critic(self, batch: Batch) -> ArrayLike:
        """The critic's input, from the side of the seat to move: shape (size, features). It may use every hand."""
        return critic_v1.describe_deals(batch.raw)


class FeaturesV1(Encoder):
    """An `Encoder` with version 1 of our hand-made features. It never changes."""

    version: int | str = 1
    thread_safe = True
    seat_columns: Sequence[str] = column_names(policy_v1.SEAT)  # The name of each column of `seats`.
    play_columns: Sequence[str] = column_names(policy_v1.PLAY)  # The name of each column of `plays`.
    critic_columns: Sequence[str] = column_names(critic_v1.DEAL)  # The name of each column of the critic's input.

    def encode(self, views: Views) -> tuple[np.ndarray, np.ndarray]:
        return policy_v1.describe(views)[:2]


class FeaturesV2(Encoder):
    """An `Encoder` with version 2, which adds the rules, suits and the order of the plays. It never changes."""

    version: int | str = 2
    thread_safe = True
    seat_columns: Sequence[str] = column_names(policy_v2.SEAT)  # The name of each column of `seats`.
    play_columns: Sequence[str] = column_names(policy_v2.PLAY)  # The name of each column of `plays`.
    critic_columns: Sequence[str] = column_names(critic_v2.DEAL)  # The name of each column of the critic's input.

    def encode(self, views: Views) -> tuple[np.ndarray, np.ndarray]:
        return policy_v2.describe(views)[:2]

    def encode_for_critic(self, batch: Batch) -> np.ndarray:
        return critic_v2.describe_deals(batch)


EncoderLike = Encoder | Callable[[], Encoder] | Callable[[Views], tuple[ArrayLike, ArrayLike]]


class Encoding:
    """Runs our own features, which need no checks."""

    thread_safe, is_custom = True, False
    version: int | str
    threads = 1  # That share the work of each call.

    def __init__(self, version: int = 1, critic_version: int = 1) -> None:
        self.name, self.version, self.critic_version = f"FeaturesV{version}", version, critic_version
        self._describe = policy_v1.describe if version == 1 else policy_v2.describe

    def choices(self, views: Views) -> Choices:
        return self._describe(views, self.threads)

    def critic_input(self, batch: Batch) -> np.ndarray:
        if self.critic_version == 1:
            return critic_v1.describe_deals(batch.raw, self.threads)
        return critic_v2.describe_deals(batch, self.threads)

    def state(self) -> dict[str, np.ndarray]:
        return {}

    def restore(self, state: Mapping[str, np.ndarray]) -> None:
        pass

    def frozen(self) -> "Encoding":
        """As it now is, for use outside training."""
        return self


class _CheckedEncoding(Encoding):
    """Runs a user's encoder, and names it if what it returns is wrong."""

    is_custom = True

    def __init__(self, encoder: Any, critic_version: int, training: bool) -> None:
        super().__init__(critic_version=critic_version)
        if isinstance(encoder, str) or not callable(getattr(encoder, "encode", encoder)):
            raise BigTwoError(f"{quoted(encoder)} is not an encoder: give an Encoder, or a function of Views")
        self.name, self._training = name_of(encoder), training
        self.version, self.thread_safe = getattr(encoder, "version", 0), getattr(encoder, "thread_safe", False)
        self._sizes: dict[str, int] = {}
        # The critic has a copy, so that nothing that is noted while all hands are seen reaches the policy's side.
        sides = ["policy", "critic"] if _has_own_critic_input(encoder) else ["policy"]
        self._sides = {side: _copied(encoder, training) for side in sides}

    def choices(self, views: Views) -> Choices:
        (actions, offsets), encoder = views.legal(), self._side("policy")
        arrays = getattr(encoder, "encode", encoder)(views)
        if not isinstance(arrays, tuple | list) or len(arrays) != 2:
            raise BigTwoError(f"the encoder {self.name} must return two arrays, seats and plays, not {quoted(arrays)}")
        seats = self._checked(arrays[0], "seats", len(views), "views")
        return Choices(seats, self._checked(arrays[1], "plays", len(actions), "legal plays"), actions, offsets)

    def critic_input(self, batch: Batch) -> np.ndarray:
        if "critic" not in self._sides:
            return super().critic_input(batch)
        given = self._side("critic").encode_for_critic(Batch.from_raw(batch.raw.copy()))
        return self._checked(given, "the critic's input", batch.size, "deals").astype(np.float32, copy=False)

    def state(self) -> dict[str, np.ndarray]:
        arrays = {}
        for side, encoder in self._sides.items():
            for name, value in _state_of(encoder).items():
                if isinstance(value, np.ndarray | np.generic | int | float) and np.asarray(value).dtype.kind in "biuf":
                    arrays[f"{side}.{name}"] = np.array(value)
                elif value is not None:
                    raise BigTwoError(
                        f"the state of the encoder {self.name} can hold arrays and numbers, not {quoted(value)}"
                    )
        return arrays

    def restore(self, state: Mapping[str, np.ndarray]) -> None:
        for key, array in state.items():
            side, _, name = key.partition(".")
            _state_of(self._sides.get(side))[name] = array.copy() if array.ndim else array.item()

    def frozen(self) -> Encoding:
        frozen = copy.copy(self)
        vars(frozen).update(_training=False, _sides={side: _copied(one, False) for side, one in self._sides.items()})
        return frozen

    def _side(self, side: str) -> Any:
        """Outside training, whatever a call does to the state is dropped."""
        encoder = self._sides[side]
        return _copied(encoder, training=False) if _state_of(encoder) and not self._training else encoder

    def _checked(self, given: Any, what: str, rows: int, things: str) -> np.ndarray:
        """A copy, since an encoder may use its arrays again. Whole numbers keep their type."""
        try:
            array = np.array(given, order="C")
        except (TypeError, ValueError):
            array = np.array(None)
        if array.ndim < 2 or len(array) != rows or array.dtype.kind not in "biuf":
            raise BigTwoError(
                f"the encoder {self.name} must give {what} as a row of numbers for each of {rows} {things}, "
                f"not {array.dtype} of shape {array.shape}"
            )
        with np.errstate(over="ignore"):
            array = array.astype(np.float32, copy=False) if array.dtype.kind == "f" else array
        if (size := self._sizes.setdefault(what, array.shape[-1])) != array.shape[-1]:
            raise BigTwoError(f"the encoder {self.name} changed the size of {what} from {size} to {array.shape[-1]}")
        if not np.isfinite(array).all():
            raise BigTwoError(f"the encoder {self.name} gave NaN or infinity in {what}")
        return array


def _state_of(encoder: object) -> dict[str, Any]:
    state = encoder.state if isinstance(encoder, Encoder) else None
    return state if isinstance(state, dict) else {}


def _copied(encoder: Any, training: bool) -> Any:
    copied = copy.copy(encoder)
    if isinstance(copied, Encoder):
        copied.state, copied.training = copy.deepcopy(encoder.state), training
    return copied


def _has_own_critic_input(encoder: Any) -> bool:
    method = getattr(encoder, "encode_for_critic", Encoder.encode_for_critic)
    return getattr(method, "__func__", method) not in (Encoder.encode_for_critic, FeaturesV2.encode_for_critic)


def encoding_by(
    encoder: EncoderLike | None, version: int = 1, critic_version: int = 1, training: bool = False
) -> Encoding:
    """The versions are those of our own features, for whatever the encoder does not make."""
    made = encoder() if isinstance(encoder, type) else encoder
    if isinstance(made, Encoder) and type(made) in (FeaturesV1, FeaturesV2):
        return Encoding(int(made.version), critic_version)
    return Encoding(version, critic_version) if made is None else _CheckedEncoding(made, critic_version, training)


def name_of(code: object) -> str:
    """Of a function, a class or an object, for messages."""
    code = code.func if isinstance(code, partial) else code
    return printable(getattr(code, "__name__", type(code).__name__))
