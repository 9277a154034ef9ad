"""`bigtwo bench`."""

import json
import platform
import statistics
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import tyro

from bigtwo_cli.timing import random_play, turns_a_second
from bigtwo_env import BigTwoError, Rules
from bigtwo_env.support.threads import cores

_ROUNDS = 5


@dataclass
class Options:
    """Measures the engine and the trainer on this machine."""

    rules: str = "standard"
    """A preset or a TOML file."""
    seconds: float = 2
    """The approximate time of each measurement, up to 600."""
    json: bool = False
    """Print JSON instead of the table."""


def run(args: list[str]) -> None:
    options = tyro.cli(Options, args=args, prog="bigtwo bench", config=(tyro.conf.FlagCreatePairsOff,))
    if not 0 < options.seconds <= 600:
        raise BigTwoError(f"seconds must be above 0 and at most 600, not {options.seconds}")
    rules = Rules.load(options.rules)
    print(f"Measuring {rules} rules on {platform.machine()}, {cores()} cores", file=sys.stderr)
    figures = _engine(rules, options.seconds) | _training(rules, options.seconds)
    if options.json:
        print(json.dumps(figures, indent=2))
    else:
        print("\n".join(f"{figure:>14,.0f}  {name}" for name, figure in figures.items()))


def _engine(rules: Rules, seconds: float) -> dict[str, float]:
    works = {
        "turns per second, 1,024 deals": random_play(rules),
        "turns per second, 1,024 deals, observed": random_play(rules, observe=True),
        "turns per second, 16,384 deals": random_play(rules, 16_384),
        "turns per second, 16,384 deals, all cores": random_play(rules, 16_384, threads=min(cores(), 16)),
    }
    return turns_a_second(works, _ROUNDS, seconds / _ROUNDS)


def _training(rules: Rules, seconds: float) -> dict[str, float]:
    from bigtwo_train import Config, train

    with tempfile.TemporaryDirectory() as folder:
        usual = Config(**dict(Config(rules=rules)))  # With every setting given, a shorter budget changes no other.
        config = usual.changed(minutes=seconds / 30, against=(), out=Path(folder))
        rows = train(config, progress=False).metrics
    return {
        "decisions per second in training": statistics.median(row["charts/steps_per_second"] for row in rows),
        "% of training time in the networks": statistics.median(100 * row["time/networks"] for row in rows),
    }
