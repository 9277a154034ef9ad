from pathlib import Path

import pytest

from bigtwo_cli.main import main
from bigtwo_env import BigTwoError, Rules
from bigtwo_train import Config, Run, train
from tiny import flags, tiny, weights


def written(text, name="mine.toml", encoding="utf-8"):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_bytes(text.encode(encoding))
    return name


@pytest.mark.parametrize(
    "name",
    ["quick", "ppo-v2", "ppo-v2-longer", "strong", "stronger", "fine-tune", "league", "Best_Response", "dmc", "gpu"],
)
def test_shipped_configs_load_and_round_trip(name):
    config = Config.load(name)
    assert Config.load(written(config.as_toml())) == config


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_configs_are_read_as_editors_save_them(encoding):
    text = 'Learning-Rate = 0.001\r\n\r\nLEARNER = "DMC"\r\nagainst = "smart"\r\n[Rules]\r\nbase = "Taiwan"\r\n'
    expected = Config(learning_rate=0.001, learner="dmc", against=["smart"], rules="taiwan")
    assert Config.load(written(text, encoding=encoding)) == expected


def test_a_rules_file_is_found_beside_its_config():
    written("players = 3", "folder/house.toml")
    assert Config.load(written('rules = "house.toml"', "folder/mine.toml")).rules == Rules(players=3)


def test_one_budget_replaces_the_other():
    assert (Config(steps=5).minutes, Config(steps="0").minutes) == (0, 2)
    assert Config.load("quick", steps=5).minutes == 0
    assert Config.load(written("steps = 5"), minutes=1).steps == 0


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("learning_rat = 1", "did you mean 'learning_rate'"),
        ("minutes = -1", "minutes"),
        ("minutes = nan", "minutes"),
        ("minutes = 0", "minutes or steps"),
        ("width = true", "width"),
        ('rules = "tiawan"', "did you mean 'taiwan'"),
        ("opponent_weights = [1, 2]", "needs 1 numbers"),
        ("format = 3", "format 3"),
        ('opponents = ["cmd:touch ran"]', "runs code"),
        ('against = " PY:os:getcwd"', "runs code"),
        ("minutes = ", "not valid TOML"),
    ],
)
def test_a_wrong_config_is_refused_with_its_cause(text, cause):
    with pytest.raises(BigTwoError, match=cause):
        Config.load(written(text))


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (["--rules", "tiawan"], "taiwan"),
        (["--minutes", "soon"], "minutes"),
        (["--against", "smrat"], "smart"),
        (["--opponents", "nobody"], "nobody"),
        (["--start-from", "nowhere"], "nowhere"),
        (["--device", "tpu"], "tpu"),
        (["qiuck"], "quick"),
        (["--resume", "nowhere"], "is not a run"),
    ],
)
def test_a_mistake_on_the_command_line_is_named_and_writes_nothing(args, cause, capsys, tmp_path):
    assert main(["train", *args]) == 2
    assert cause in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_the_command_trains_reports_and_leaves_a_config_that_repeats_the_run(capsys):
    assert main(["train", *flags(final_deals=10), "--out", "&b run"]) == 0
    printed = capsys.readouterr()
    assert "per game" in printed.out
    assert "left" in printed.err
    assert "against greedy" in printed.err
    report = Path("&b run/report.html").read_text(encoding="utf-8")
    assert "&amp;b run" in report
    assert "&b run" not in report
    assert report.count("<img") == 2
    last = Run("&b run").metrics[-1]
    losses = ["policy_loss", "value_loss", "entropy", "approx_kl", "clip_fraction", "explained_variance"]
    assert {"score/greedy", "ci95/greedy", "time/networks", *(f"losses/{name}" for name in losses)} <= set(last)
    assert main(["train", "&b run/config.toml", "--out", "again"]) == 0
    assert weights("again") == weights("&b run")


def test_an_agent_that_runs_code_must_be_given_again_to_resume(capsys):
    Path("lowest.py").write_text("def choose(view):\n    return view.legal[0]\n", encoding="utf-8")
    train(tiny(opponents=["py:lowest:choose"], steps=200, out="run"))
    assert main(["train", "--resume", "run"]) == 2
    assert "give it with --opponents" in capsys.readouterr().err
    assert main(["train", "--resume", "run", "--opponents", "smart"]) == 2
    assert "keeps its opponents" in capsys.readouterr().err
    assert main(["train", "--resume", "run", "--opponents", "py:lowest:choose"]) == 0


def test_the_manual_explains_every_setting_and_metric():
    pages = (Path(__file__).parents[2] / "docs" / name for name in ("training.md", "api/bigtwo_train.md"))
    manual = "".join(page.read_text(encoding="utf-8") for page in pages)
    metrics = {name.partition("/")[2] or name for name in train(tiny()).metrics[-1] if "greedy" not in name}
    assert [name for name in (*Config.model_fields, *metrics) if f"{name}`" not in manual] == []


def test_defaults_follow_the_budget_and_yield_to_what_is_given():
    short, usual, long = Config(steps="1e5"), Config(), Config.load("quick", minutes="60")
    assert short.num_envs < usual.num_envs < long.num_envs
    assert short.width < usual.width and usual.depth < long.depth
    assert Config(minutes=2) == usual == short.model_copy(update={"steps": 0})
    assert Config(steps=100, width=200, threads=256).width == 200
    assert Config.load(written(short.as_toml()), minutes=60).width == short.width


@pytest.mark.parametrize("settings", [{"minutes": 0.5}, {"steps": 10**8}, {"mix": ["taiwan"], "steps": 10**6}])
def test_a_line_that_is_deleted_means_todays_default(settings):
    whole = Config(**settings)
    lines = whole.as_toml().splitlines()
    single = [line for line in lines if " = " in line and line.partition(" =")[0] not in (*settings, "format")]
    assert len(single) > 40
    for line in single:
        if not line.endswith("["):
            assert Config.load(written("\n".join(other for other in lines if other != line))) == whole, line


def test_a_line_that_is_deleted_from_a_run_of_an_earlier_release_means_todays_default():
    text = Config(steps=10**7).as_toml().replace("format = 2", "format = 1").replace("momentum = 0.8\n", "")
    written("", "run/metrics.jsonl")
    assert Config.load(written(text, "run/config.toml")).momentum == 0.8


def test_a_run_names_its_recipe_and_what_computes_its_gradient(capsys):
    run = train(tiny(steps=1, mix=["taiwan"], evaluations=0))
    assert "with the recipe tiny + mix, under a mix of rules; kernels compute" in capsys.readouterr().err
    assert run.provenance["recipe"] == "tiny + mix"
    train(tiny(steps=1, learner="dmc", evaluations=0))
    assert "torch computes the gradient" in capsys.readouterr().err


def test_a_run_from_a_parent_has_the_settings_of_the_recipe_that_it_names_and_of_no_other():
    parent = train(tiny(steps=4096, evaluations=0)).folder
    runs = [train(tiny(start_from=str(parent), steps=steps, evaluations=0)) for steps in (512, 1024)]
    assert [run.provenance["recipe"] for run in runs] == ["gentle", "continue"]
    assert [(run.config.gae_lambda, run.config.advantage_share) for run in runs] == [(0.95, 1), (0.9, 0.5)]
    assert [run.has_value_heads for run in runs] == [False, True]
