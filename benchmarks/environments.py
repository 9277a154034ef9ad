"""Times the environments against their yardsticks. The contenders take turns, and each figure is a median."""

import statistics
import time
from collections.abc import Callable
from functools import partial

import gymnasium
import numpy as np
import pettingzoo
import tyro

import bigtwo_env

Contender = Callable[[float], float]  # Runs for some seconds, and returns its rate.
clock = time.perf_counter


def aec_rate(env: pettingzoo.AECEnv, seconds: float) -> float:
    """Steps a second in the random-play loop of PettingZoo's manual, sampling and resets included."""
    steps, start = 0, clock()
    while clock() - start < seconds:
        env.reset()
        for agent in env.agent_iter():
            observation, _, terminated, truncated, _ = env.last()
            if terminated or truncated:
                env.step(None)
            else:
                env.step(env.action_space(agent).sample(observation["action_mask"]))
                steps += 1
    return steps / (clock() - start)


def vector_rate(envs: gymnasium.vector.VectorEnv, masks: Callable[[], np.ndarray], seconds: float) -> float:
    """Steps a second of random play. `step` and the masks are timed; choosing the actions is not."""
    rng = np.random.default_rng(0)
    steps, spent, start = 0, 0.0, clock()
    while clock() - start < seconds:
        before = clock()
        allowed = masks()
        spent += clock() - before
        actions = random_actions(allowed, rng)
        before = clock()
        envs.step(actions)
        spent += clock() - before
        steps += envs.num_envs
    return steps / spent


def random_actions(masks: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    rows, actions = np.divmod(np.flatnonzero(masks), masks.shape[1])
    counts = np.bincount(rows)
    return actions[counts.cumsum() - 1 - rng.integers(counts)]


def aec_contenders() -> dict[str, Contender]:
    envs = {"tic-tac-toe": pettingzoo.make("aec", "classic/tictactoe-v3")}
    envs |= {f"bigtwo, {actions}": bigtwo_env.env(actions=actions) for actions in ("plays", "cards")}
    for env in envs.values():
        env.reset(seed=0)
    return {name: partial(aec_rate, env) for name, env in envs.items()}


def vector_contenders(num_envs: int, opponents: str, actions: str) -> dict[str, Contender]:
    make = partial(gymnasium.make_vec, "bigtwo_agents:BigTwo-v0", num_envs, opponents=opponents, actions=actions)
    sync, native = make(vectorization_mode="sync"), make()
    sync.reset(seed=0)
    native.reset(seed=0)
    return {
        "SyncVectorEnv": partial(vector_rate, sync, lambda: np.stack(sync.call("action_masks"))),
        "bigtwo": partial(vector_rate, native, native.action_masks),
    }


def race(title: str, contenders: dict[str, Contender], rounds: int, seconds: float) -> None:
    """The first round warms up, and does not count."""
    rates = [[run(seconds) for run in contenders.values()] for _ in range(rounds + 1)][1:]
    columns = list(zip(*rates, strict=True))
    print(title)
    for name, column in zip(contenders, columns, strict=True):
        median, spread = statistics.median(column), f"({min(column):,.0f} to {max(column):,.0f})"
        print(f"  {name:<15}{median:10,.0f} steps/s {spread:<24}{median / statistics.median(columns[0]):6.2f}×")


def main(
    rounds: int = 5, seconds: float = 1.0, num_envs: int = 256, opponents: str = "smart", cpu: bool = False
) -> None:
    """Each contender runs `rounds` times for `seconds`. `cpu` counts CPU time, for a busy machine."""
    global clock
    clock = time.process_time if cpu else time.perf_counter
    race("AEC, random play", aec_contenders(), rounds, seconds)
    for actions in ("plays", "cards"):
        title = f"Vector, {num_envs} deals against {opponents}, {actions}"
        race(title, vector_contenders(num_envs, opponents, actions), rounds, seconds)


if __name__ == "__main__":
    tyro.cli(main)
