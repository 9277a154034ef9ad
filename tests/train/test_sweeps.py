import json
import signal
from pathlib import Path

import numpy as np
import pytest

from bigtwo_agents import evaluate
from bigtwo_agents.statistics.intervals import crossed_half_width
from bigtwo_cli.main import main
from bigtwo_env import BigTwoError
from bigtwo_train import PPO, Config, Run, Sweep, sweep, train
from tiny import flags, tiny, weights

SMALL = {"steps": 1000, "evaluations": 0, "final_deals": 12}


def test_the_command_trains_every_combination_and_scores_all_on_the_same_deals(capsys):
    args = ["sweep", *flags(**SMALL, seed=4), "--vary", "Learning-Rate=1e-3,0.004", "--vary", "opponents=self+smart"]
    args += ["--seeds", "2", "--out", "sweep"]
    assert main([*args, "--json"]) == 0
    rows = json.loads(capsys.readouterr().out)
    assert [row["settings"] for row in rows] == [
        {"learning_rate": r, "opponents": ["self", "smart"]} for r in (0.001, 0.004)
    ]
    for row in rows:
        assert [(Run(run).config.seed, Run(run).config.learning_rate) for run in row["runs"]] == [
            (seed, row["settings"]["learning_rate"]) for seed in (4, 5)
        ]
        assert row["mean"] == pytest.approx(
            np.mean([evaluate(run, "greedy", deals=12, seed=4).mean for run in row["runs"]])
        )
        assert (row["against"], row["ci95"] > 0) == ("greedy", True)
    assert Path("sweep/sweep.png").read_bytes().startswith(b"\x89PNG")
    assert Sweep("sweep").to_frame()["mean"].tolist() == [row["mean"] for row in rows]
    assert main(args) == 0
    printed = capsys.readouterr()
    assert f"{rows[1]['mean']:+.2f} ± {rows[1]['ci95']:.2f}" in printed.out
    assert "Training" not in printed.err


def test_an_opponents_long_name_stays_text_and_leaves_room_for_the_settings(capsys):
    bot = Path("[old]" + " a long name" * 8, "bot.py")
    bot.parent.mkdir()
    bot.write_text("def choose(view):\n    return view.legal[-1]\n")
    settings = flags(**SMALL, against=[f"py:{bot}:choose"])
    assert main(["sweep", *settings, "--vary", "learning_rate=0.00125", "--seeds", "1", "--out", "sweep"]) == 0
    printed = capsys.readouterr().out
    assert "[old]" in printed and "learning_rate=0.00125" in printed


def test_a_stopped_sweep_goes_on_and_can_gain_seeds():
    class Stopping(PPO):
        def after_update(self, progress):
            seen.append(self.config.extra["weight"])
            if len(seen) == 3:
                signal.raise_signal(signal.SIGINT)

    def start(seeds):
        return sweep(tiny(**SMALL), {"extra.weight": [1, 2.5]}, seeds, out="sweep", method=Stopping)

    seen = []
    with pytest.raises(KeyboardInterrupt):
        start(1)
    assert [row["settings"] for row in Sweep("sweep").results] == [{"extra.weight": 1}]
    assert [row["ci95"] for row in start(1).results] == [None, None]
    stopped = start(2).results[1]["runs"][0]
    assert seen == [1, 1, 2.5, 2.5] * 2
    assert weights(stopped) == weights(train(tiny(**SMALL, extra={"weight": 0}), method=Stopping).folder)
    with pytest.raises(BigTwoError, match="another steps"):
        sweep(tiny(**SMALL | {"steps": 9}), out="sweep", method=Stopping)


@pytest.mark.parametrize(("runs", "between_runs", "between_deals"), [(3, 0.3, 1), (3, 0, 5), (5, 1, 5), (2, 0.1, 2)])
def test_intervals_over_seeds_and_deals_cover_the_true_mean(runs, between_runs, between_deals):
    rng, covered, widths = np.random.default_rng(0), [], []
    for _ in range(1000):
        scores = (
            rng.normal(0, between_runs, (runs, 1)) + rng.normal(0, between_deals, 100) + rng.normal(0, 2, (runs, 100))
        )
        widths.append(crossed_half_width(scores))
        covered.append(abs(scores.mean()) <= widths[-1])
    error = np.sqrt(between_runs**2 / runs + between_deals**2 / 100 + 4 / (100 * runs))
    assert np.mean(covered) > 0.92
    assert np.median(widths) < 4.5 * error


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        ("--vary width", "NAME=A,B"),
        ("--vary widht=1,2", "did you mean 'width'"),
        ("--vary width=8,wide", "width"),
        ("--vary width=8,8.0", "same value twice"),
        ("--vary width=8 Width=9", "varied twice"),
        ("--vary seed=1,2", "cannot be varied"),
        ("--vary steps=1,000", "two readings"),
        ("--steps 512 --vary Minutes=1,2", "both set the budget"),
        ("--minutes 1 --vary steps=512,1024", "both set the budget"),
        ("--vary opponents=self,nobody", "nobody"),
        ("--start-from ppo --vary width=8,16", "start_from sets width"),
        ("--seeds 0", "seeds"),
        ("--final-deals 0", "final_deals"),
    ],
)
def test_a_mistake_is_found_before_any_run_starts(args, cause, capsys, tmp_path):
    assert main(["sweep", "--out", "sweep", *args.split()]) == 2
    assert cause in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_the_runs_of_a_sweep_differ_only_in_the_varied_settings_and_the_seed():
    def stop(scores):
        return 1 / 0 if len(list(Path().glob("sweep/*/*/config.toml"))) == 2 else scores

    with pytest.raises(ZeroDivisionError):
        sweep(
            Config(evaluations=0, final_deals=2, against=["greedy"]),
            {"steps": [1, 10**8]},
            1,
            out="sweep",
            objective=stop,
        )
    first, second = (dict(Run(path).config) for path in Path("sweep").glob("*/seed-0"))
    assert [name for name in first if first[name] != second[name]] == ["steps"]
