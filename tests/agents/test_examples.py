import re
import runpy
from pathlib import Path

import gymnasium
import pytest

ROOT = Path(__file__).parents[2]
SCORE = re.compile(r"[+-]\d+\.\d\d ± \d+\.\d\d")
EXAMPLES = {
    "maskable_ppo": ("sb3_contrib", {"steps": 512, "reports": 2, "num_envs": 8}, 3),
    "tianshou_dqn": ("tianshou", {"steps": 400}, 1),
    "torchrl_reinforce": ("torchrl", {"episodes": 1}, 1),
    "benchmark_your_model": ("torch", {"steps": 3}, 6),
}


@pytest.mark.parametrize("name", EXAMPLES)
@pytest.mark.slow
def test_an_example_trains_and_reports_its_score(name, capsys, monkeypatch, tmp_path):
    library, sizes, scores = EXAMPLES[name]
    pytest.importorskip(library)
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(ROOT / "examples" / f"{name}.py"))["main"](deals=10, **sizes)
    assert len(SCORE.findall(capsys.readouterr().out)) == scores


@pytest.mark.slow
def test_stable_baselines_takes_the_single_environment_as_it_is():
    sb3_contrib = pytest.importorskip("sb3_contrib")
    forfeits = []
    env = gymnasium.make("bigtwo_agents:BigTwo-v0", opponents="greedy", actions="cards")
    model = sb3_contrib.MaskablePPO("MlpPolicy", env, n_steps=64, n_epochs=1, seed=0, device="cpu")
    model.learn(64, callback=lambda names, _: forfeits.append(names["infos"][0]["forfeit"]) or True)
    assert forfeits == [False] * 64
