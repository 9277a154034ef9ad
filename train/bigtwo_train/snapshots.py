"""All that a trainer holds, as the arrays and facts of a checkpoint, and back."""

from dataclasses import asdict, replace
from typing import Any

import torch

from bigtwo_agents.neural.files import Arrays, under, within
from bigtwo_agents.neural.policy import check_encoder_version
from bigtwo_agents.neural.stored import StoredPolicy
from bigtwo_agents.neural.torch_networks import set_weights, weights_of
from bigtwo_train.learners.ppo import PPO
from bigtwo_train.learners.state import packed_state, unpack
from bigtwo_train.runs.checkpoints import State
from bigtwo_train.trainer import Counters, Trainer


def snapshot(trainer: Trainer, policy: StoredPolicy) -> State:
    """Of the whole run. Every rank must ask at once."""
    arrays = under("modules", weights_of(trainer.modules) | under("league", trainer.league.state()))
    for part in ("encoder", "probe"):
        arrays |= under(f"policy.{part}", within(part, policy.weights))
    facts: dict[str, Any] = {"generators": {}, "learner_states": []}
    for own, generators, outline in trainer.ranks.gather(_of_this_rank(trainer)):
        arrays |= own
        facts["generators"] |= generators
        facts["learner_states"].append(outline)
    return arrays, facts | {
        "counters": asdict(trainer.counters),
        "optimiser_steps": trainer.optimiser.count,
        "ranks": trainer.ranks.size,
        "parent": trainer.parent,
        "settings": trainer.config.fixed_settings(),
        "own_parts": list(trainer.code.parts(trainer.config)),
        "extensions": trainer.extensions,
        "paid_scores": trainer.paid_scores,
        "filters_extra_losses": isinstance(trainer.learner, PPO) and trainer.learner.filters_extra_losses,
        "policy": policy.facts(),
    }


def _of_this_rank(trainer: Trainer) -> tuple[Arrays, dict[str, Any], Any]:
    outline, state = packed_state(trainer.learner)
    own = under("state", state) | under("encoder", trainer.encoding.state()) | {"torch": torch.get_rng_state().numpy()}
    arrays = under(f"rank{trainer.ranks.rank}", own)
    for name, shard in trainer.shards.items():
        arrays |= under(name, shard.state())
    return arrays, {name: shard.rng.bit_generator.state for name, shard in trainer.shards.items()}, outline


def restore(trainer: Trainer, arrays: Arrays, facts: dict[str, Any]) -> None:
    if trainer.encoding.is_custom:
        check_encoder_version(facts["policy"]["encoder_version"], "the run", trainer.encoding)
    modules = within("modules", arrays)
    set_weights(trainer.modules, {name: array for name, array in modules.items() if not name.startswith("league.")})
    trainer.counters, trainer.parent = Counters(**facts["counters"]), facts.get("parent")
    trainer.optimiser.count, trainer.paid_scores = facts["optimiser_steps"], facts["paid_scores"]
    if isinstance(trainer.learner, PPO):
        trainer.learner.filters_extra_losses |= facts["filters_extra_losses"]
    if trainer.extensions > facts["extensions"]:
        trainer.counters.evaluations = 1  # The extension has measurements of its own.
    stored = trainer.policies.stored(trainer.training())
    trainer.policies.playing(
        replace(stored, weights=stored.weights | within("policy", arrays)), "the run"
    ).check_unchanged()
    trainer.league.restore(within("league", modules), trainer.past_self)
    _restore_this_rank(trainer, arrays, facts)


def _restore_this_rank(trainer: Trainer, arrays: Arrays, facts: dict[str, Any]) -> None:
    for name, shard in trainer.shards.items():
        for place in range(len(trainer.league.members)):
            shard.seating.welcome(trainer.league, place)
        shard.restore(within(name, arrays))
        shard.rng.bit_generator.state = facts["generators"][name]
    if own := within(f"rank{trainer.ranks.rank}", arrays):
        trainer.learner.state = unpack(
            facts["learner_states"][trainer.ranks.rank], within("state", own), trainer.device
        )
        trainer.encoding.restore(within("encoder", own))
        torch.set_rng_state(torch.tensor(own["torch"]))
