"""What a run tells its user to type."""

import os
import shlex
import subprocess
from pathlib import Path

from bigtwo_agents.neural.stored import StoredPolicy
from bigtwo_agents.spec_text import runs_code
from bigtwo_env.rules import untrusted_rules
from bigtwo_train.settings.config import Config
from bigtwo_train.settings.files import as_list
from bigtwo_train.runs.run import CONFIG_FILE

_NOT_INHERITED = ("start_from", "extended_at", "custom_network", "custom_encoder", "records")


def command_line(*words: object) -> str:
    return (subprocess.list2cmdline if os.name == "nt" else shlex.join)(list(map(str, words)))


def resume_hint(path: Path, config: Config) -> str:
    words = ["bigtwo", "train", "--resume", path]
    for name in ("opponents", "against"):
        if any(map(runs_code, specs := getattr(config, name))):
            words += [f"--{name}", *specs]
    custom = config.custom_network or config.custom_encoder or "custom" in (config.objective, config.learner)
    return (
        f"Saved. To continue, run: {command_line(*words)}"
        + " --code FILE, where FILE defines its custom parts" * custom
    )


def parent_hint(config: Config, parent: StoredPolicy) -> str | None:
    """Names each setting in which a new run differs from the policy that it starts from."""
    theirs = parent.training.get("config", {}) | {"rules": Config(rules=parent.rules).fixed_settings()["rules"]}
    if parent.training.get("custom_objective"):
        theirs["objective"] = "custom"
    ours = config.shareable_settings() | {"rules": config.fixed_settings()["rules"]}
    names = [name for name in config.fixed_settings() if name not in _NOT_INHERITED]
    changed = {name: theirs[name] for name in names if theirs.get(name, ours[name]) != ours[name]}
    if not changed:
        return None
    listed = ", ".join(f"{name} {_text(name, ours[name])} (was {_text(name, old)})" for name, old in changed.items())
    flags = [word for name, value in changed.items() for word in _flag(name, value, config.start_from)]
    return f"this run differs from its parent in {listed}. To keep the parent's, add: {command_line(*flags)}"


def _words(value: object) -> list[str]:
    if isinstance(value, dict):
        return [f"{name}={part}" for name, part in value.items()]
    return list(map(str, as_list(value)))


def _text(name: str, value: object) -> str:
    if name in ("rules", "mix"):
        value = [untrusted_rules(entry) if isinstance(entry, dict) else entry for entry in as_list(value)]
    return " ".join(_words(value)) or "none"


def _flag(name: str, value: object, parent: str) -> list[str]:
    if value == "custom":
        return ["--code", "FILE"]
    if name == "rules" and isinstance(value, dict):
        stored = Path(parent, CONFIG_FILE)
        return ["--rules", str(stored) if stored.is_file() else "FILE"]
    if name == "mix":  # Only a file can give house rules to a flag.
        return ["--mix", *("FILE" if isinstance(entry, dict) else entry for entry in as_list(value))]
    return [f"--{name.replace('_', '-')}", *_words(value)]
