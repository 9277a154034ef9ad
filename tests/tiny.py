"""Runs small enough for tests."""

from pathlib import Path

from safetensors.numpy import load_file

from bigtwo_train import Config

TINY = {
    "steps": 2048,
    "num_envs": 64,
    "num_steps": 8,
    "width": 16,
    "critic_width": 16,
    "play_width": 8,
    "against": ["greedy"],
    "evaluations": 2,
    "eval_deals": 10,
    "final_deals": 0,
}


def tiny(**changes):
    return Config(**TINY | changes)


def flags(**changes):
    words = []
    for name, value in (TINY | changes).items():
        words += [f"--{name.replace('_', '-')}", *map(str, value if isinstance(value, list) else [value])]
    return words


def weights(folder):
    arrays = load_file(f"{folder}/policy.safetensors")
    return {name: array.tobytes() for name, array in arrays.items() if not name.startswith("probe.")}


def untimed(run):
    timed = ("seconds", "time/", "charts/steps_per_second")
    return [{name: value for name, value in row.items() if not name.startswith(timed)} for row in run.metrics]


def contents(folder="run"):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file() and path.name != ".lock"}
