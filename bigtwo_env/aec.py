"""The PettingZoo environment."""

import copy
import difflib
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, ClassVar

import numpy as np
import pettingzoo
from gymnasium.spaces import Box, Dict, Discrete

from bigtwo_env.actions import PICKING, REFUSED, encoding, forfeits, warn_of_forfeit
from bigtwo_env.deals.listing import FIRST_ROW
from bigtwo_env.display.render import RENDER_METADATA, read_render_mode, render
from bigtwo_env.engine.observation import STATE_SIZE
from bigtwo_env.errors import BigTwoError, IllegalPlay, quoted
from bigtwo_env.game import Game
from bigtwo_env.match import Match
from bigtwo_env.rules import Rules, RulesLike
from bigtwo_env.rules.playbook import playbook
from bigtwo_env.support.threads import Guarded
from bigtwo_env.support.validation import whole_number

_NO_PICKS = np.zeros(1, np.int64)
_NewMatch = Callable[[int | None], Match]  # From a seed.
_OPTIONS = ("hands", "shown", "leader", "seat", "reset_mask")  # The last two are those of Gymnasium environments.


def env(
    rules: RulesLike = "standard",
    actions: str = "plays",
    illegal: str = "raise",
    render_mode: str | None = None,
    *,
    deals: int | None = None,
    target: int | None = None,
    winner_leads: bool = False,
    tally: str = "scores",
) -> "BigTwoAEC":
    """Big Two for PettingZoo. It needs no wrapper. With `deals` or `target`, an episode is a `Match`."""
    rules = Rules.load(rules)
    new_match = partial(Match, rules, deals=deals, target=target, winner_leads=winner_leads, tally=tally)
    has_end = deals is not None or target is not None
    if not has_end and (winner_leads or tally != "scores"):
        raise BigTwoError("winner_leads and tally are for a match, which needs an end: give deals or target too")
    return BigTwoAEC(rules, actions, illegal, render_mode, new_match if has_end else None)


