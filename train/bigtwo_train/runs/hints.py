"""What a run tells its user to type."""

import os
import shlex
import subprocess
from pathlib import Path

from bigtwo_agents.spec_text import runs_code
from bigtwo_train.settings.config import AGENT_LISTS, Config


def command_line(*words: object) -> str:
    return (subprocess.list2cmdline if os.name == "nt" else shlex.join)(list(map(str, words)))


def resume_hint(path: Path, config: Config, has_own_parts: bool) -> str:
    words = ["bigtwo", "train", "--resume", path]
    for name in AGENT_LISTS:
        if any(map(runs_code, specs := getattr(config, name))):
            words += [f"--{name}", *specs]
    code = " --code FILE, where FILE defines its custom parts" * has_own_parts
    return f"Saved. To continue, run: {command_line(*words)}{code}"
