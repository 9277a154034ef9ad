"""Magnetic mirror descent (Sokota and others, arXiv:2206.05825) as a custom learner.

Each update raises the advantage while staying near the policy that played, and is pulled towards a magnet: a slow
average of past policies. It takes PPO's rollouts, critic and advantages, and replaces the loss.

    bigtwo train --code examples/magnetic_mirror_descent.py --extra pull=0.05 --out runs/mmd
    bigtwo eval runs/mmd --against planner
"""

import copy

import torch

from bigtwo_train import PPO


class MagneticMirrorDescent(PPO):
    thread_safe = True  # Only `after_update` changes anything, and that runs on one thread.

    def __init__(self, config, network, critic):
        super().__init__(config, network, critic)
        self.pull = config.extra.get("pull", 0.05)
        self.stay = config.extra.get("stay", 0.1)
        self.magnet_rate = config.extra.get("magnet_rate", 0.01)
        # A module of the learner is kept in checkpoints. Without gradients, the optimiser leaves it alone.
        self.magnet = copy.deepcopy(network).requires_grad_(False)

    def loss(self, minibatch, progress):
        decisions = minibatch.decisions
        log_probs = self.log_probs(decisions)

        def divergence_from(other):
            return (log_probs.exp() * (log_probs - other)).sum() / max(len(decisions), 1)

        ratio = (log_probs - minibatch.old_log_probs)[minibatch.picked].exp()
        gain = (ratio * minibatch.advantages).sum() / max(len(decisions), 1)
        from_old = divergence_from(minibatch.old_log_probs)
        from_magnet = divergence_from(self.log_probs(decisions, self.magnet))
        values = self.critic(minibatch.critic_input)[:, : minibatch.returns.shape[1]]
        value_loss = torch.nn.functional.mse_loss(values, minibatch.returns)
        loss = -gain + self.stay * from_old + self.pull * from_magnet + value_loss
        return loss, {"kl_from_old": from_old, "kl_from_magnet": from_magnet, "value_loss": value_loss}

    def after_update(self, progress):
        for slow, fast in zip(self.magnet.parameters(), self.network.parameters(), strict=True):
            slow.lerp_(fast, self.magnet_rate)


method = MagneticMirrorDescent
