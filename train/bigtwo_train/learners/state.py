"""A learner's own `state` as arrays and JSON, so that a checkpoint never needs to be unpickled."""

from collections import deque
from typing import Any

import numpy as np
import torch
from torch import Tensor

from bigtwo_agents.neural.files import Arrays
from bigtwo_agents.neural.torch_networks import as_array
from bigtwo_train.learners.learner import Learner
from bigtwo_train.networks import Decisions

_LISTS = {"list": list, "tuple": tuple}


def _pack(value: Any, arrays: Arrays) -> Any:
    """An outline for JSON. The arrays and tensors that it points to are added to `arrays`."""
    if isinstance(value, np.ndarray | np.generic | Tensor):
        array = as_array(value) if isinstance(value, Tensor) else np.asarray(value)
        if array.dtype.kind in "biuf":
            arrays[name := str(len(arrays))] = array
            if isinstance(value, Tensor):
                return {"typed_tensor": [name, str(value.dtype).removeprefix("torch."), value.is_cpu]}
            return {"array" if array is value else "scalar": name}
    elif value is None or isinstance(value, bool | int | float | str):
        return value
    elif isinstance(value, Decisions):
        return {"decisions": _pack(vars(value), arrays)}
    elif type(value) is dict:
        return {"dict": _pack(list(value.items()), arrays)}
    elif type(value) is deque:
        return {"deque": _pack((list(value), value.maxlen), arrays)}
    elif type(value) in _LISTS.values():
        return {type(value).__name__: [_pack(part, arrays) for part in value]}
    raise TypeError(type(value).__name__)


def unpack(outline: Any, arrays: Arrays, device: torch.device) -> Any:
    if not isinstance(outline, dict):
        return outline
    ((kind, inner),) = outline.items()
    match kind:
        case "array":
            return arrays[inner].copy()
        case "scalar":
            return arrays[inner][()]
        case "typed_tensor":
            name, dtype, on_cpu = inner
            return torch.tensor(arrays[name], dtype=getattr(torch, dtype), device="cpu" if on_cpu else device)
        case "tensor":  # Up to format 2.
            return torch.tensor(arrays[inner], device=device)
        case "decisions":
            parts = unpack(inner, arrays, device)
            return Decisions(**parts | {name: part.to(device) for name, part in parts.items() if torch.is_tensor(part)})
        case "dict":
            return dict(unpack(inner, arrays, device))
        case "deque":
            return deque(*unpack(inner, arrays, device))
        case _:
            return _LISTS[kind](unpack(part, arrays, device) for part in inner)


def packed_state(learner: Learner) -> tuple[Any, Arrays]:
    arrays: Arrays = {}
    try:
        return _pack(learner.state, arrays), arrays
    except TypeError as error:
        holds = "numbers, text, arrays, tensors and Decisions, in lists, tuples, deques and dicts"
        raise learner.fault(f"has a {error} in its state, which can hold only {holds}") from None
