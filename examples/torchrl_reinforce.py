"""Trains one policy for all four seats of the PettingZoo environment with TorchRL, by REINFORCE."""

import torch
import tyro
from tensordict.nn import TensorDictModule
from torchrl.envs import ExplorationType, PettingZooWrapper, set_exploration_type
from torchrl.modules import MLP, MaskedCategorical, ProbabilisticActor

import bigtwo_env
from bigtwo_agents import MaskedAgent, evaluate

GROUP = "player"


def main(episodes: int = 200, deals: int = 500) -> None:
    """Learns from `episodes` deals of self-play, and is then scored on `deals` others."""
    torch.set_num_threads(1)
    torch.manual_seed(0)
    aec = bigtwo_env.env(actions="cards")
    env = PettingZooWrapper(
        aec, group_map={GROUP: aec.possible_agents}, use_mask=True, categorical_actions=True, seed=0
    )
    net = MLP(aec.observation_space("player_0")["observation"].shape[0], 54, num_cells=[128])
    scorer = TensorDictModule(lambda seen: net(seen.float()), (GROUP, "observation", "observation"), (GROUP, "logits"))
    actor = ProbabilisticActor(
        scorer,
        in_keys={"logits": (GROUP, "logits"), "mask": (GROUP, "action_mask")},
        out_keys=[env.action_key],
        distribution_class=MaskedCategorical,
    )
    optimizer = torch.optim.Adam(net.parameters(), 1e-3)

    for _ in range(episodes):
        with torch.no_grad(), set_exploration_type(ExplorationType.RANDOM):
            deal = env.rollout(1000, actor)
        scores = deal["next", GROUP, "reward"].sum(dim=0).squeeze(-1)
        log_probs = actor.get_dist(deal).log_prob(deal[env.action_key])
        loss = -(log_probs * scores)[deal[GROUP, "mask"]].mean()  # That mask marks the seat to move.
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()

    def best(observations, masks):
        logits = net(torch.as_tensor(observations).float())
        return logits.masked_fill(~torch.as_tensor(masks), -torch.inf).argmax(dim=1).numpy()

    result = evaluate(MaskedAgent(best, actions="cards"), against="random", deals=deals, seed=0)
    print(f"after {episodes:,} deals, against random: {result.mean:+.2f} ± {result.ci95:.2f}")


if __name__ == "__main__":
    tyro.cli(main)