class BigTwoAEC(Guarded, pettingzoo.AECEnv):
    """An episode is one deal, or a `match`. `game` is the deal in play. docs/environment.md is the manual."""

    metadata: ClassVar[dict[str, Any]] = {"name": "bigtwo_v0", **RENDER_METADATA, "is_parallelizable": False}
    # Older pickles lack these.
    match: Match | None = None
    _new_match: _NewMatch | None = None
    _warned = False
    _listed_for: tuple[object, ...] | None = None

    def __init__(
        self, rules: RulesLike, actions: str, illegal: str, render_mode: str | None, new_match: _NewMatch | None = None
    ) -> None:
        Guarded.__init__(self)
        pettingzoo.AECEnv.__init__(self)
        self.rules, self._new_match = Rules.load(rules), new_match
        self.render_mode = read_render_mode(render_mode)
        self._encoding = encoding(actions, playbook(self.rules))
        self._forfeits = forfeits(illegal)
        self.possible_agents = [f"player_{seat}" for seat in range(self.rules.players)]
        self.observation_spaces = {agent: self._observation_space() for agent in self.possible_agents}
        self.action_spaces = {agent: self._encoding.action_space() for agent in self.possible_agents}
        self.state_space = self._encoding.observation_space(STATE_SIZE)
        self._seeds = np.random.default_rng()
        self._begin(Game(self.rules), None)

    def __copy__(self) -> "BigTwoAEC":
        """A copy that shared its deal would be of no use."""
        return copy.deepcopy(self)

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if self.match:  # Each attribute was copied apart from the others.
            self.match.game = self.game

    def observation_space(self, agent: str) -> Dict:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Discrete:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: Mapping[str, Any] | None = None) -> None:
        """Deals `Game(rules, seed)`, with `hands`, `shown` and `leader` from `options`. The seed fixes later deals."""
        options = read_options(options)
        with self.lock:
            seeds = copy.deepcopy(self._seeds) if seed is None else np.random.default_rng(whole_number(seed, "seed"))
            seed = int(seeds.integers(1 << 63)) if seed is None else seed
            self._begin(Game(self.rules, seed, **{key: options.get(key) for key in ("hands", "shown", "leader")}), seed)
            self._seeds = seeds
            self._show()

    def observe(self, agent: str) -> dict[str, np.ndarray]:
        seat = self._seat_of(agent)
        mask = np.zeros(self._encoding.n_actions, np.int8)
        picked = _NO_PICKS
        with self.lock:
            if seat == self._mover and not self._over:
                mask[self._options.actions] = 1
                picked = self._picked
            seen = self.game.raw.observe(FIRST_ROW, np.array([seat]))
            standings = {"totals": np.roll(np.array(self.match.totals, np.float32), -seat)} if self.match else {}
            return {"observation": self._encoding.with_picks(seen, picked)[0], "action_mask": mask, **standings}

    def state(self) -> np.ndarray:
        """What the seat to move (or that moved last) knows, then the other hands, then any picks."""
        with self.lock:
            return self._encoding.with_picks(self.game.raw.state(np.array([self._mover])), self._picked)[0]

    def step(self, action: Any) -> None:
        with self.lock, self.game.lock:
            if self._over:
                self._retire(action)
            else:
                self._take(action)
                self._show()

    def render(self) -> str | np.ndarray | None:
        with self.lock:
            return render(self.render_mode, self.game.raw, int(self._picked[0]), self._forfeited)

    def close(self) -> None:
        """There is nothing to release."""

    def _observation_space(self) -> Dict:
        mask = Box(0, 1, (self._encoding.n_actions,), np.int8)
        spaces: dict[str, Any] = {"observation": self._encoding.observation_space(), "action_mask": mask}
        if self._new_match:
            spaces["totals"] = Box(-np.inf, np.inf, (self.rules.players,), np.float32)
        return Dict(**spaces)

    def _seat_of(self, agent: str) -> int:
        try:
            return self.possible_agents.index(agent)
        except ValueError:
            raise BigTwoError(f"{quoted(agent)} is not one of {', '.join(self.possible_agents)}") from None

    def _begin(self, game: Game, seed: int | None) -> None:
        if self._new_match:
            self.match = self._new_match(seed)
            self.match.game = game
        self.game = game
        self.agents = list(self.possible_agents)
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self.infos: dict[str, dict[str, Any]] = {agent: {} for agent in self.agents}
        self._skip_agent_selection = None
        self._over = self._forfeited = False
        self._pass_turn()

    def _pass_turn(self) -> None:
        self._picked = _NO_PICKS.copy()
        if (turn := self.game.turn) is None:
            self._end(self.game.scores or ())
            return
        self._mover, self.agent_selection = turn, self.possible_agents[turn]
        self._plays = self.game.raw.legal(FIRST_ROW)[0]
        self._listed_for = self._deal_now()
        self._list_options()

    def _deal_now(self) -> tuple[object, ...]:
        return self.game._book, self.game._positions.tobytes(), self.game._hands.tobytes()

    def _list_options(self) -> None:
        rows, held = np.zeros(len(self._plays), np.int64), self.game._hands[:, self._mover]
        self._options = self._encoding.options(rows, self._plays, held, self._picked)

    def _take(self, action: Any) -> None:
        if self._listed_for not in (None, self._deal_now()):
            raise BigTwoError("env.game has changed outside step(): call reset(), and play only on env.game.copy()")
        play = self._outcome(action)
        if play == REFUSED:
            self._check_forfeit(action)
        if self.match:  # Otherwise no reward comes before the end.
            self._cumulative_rewards[self.agent_selection], self.infos[self.agent_selection] = 0.0, {}
            self._clear_rewards()
        if play == REFUSED:
            self._forfeit()
        elif play == PICKING:
            self._picked |= 1 << int(action)
            self._list_options()
        else:
            self.game.raw.play(FIRST_ROW, np.array([play]))
            self._pass_turn()

    def _outcome(self, action: Any) -> int:
        try:
            place = self._options.actions.tolist().index(self._encoding.read(action))
        except ValueError:
            return REFUSED
        return int(self._options.plays[place])

    def _check_forfeit(self, action: Any) -> None:
        if not self._forfeits:
            raise IllegalPlay(self._encoding.refusal(action, self.game, int(self._picked[0]), self._options.actions))
        if not self._warned:
            warn_of_forfeit()
            self._warned = True

    def _forfeit(self) -> None:
        self._picked, self._forfeited = _NO_PICKS.copy(), True
        self.infos[self.agent_selection] = {"forfeit": True}
        if self.match:
            self.match.forfeit()
        self._end(self.game.raw.forfeit_scores()[0].tolist())

    def _end(self, scores: Sequence[int]) -> None:
        match = self.match
        if match and match.tally == "penalties":
            scores = [-penalty for penalty in match.points(scores)]
        self.rewards = dict(zip(self.agents, map(float, scores), strict=True))
        self._accumulate_rewards()
        if match and not match.over:
            match.next_deal()
            self.game, self._forfeited = match.game, False
            self._pass_turn()
        else:
            self.terminations, self._over = dict.fromkeys(self.agents, True), True

    def _retire(self, action: Any) -> None:
        if not self.agents:
            raise IllegalPlay("the deal is over and every agent has left: call reset()")
        if action is not None:
            raise IllegalPlay(f"the deal is over, so the only action is None, not {quoted(action)}")
        self._was_dead_step(None)

    def _show(self) -> None:
        if self.render_mode == "human":
            self.render()


def read_options(options: Mapping[str, Any] | None) -> Mapping[str, Any]:
    """The options of a reset. Keys that are unlike ours must be let through: PettingZoo's own test sends one."""
    if options is not None and not isinstance(options, Mapping):
        raise BigTwoError(f"options must be a mapping such as {{'hands': [...]}}, not {quoted(options)}")
    for key in map(str, options or {}):
        if key not in _OPTIONS and (close := difflib.get_close_matches(key.lower(), _OPTIONS, cutoff=0.8)):
            raise BigTwoError(f"unknown option {quoted(key)}; did you mean {close[0]!r}?")
    return options or {}


pettingzoo.register("aec", "bigtwo/bigtwo-v0", entry_point="bigtwo_env:env")
