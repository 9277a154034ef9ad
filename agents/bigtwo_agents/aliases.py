"""`ppo` and `champion`, which name the best agents of each release, and the frozen names that they stand for."""

from bigtwo_env import __version__
from bigtwo_env.support.validation import find_name

NEWEST = {"ppo": "ppo-v2", "champion": "champion-v2"}
_NEWEST_OF = {
    "0.1.0": {"ppo": "ppo-v1", "champion": "champion-v1"},
    "0.2.0": {"ppo": "ppo-v2", "champion": "champion-v2"},
}


def frozen_spec(spec: str, release: str = __version__) -> str:
    """With an alias replaced by what it stood for in that release."""
    newest, (head, colon, options) = _NEWEST_OF.get(release, NEWEST), spec.strip().partition(":")
    return newest[name] + colon + options if (name := find_name(head, newest)) else spec.strip()


def stored_spec(spec: str, release: str) -> str:
    """What a release stored, in words that mean the same today."""
    return frozen_spec(spec, release) if release in _NEWEST_OF else spec


def answers_to(name: str | None, asked: str) -> bool:
    """Records name the frozen agent, and users may ask for it by the alias that they gave."""
    return name in (asked, frozen_spec(asked))
