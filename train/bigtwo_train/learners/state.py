"""A learner's own `state` as arrays and JSON, so that a checkpoint never needs to be unpickled."""

from collections import deque
from typing import Any

import numpy as np
import torch
from torch import Tensor

from bigtwo_agents.neural.files import Arrays
from bigtwo_train.networks import Decisions

_LISTS = {"list": list, "tuple": tuple}


def pack(value: Any, arrays: Arrays) -> Any:
    """An outline for JSON. The arrays and tensors that it points to are added to `arrays`."""
    if isinstance(value, np.ndarray | np.generic | Tensor):
        array = value.detach().cpu().numpy() if isinstance(value, Tensor) else np.asarray(value)
        if array.dtype.kind in "biuf":
            arrays[name := str(len(arrays))] = array
            return {"tensor" if isinstance(value, Tensor) else "array" if array is value else "scalar": name}
    elif value is None or isinstance(value, bool | int | float | str):
        return value
    elif isinstance(value, Decisions):
        return {"decisions": pack(vars(value), arrays)}
    elif type(value) is dict:
        return {"dict": pack(list(value.items()), arrays)}
    elif type(value) is deque:
        return {"deque": pack((list(value), value.maxlen), arrays)}
    elif type(value) in _LISTS.values():
        return {type(value).__name__: [pack(part, arrays) for part in value]}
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
        case "tensor":
            return torch.tensor(arrays[inner], device=device)
        case "decisions":
            return Decisions(**unpack(inner, arrays, device))
        case "dict":
            return dict(unpack(inner, arrays, device))
        case "deque":
            return deque(*unpack(inner, arrays, device))
        case _:
            return _LISTS[kind](unpack(part, arrays, device) for part in inner)
