"""Tells the user something that is not an error."""

import sys
from contextlib import suppress

from bigtwo_env.errors import printable


def notice(text: str) -> None:
    with suppress(OSError, ValueError):  # The terminal may have gone.
        print(f"bigtwo: {printable(text, 2000)}", file=sys.stderr)
