"""What an agent is, and how its answers are checked."""

from collections.abc import Callable
from typing import NamedTuple, Self, cast

import numpy as np

from bigtwo_agents.errors import AgentError, IllegalChoice, crash, illegal_choice, position_text
from bigtwo_env import Batch, BigTwoError, IllegalPlay, Play, View, Views
from bigtwo_env.errors import printable, quoted
from bigtwo_env.rules.refusals import check_action
from bigtwo_env.support.ragged import owners_of
from bigtwo_env.support.seeds import Purpose, stream_key


class Verdict(NamedTuple):
    """An agent's opinion of each legal play in one position. A score is NaN where it has none."""

    actions: np.ndarray
    probabilities: np.ndarray
    scores: np.ndarray


class _ClassName:
    """The name of an agent that has been given none."""

    def __get__(self, agent: object, kind: type) -> str:
        return "agent" if kind is Agent else kind.__name__


class Agent:
    """A player, and a context manager. A subclass defines `act`, which moves in many positions at once."""

    name: str = cast(str, _ClassName())  # Its name in results. The default is the name of its class.
    thread_safe: bool = False  # True if several threads may call `act` at once, and it uses only `views`.
    batch_size: int = 1024  # The most positions to ask about at once. A slow agent should lower it.
    _key = 0
    _calls = 0

    def __init__(self, seed: int = 0) -> None:
        self._key = stream_key(seed, Purpose.AGENTS)

    def act(self, views: Views) -> np.ndarray:
        """A legal action for each view: integers, shape (views,)."""
        raise NotImplementedError

    def choose(self, view: View) -> Play:
        """Its play in one position."""
        action = legal_choice(self, self._alone(view))
        return view.play_of(action)

    def probabilities(self, views: Views) -> np.ndarray:
        """A probability for each action in `views.legal()[0]`: shape (plays,). Those of one view sum to 1.

        An agent that has none of its own gives 1 to the play that it makes.
        """
        return self._chances(checked_views(views))

    def values(self, batch: Batch) -> np.ndarray:
        """Each seat's expected score in each deal: shape (size, players). Only trained policies have these."""
        raise BigTwoError(f"{self.name} has no values: that needs a trained policy with a critic")

    def weigh_plays(self, view: View) -> Verdict:
        """The same position gets the same luck, so asking again gives the same answer."""
        return self._weigh(Views.of([view], [stream_key(1, Purpose.MOVES)]))

    def close(self) -> None:
        """Releases whatever the agent holds, such as a process."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<Agent {printable(str(self.name))}>"

    def _weigh(self, view: Views) -> Verdict:
        actions = view.legal()[0]
        return Verdict(actions, self._chances(view), np.full(len(actions), np.nan))

    def _chances(self, views: Views) -> np.ndarray:
        (actions, offsets), chosen = views.legal(), ask(self, views) if len(views) else np.zeros(0)
        made = actions == chosen[owners := owners_of(offsets)]
        for row in np.setdiff1d(np.arange(len(views)), owners[made]).tolist():
            check_choice(self.name, views[row], int(chosen[row]))
        return made.astype(np.float64)

    def _alone(self, view: View) -> Views:
        views = Views.of([view], [stream_key(self._calls + 1, Purpose.MOVES)])
        self._calls += 1
        return views

    def _streams(self, views: Views) -> np.ndarray:
        """A random stream for each view, for kernels to `branch` or `draw` from."""
        return views.streams(self._key)


class SearchingAgent(Agent):
    """Weighs one position at a time, and gives scores beside its probabilities. Subclasses define `_weigh`."""

    def _chances(self, views: Views) -> np.ndarray:
        verdicts = (self._weigh(views.take([row])) for row in range(len(views)))
        return np.concatenate([[], *(verdict.probabilities for verdict in verdicts)])


AgentLike = Agent | Callable[[View], Play | str] | str


def checked_views(views: Views) -> Views:
    if not isinstance(views, Views):
        raise BigTwoError(f"give Views, such as batch.views(), not {quoted(views)}")
    return views


def ask(agent: Agent, views: Views) -> np.ndarray:
    """A number for each view. An agent that crashes, or answers in another form, is named."""
    try:
        actions = np.asarray(agent.act(views))
    except AgentError:
        raise
    except BigTwoError as error:
        kind = IllegalChoice if isinstance(error, IllegalPlay) else AgentError
        raise kind(f"{agent.name} failed: {error}") from error
    except (Exception, SystemExit) as error:
        asked = f"it was asked about {len(views)} positions, the first being: {position_text(views[0])}"
        raise AgentError(f"{agent.name} raised {crash(error)}\n{asked}") from error
    if actions.shape != (len(views),) or actions.dtype.kind not in "iu":
        found = f"{actions.dtype} of shape {actions.shape}"
        raise AgentError(f"{agent.name} must return a whole number for each of {len(views)} views, not {found}")
    return actions.astype(np.int64)


def legal_choice(agent: Agent, view: Views) -> int:
    """Its action in one view."""
    action = int(ask(agent, view)[0])
    if action not in view.legal()[0].tolist():
        check_choice(agent.name, view[0], action)
    return action


def check_choice(name: str, view: View, action: int) -> None:
    seen = view.raw
    try:
        check_action(seen.book, seen.positions[0], int(seen.held[0]), action)
    except IllegalPlay as error:
        raise illegal_choice(name, error, view) from None
