"""From what the user gave to the settings of a run. Nothing changes them after this."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from bigtwo_agents.features.encoders import CUSTOM
from bigtwo_agents.language.model import is_model
from bigtwo_agents.neural.shipped import SHIPPED_PATHS
from bigtwo_agents.neural.stored import StoredPolicy, read_policy
from bigtwo_env import BigTwoError
from bigtwo_env.errors import quoted
from bigtwo_env.reading.sources import Replayer, entries_of
from bigtwo_env.rules import untrusted_rules
from bigtwo_env.support.validation import find_name
from bigtwo_train.settings.config import Config
from bigtwo_train.settings.files import from_format_1
from bigtwo_train.settings.mixes import RANDOM
from bigtwo_train.settings.recipes import recipe_for


class Resolved(NamedTuple):
    config: Config  # Every setting counts as given, so a changed copy differs in nothing else.
    recipe: str
    parent: StoredPolicy | None

    def changed(self, **changes: Any) -> "Resolved":
        return self._replace(config=self.config.changed(**changes))


def resolve(asked: Config) -> Resolved:
    if not isinstance(asked, Config):
        raise BigTwoError(f"training needs a Config, such as Config(minutes=1), not {quoted(asked)}")
    asked.check_trusted()
    given = asked.given() | _rules_of_records(asked)
    parent = read_parent(Config(**given))
    if parent and not find_name(asked.start_from, SHIPPED_PATHS):
        given = _task_of(parent, given) | given
    recipe = recipe_for(given, _decisions_behind(parent.training)) if parent else recipe_for(given)
    # Every setting is given, since a config knows no parent, and might fill the gaps from another recipe.
    usual = {name: field.default for name, field in Config.model_fields.items() if not field.default_factory}
    complete = Config(**usual | recipe.defaults | given | (_shape_of(parent) if parent else {}))
    return Resolved(Config(**dict(complete)), recipe.name, parent)


def read_parent(config: Config) -> StoredPolicy | None:
    if shipped := find_name(config.start_from, SHIPPED_PATHS):
        return read_policy(SHIPPED_PATHS[shipped](config.rules))
    return read_policy(Path(config.start_from)) if config.start_from else None


def check_requests(asked: Config, agents: Mapping[str, object]) -> None:
    """`agents` are the user's own, by the names that the settings may use."""
    models = {spec for spec in asked.measured_against() if is_model(agents.get(spec, spec))}
    needed = {"final_deals", *["eval_deals"] * bool(asked.evaluations), *["steps"] * bool(models & {*asked.opponents})}
    if models and (missing := needed - set(asked.given())):
        raise BigTwoError(f"a model's requests may cost money, so give these settings: {', '.join(sorted(missing))}")


def _rules_of_records(asked: Config) -> dict[str, Any]:
    if "rules" not in asked.given():
        for _, reading in Replayer().good(entries_of(asked.records)):  # The learner answers for any bad deals.
            return {"rules": reading.game.rules}
    return {}


def _task_of(parent: StoredPolicy, given: Mapping[str, Any]) -> dict[str, Any]:
    """What the parent was trained for. Rules that are given replace its mix too."""
    settings = from_format_1(parent.training.get("config", {}))
    task = {name: settings[name] for name in ("objective", "critic_sight", "free_leads") if name in settings}
    if given.keys() & {"rules", "mix"} or not settings.get("mix"):
        return task | {"rules": parent.rules}
    mix = [entry if entry == RANDOM else untrusted_rules(entry) for entry in settings["mix"]]
    return task | {"rules": parent.rules, "mix": mix, "mix_weights": settings["mix_weights"]}


def _decisions_behind(training: Mapping[str, Any] | None) -> int:
    return training.get("steps", 0) + _decisions_behind(training.get("parent")) if training else 0


def _shape_of(parent: StoredPolicy) -> dict[str, Any]:
    network = parent.network if isinstance(parent.network, dict) else {}
    features = {} if parent.features == CUSTOM else {"features": parent.features}
    if not parent.critic or "width" not in parent.critic:
        return network | features
    return network | features | {"critic_width": parent.critic["width"], "critic_features": parent.critic_features}
