"""A request that cannot be met."""

from bigtwo_env import BigTwoError


class Refused(BigTwoError):
    """`cause` names the reason, for the page to tell in its own language."""

    def __init__(self, message: str, status: int = 400, cause: str = "") -> None:
        super().__init__(message)
        self.status, self.cause = status, cause


class Stopping(Refused):
    def __init__(self) -> None:
        super().__init__("the server is stopping: start it again, and reload the page", 503, "offline")
