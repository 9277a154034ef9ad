"""Trains sb3-contrib's MaskablePPO against `greedy`, and prints its learning curve.

MaskablePPO also takes `gymnasium.make("bigtwo_agents:BigTwo-v0", actions="cards")` as it is. The adapter below is
for speed alone: it lets all deals step in one call.
"""

import time

import gymnasium
import torch
import tyro
from sb3_contrib import MaskablePPO
from stable_baselines3.common.vec_env import VecEnv, VecNormalize

from bigtwo_agents import MaskedAgent, evaluate


class Adapter(VecEnv):
    """Our vector environment as an SB3 one. The step that resets a row allows one action, so it teaches nothing."""

    def __init__(self, envs):
        self.envs = envs
        super().__init__(envs.num_envs, envs.single_observation_space, envs.single_action_space)

    def reset(self):
        seed = self._seeds[0]
        self._reset_seeds()
        return self.envs.reset(seed=seed)[0]

    def step_async(self, actions):
        self.actions = actions

    def step_wait(self):
        observations, rewards, ended, _, _ = self.envs.step(self.actions)
        return observations, rewards, ended, [{} for _ in ended]

    def env_method(self, method_name, *args, indices=None, **kwargs):
        return list(getattr(self.envs, method_name)(*args, **kwargs))

    def get_attr(self, attr_name, indices=None):
        return [getattr(self.envs, attr_name)] * self.num_envs

    def set_attr(self, attr_name, value, indices=None):
        setattr(self.envs, attr_name, value)

    def env_is_wrapped(self, wrapper_class, indices=None):
        return [False] * self.num_envs

    def close(self):
        self.envs.close()


def new_model(num_envs: int = 256, seed: int = 0):
    """The model, and an agent that makes its likeliest plays."""
    envs = gymnasium.make_vec("bigtwo_agents:BigTwo-v0", num_envs=num_envs, opponents="greedy", actions="cards")
    model = MaskablePPO(
        "MlpPolicy",
        VecNormalize(Adapter(envs), norm_obs=False, gamma=1.0),
        n_steps=32,
        batch_size=2 * num_envs,
        n_epochs=2,
        learning_rate=1e-3,
        gamma=1.0,
        gae_lambda=0.9,
        ent_coef=0.01,
        policy_kwargs={"net_arch": [128, 128], "activation_fn": torch.nn.ReLU},
        seed=seed,
        device="cpu",
    )

    def choose(observations, masks):
        return model.predict(observations, action_masks=masks, deterministic=True)[0]

    return model, MaskedAgent(choose, "cards")


def main(steps: int = 1_500_000, reports: int = 6, deals: int = 2000, num_envs: int = 256, seed: int = 0) -> None:
    """Trains for about `steps` steps, and is scored `reports` times, each on `deals` new deals."""
    torch.set_num_threads(1)
    model, agent = new_model(num_envs, seed)
    print("    steps  CPU min  wall min  score against greedy  wins")
    for report in range(reports + 1):
        if (due := steps * report // reports - model.num_timesteps) > 0:
            model.learn(due, reset_num_timesteps=False)
        result = evaluate(agent, against="greedy", deals=deals, seed=report)
        cpu, wall = time.process_time() / 60, (time.monotonic() - STARTED) / 60
        score = f"{result.mean:+.2f} ± {result.ci95:.2f}"
        print(f"{model.num_timesteps:9,} {cpu:8.1f} {wall:9.1f} {score:>21} {result.win_rate:5.0%}", flush=True)


STARTED = time.monotonic()

if __name__ == "__main__":
    tyro.cli(main)
