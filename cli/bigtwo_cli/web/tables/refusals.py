"""A request that cannot be met."""

from collections.abc import Iterator
from contextlib import contextmanager

from bigtwo_env import BigTwoError


class Refused(BigTwoError):
    """`cause` names the reason, for the page to tell in its own language, with any `details`."""

    def __init__(self, message: str, status: int = 400, cause: str = "", **details: object) -> None:
        super().__init__(message)
        self.status, self._for_page = status, {"cause": cause, **details}

    def reply(self) -> dict[str, object]:
        return {"error": str(self), **self._for_page}


class Stopping(Refused):
    def __init__(self) -> None:
        super().__init__("the server is stopping: start it again, and reload the page", 503, "offline")


@contextmanager
def refused_as(cause: str) -> Iterator[None]:
    try:
        yield
    except BigTwoError as error:
        raise Refused(str(error), cause=cause) from None
