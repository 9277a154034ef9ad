"""The flags that the commands which measure agents share."""

from dataclasses import dataclass

from bigtwo_agents.arena.contest import STARTUP_TIMEOUT
from bigtwo_agents.external.programs import TIMEOUT
from bigtwo_cli.flags.numbers import OptionalWhole


@dataclass(kw_only=True)
class MatchFlags:
    rules: str = "standard"
    """A preset or a TOML file."""
    seed: OptionalWhole = None
    """The seed of the deals, and of the agents' random choices. The default is 0, or a secret if sealed."""
    json: bool = False
    """Print JSON instead of the text."""
    workers: OptionalWhole = None
    """Threads, each with its own processes for outside agents. The default is one for each core."""
    timeout: float = TIMEOUT
    """The seconds that a cmd: bot may take for a move. If sealed, this limits Python entrants too."""


@dataclass(kw_only=True)
class ContestFlags(MatchFlags):
    deals: OptionalWhole = None
    """The number of deals in each match. The default is 1000, but a language model needs it given."""
    review: bool = False
    """Also give the points that the agent loses per choice, as `bigtwo review` judges them."""
    fresh: bool = False
    """Play a new deal in every game, so that --deals counts the games. Also gives luck-adjusted scores."""
    sealed: bool = False
    """For entrants that you do not know: fresh deals, a secret seed, separate processes, and forfeits for faults."""
    startup_timeout: float = STARTUP_TIMEOUT
    """In a sealed contest, the seconds that an entrant may take to start."""

    def terms(self) -> dict:
        """The arguments of a `Contest`."""
        names = ("rules", "deals", "seed", "fresh", "sealed", "timeout", "startup_timeout", "review")
        return {name: getattr(self, name) for name in names}
