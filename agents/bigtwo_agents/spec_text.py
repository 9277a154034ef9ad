"""How the text of a spec is cut into its parts."""

import os
import re

_OPTIONS = re.compile(r":(?=\s*[\w-]+\s*=)")


def split_options(spec: str) -> tuple[str, str]:
    """A policy's path and its options, as in `runs/mine:temperature=1`. A path that exists is taken whole."""
    if os.path.exists(os.path.expanduser(spec)):  # noqa: PTH110, PTH111
        return spec, ""
    path, *options = _OPTIONS.split(spec, maxsplit=1)
    return path, "".join(options)
