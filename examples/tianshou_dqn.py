"""Trains Tianshou's DQN in the first seat of the PettingZoo environment, against three random seats.

The default run is a few hundred deals, and only shows the wiring. It beats them with --steps 300000.
"""

import logging

import torch
import tyro
from tianshou.algorithm import DQN
from tianshou.algorithm.modelfree.dqn import DiscreteQLearningPolicy
from tianshou.algorithm.multiagent.marl import MultiAgentOffPolicyAlgorithm
from tianshou.algorithm.optim import AdamOptimizerFactory
from tianshou.algorithm.random import MARLRandomDiscreteMaskedOffPolicyAlgorithm
from tianshou.data import Collector, CollectStats, VectorReplayBuffer
from tianshou.env import DummyVectorEnv, PettingZooEnv
from tianshou.trainer import OffPolicyTrainerParams
from tianshou.utils.net.common import Net

import bigtwo_env
from bigtwo_agents import MaskedAgent, evaluate


def make_env() -> PettingZooEnv:
    return PettingZooEnv(bigtwo_env.env(actions="cards"))


def main(steps: int = 30_000, deals: int = 500) -> None:
    """Trains for `steps` steps of all seats, and is then scored on `deals` deals."""
    torch.set_num_threads(1)
    torch.manual_seed(0)
    logging.getLogger("tianshou").setLevel(logging.ERROR)  # It remarks on every batch that returns come four a deal.
    env = make_env()
    net = Net(state_shape=env.observation_space["observation"].shape, action_shape=54, hidden_sizes=[128, 128])
    # Inside a multi-agent algorithm, a policy is never told that it is training, and explores by `eps_inference`.
    policy = DiscreteQLearningPolicy(model=net, action_space=env.action_space, eps_inference=0.5)
    # Tianshou would bootstrap from another seat's observation, so the returns run to the end of the deal.
    learner = DQN(policy=policy, optim=AdamOptimizerFactory(lr=3e-4), gamma=1.0, n_step_return_horizon=260)
    others = [MARLRandomDiscreteMaskedOffPolicyAlgorithm(env.action_space) for _ in env.agents[1:]]
    algorithm = MultiAgentOffPolicyAlgorithm(algorithms=[learner, *others], env=env)

    envs = DummyVectorEnv([make_env] * 8)
    collector = Collector[CollectStats](algorithm, envs, VectorReplayBuffer(40_000, 8), exploration_noise=True)
    stats = algorithm.run_training(
        OffPolicyTrainerParams(
            training_collector=collector,
            max_epochs=1,
            epoch_num_steps=steps,
            collection_step_num_env_steps=200,
            update_step_num_gradient_steps_per_sample=0.01,
            batch_size=256,
            multi_agent_return_reduction=lambda returns: returns[:, 0],
            show_progress=False,
            verbose=False,
        )
    )

    def best(observations, masks):
        return net(observations)[0].masked_fill(~torch.as_tensor(masks), -torch.inf).argmax(dim=1).numpy()

    result = evaluate(MaskedAgent(best, actions="cards"), against="random", deals=deals, seed=0)
    print(f"after {stats.train_step:,} steps, against random: {result.mean:+.2f} ± {result.ci95:.2f}")


if __name__ == "__main__":
    tyro.cli(main)
