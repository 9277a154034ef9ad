"""What a run tells its user to type."""

import os
import shlex
import subprocess
from pathlib import Path

from bigtwo_agents.neural.stored import StoredPolicy
from bigtwo_agents.spec_text import runs_code
from bigtwo_env.rules import untrusted_rules
from bigtwo_train.runs.provenance import CONFIG_FILE
from bigtwo_train.settings.config import AGENT_LISTS, Config
from bigtwo_train.settings.spelling import as_list

_TASK = ("rules", "mix", "free_leads", "objective", "critic_sight", "opponents")


def command_line(*words: object) -> str:
    return (subprocess.list2cmdline if os.name == "nt" else shlex.join)(list(map(str, words)))


def resume_hint(path: Path, config: Config, has_own_parts: bool) -> str:
    words = ["bigtwo", "train", "--resume", path]
    for name in AGENT_LISTS:
        if any(map(runs_code, specs := getattr(config, name))):
            words += [f"--{name}", *specs]
    code = " --code FILE, where FILE defines its custom parts" * has_own_parts
    return f"Saved. To continue, run: {command_line(*words)}{code}"


def parent_hint(config: Config, parent: StoredPolicy, has_own_objective: bool) -> str | None:
    """Names each setting in which a new run's task differs from that of the policy that it starts from."""
    theirs = parent.training.get("config", {}) | {"rules": Config(rules=parent.rules).fixed_settings()["rules"]}
    if parent.has_own_objective:
        theirs["objective"] = "custom"
    ours = config.shareable_settings() | {"rules": config.fixed_settings()["rules"]}
    if has_own_objective:
        ours["objective"] = "custom"
    changed = {name: theirs[name] for name in _TASK if theirs.get(name, ours[name]) != ours[name]}
    if not changed:
        return None
    listed = ", ".join(f"{name} {_text(name, ours[name])} (was {_text(name, old)})" for name, old in changed.items())
    flags = [word for name, value in changed.items() for word in _flag(name, value, config.start_from)]
    return f"this run differs from its parent in {listed}. To keep the parent's, add: {command_line(*flags)}"


def _text(name: str, value: object) -> str:
    if name in ("rules", "mix"):
        value = [untrusted_rules(entry) if isinstance(entry, dict) else entry for entry in as_list(value)]
    return " ".join(map(str, as_list(value))) or "none"


def _flag(name: str, value: object, parent: str) -> list[str]:
    if value == "custom":
        return ["--code", "FILE"]
    if name == "rules" and isinstance(value, dict):
        stored = Path(parent, CONFIG_FILE)
        return ["--rules", str(stored) if stored.is_file() else "FILE"]
    if name == "mix":  # Only a file can give house rules to a flag.
        return ["--mix", *("FILE" if isinstance(entry, dict) else entry for entry in as_list(value))]
    return [f"--{name.replace('_', '-')}", *map(str, as_list(value))]
