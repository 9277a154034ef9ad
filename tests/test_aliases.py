"""`ppo` and `champion` move to better agents. What was stored under them still says which one played."""

import json
import shutil
from pathlib import Path

import pytest

from bigtwo_agents import evaluate, review, transitions, write_chats
from bigtwo_agents.aliases import NEWEST
from bigtwo_cli.main import main
from bigtwo_cli.web.tables.folder import info_of
from bigtwo_cli.web.tables.opponents import Opponents
from bigtwo_env import read_records
from bigtwo_train import Config, Run, Sweep, extend, train
from tiny import TINY

STORED = Path(__file__).parent / "stored"


def rewritten(source, old, new):
    folder = Path(shutil.copytree(STORED / source, "copy"))
    for file in [*folder.glob("*.toml"), *folder.glob("*.json*")]:
        file.write_text(file.read_text(encoding="utf-8").replace(old, new), encoding="utf-8")
    return folder


def opponents_in(run):
    return {name for row in run.metrics for name in row if name.startswith("score/")}


@pytest.mark.parametrize("given", [{}, {"opponents": ["ppo", "self"], "against": ["ppo"]}])
def test_a_run_of_the_second_release_goes_on_against_the_agent_of_that_release(given):
    run = Run(shutil.copytree(STORED / "run-2-against-ppo", "run"))
    assert (run.config.opponents, run.config.against) == (("ppo-v2", "self"), ("ppo-v2",))
    assert [(result.against, result.mean) for result in run.results] == [("ppo-v2", -1.825)]

    longer = extend(run.folder, steps=2000, **given)
    assert opponents_in(longer) == {"score/ppo-v2"}
    assert longer.provenance["made_by"][-1]["opponents"] == {"ppo-v2": "ppo-v2"}
    assert longer.results[0].scores.tolist() == evaluate(longer.agent, "ppo-v2", deals=10).scores.tolist()


def test_a_run_of_the_first_release_names_the_first_versions():
    run = Run(rewritten("run-1", "greedy", "champion"))
    assert "champion-v1" in run.config.against
    assert "score/champion-v1" in opponents_in(run)


def test_a_config_that_is_not_a_runs_and_a_new_run_mean_todays_agent():
    Path("mine.toml").write_text("format = 1\nagainst = ['ppo']", encoding="utf-8")
    assert Config.load("mine.toml").against == ("ppo",)
    run = Run(train(Config(**TINY | {"against": ["ppo"], "evaluations": 1, "final_deals": 2})).folder)
    assert (run.config.against, run.results[0].against, opponents_in(run)) == (("ppo",), "ppo", {"score/ppo"})


def test_a_sweep_of_the_second_release_names_its_opponent():
    assert Sweep(rewritten("sweep-1", "greedy", "ppo")).to_frame()["against"].tolist() == ["ppo-v2", "random"] * 2


def test_records_name_the_version_and_are_found_by_the_alias():
    assert main(["eval", "champion=smart", "--against", "ppo", "--deals", "1", "--record", "new.jsonl"]) == 0
    new = list(read_records("new.jsonl"))
    assert set(new[0]["agents"]) == {NEWEST["ppo"], "champion"}
    assert len(transitions(new, agents=["ppo"]).actions) == write_chats("chats.jsonl", new, "ppo") > 0

    old = new[1] | {"agents": [name.replace(NEWEST["ppo"], "ppo") for name in new[1]["agents"]]}
    assert {row["player"] for row in review([new[0], old], player="ppo").players} == {"ppo", NEWEST["ppo"]}


def test_a_reviewed_result_names_its_judge():
    assert evaluate("greedy", "greedy", {"hand_size": 3}, deals=1, review=True).setup["judge"] == NEWEST["ppo"]


def test_a_table_names_the_version_of_a_guest():
    opponents = Opponents(["ppo", "Mei=champion:samples=6", "Jun=smart"])
    assert list(map(opponents.identity, opponents.guests)) == [NEWEST["ppo"], f"{NEWEST['champion']}:samples=6", "Jun"]
    old = json.loads(next(rewritten("deals-1", "smart", "ppo").glob("*.jsonl")).read_bytes().splitlines()[0])
    assert info_of(old).agent == "ppo-v2"
