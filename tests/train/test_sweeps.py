import json
import os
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
    bot.write_text("def choose(view):\n    return view.legal[-1]\n", encoding="utf-8")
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


@pytest.mark.slow
def test_the_runs_of_a_sweep_differ_only_in_the_varied_settings_and_the_seed():
    def stop(scores):
        return 1 / 0 if len(list(Path().glob("sweep/*/*/config.toml"))) == 2 else scores

    config = Config(evaluations=0, final_deals=2, against=["greedy"])
    done = sweep(config, {"steps": [1, 10**8]}, 1, out="sweep", objective=stop)
    first, second = (dict(Run(row["runs"][0]).config) for row in done.results)
    assert [name for name in first if first[name] != second[name]] == ["steps"]


IDEAS = {"a.py": "objective = lambda scores: -scores", "b.py": "from bigtwo_train import PPO\nclass method(PPO): pass"}


def compared(out, *args, capsys):
    for name, text in IDEAS.items():
        Path(name).write_text(text, encoding="utf-8")
    settings = flags(**SMALL | {"evaluations": 2, "steps": 3000, "against": ["random"]})
    assert (
        main(["sweep", *settings, "--vary", "code=none,a.py,b.py", "--seeds", "2", "--out", out, "--json", *args]) == 0
    )
    return json.loads(capsys.readouterr().out)


@pytest.mark.slow
def test_a_sweep_compares_codes_by_paired_differences_and_draws_their_curves(capsys):
    ours, loser, same = compared("sweep", capsys=capsys)
    assert [row["settings"] for row in (ours, loser, same)] == [{"code": name} for name in ("none", *IDEAS)]
    scores = [[evaluate(run, "random", deals=12).scores.mean(axis=1) for run in row["runs"]] for row in (loser, ours)]
    assert loser["difference"] == pytest.approx(loser["mean"] - ours["mean"])
    assert loser["difference_ci95"] == pytest.approx(crossed_half_width(np.subtract(*scores)))
    assert ours["difference"] == same["difference"] == 0
    for name in ("sweep", "curves-steps", "curves-seconds"):
        assert Path(f"sweep/{name}.pdf").read_bytes().startswith(b"%PDF")
        assert Path(f"sweep/{name}.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.slow
def test_curves_of_seeds_that_are_measured_at_different_steps_are_averaged_on_one_grid():
    done = sweep(tiny(**SMALL | {"evaluations": 2, "opponents": ["smart"]}), seeds=2, out="sweep")
    runs = [Run(run).to_frame().dropna(subset="score/greedy") for run in done.results[0]["runs"]]
    assert runs[0]["steps"].tolist() != runs[1]["steps"].tolist()
    for by in ("steps", "seconds"):
        curve = done.curves(by)
        expected = np.mean([np.interp(curve[by], run[by], run["score/greedy"]) for run in runs], axis=0)
        assert (len(curve), curve[by][0]) == (3, 0)
        np.testing.assert_allclose(curve["mean"], expected)


def without_folders(rows):
    return [row | {"runs": len(row["runs"])} for row in rows]


@pytest.mark.slow
def test_local_jobs_give_the_table_of_runs_in_sequence(capsys):
    assert without_folders(compared("jobs", "--jobs", "2", capsys=capsys)) == without_folders(
        compared("one", capsys=capsys)
    )


@pytest.mark.slow
def test_a_dask_cluster_that_loses_a_worker_gives_the_table_of_runs_in_sequence():
    from dask.distributed import Client

    class Dying(PPO):
        def after_update(self, progress):
            if progress > 0.5 and self.config.seed == 1 and fuse.exists():
                fuse.unlink()
                os._exit(9)

    def start(out, **options):
        config = tiny(**SMALL | {"steps": 3000}, checkpoint_seconds=0)
        return sweep(config, {"code": [None, {"method": Dying}]}, 2, out=out, **options).results

    fuse = Path("fuse").absolute()
    fuse.touch()
    with Client(n_workers=2, threads_per_worker=2, host="127.0.0.1", dashboard_address=None) as client:
        rows = start("cluster", executor=client.get_executor())
    assert not fuse.exists()
    assert without_folders(rows) == without_folders(start("one"))
    assert [row["update"] for row in Run(rows[1]["runs"][1]).metrics] == [1, 2, 3, 4, 5, 6]


def test_the_band_of_two_seeds_covers_the_true_curve():
    scores = evaluate("smart", "planner", "taiwan-online", deals=2000).scores.mean(axis=1)
    draws = np.random.default_rng(0).choice(scores, (2, 2000, 10)).mean(axis=2)
    for seed, means in enumerate(draws):
        Path(f"seed-{seed}").mkdir()
        rows = (json.dumps({"steps": steps, "score/planner": mean}) for steps, mean in enumerate(means))
        Path(f"seed-{seed}/metrics.jsonl").write_text("\n".join(rows), encoding="utf-8")
    row = {"settings": {}, "against": "planner", "runs": ["seed-0", "seed-1"]}
    Path("sweep.json").write_text(json.dumps({"format": 2, "settings": {}, "results": [row]}), encoding="utf-8")
    curve = Sweep(".").curves()
    assert 0.92 < ((curve["mean"] - scores.mean()).abs() <= curve["ci95"]).mean() < 0.98
