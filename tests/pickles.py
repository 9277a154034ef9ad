"""The objects that earlier releases pickled on Linux."""

import pickle
from pathlib import Path


class _OnAnySystem(pickle.Unpickler):
    def find_class(self, module, name):
        """Python cannot make a `PosixPath` on Windows."""
        return Path if name == "PosixPath" else super().find_class(module, name)


def unpickled(name):
    with (Path(__file__).parent / "stored" / name).open("rb") as file:
        return _OnAnySystem(file).load()
