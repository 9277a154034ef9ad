"""What draws itself in Jupyter, and the frames and plots of results."""

import base64
import io
import json
import re
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pandas as pd
import pytest

from bigtwo_agents import evaluate, to_frame, tournament
from bigtwo_agents.studies import heat_map
from bigtwo_env import BigTwoError, Game, Rules
from bigtwo_train import train
from tiny import tiny

PNG = b"\x89PNG"


def faces(thing):
    return re.findall(r"color:(\w+)\">([^<]+)</b>", thing._repr_html_())


def named(name):
    def lowest(view):
        return view.legal[0]

    lowest.name = name
    return lowest


@pytest.fixture
def game():
    game = Game(hands=["3D 3S KH", "TH 2S", "5C", "6D"])
    game.play("3D 3S")
    return game


def test_hands_and_plays_draw_their_cards(game):
    view = game.view(1)
    assert view.hand == ("TH", "2S")
    assert faces(view.hand) == [("red", "10♥"), ("black", "2♠")]
    assert faces(view.to_beat) == [("red", "3♦"), ("black", "3♠")]
    assert view.legal[0]._repr_html_() == "pass"


def test_a_game_draws_every_hand_and_a_view_only_its_own(game):
    assert [text for _, text in faces(game)] == ["3♦", "3♠", "K♥", "10♥", "2♠", "5♣", "6♦"]
    assert [text for _, text in faces(game.view(2))] == ["3♦", "3♠", "5♣"]


def test_rules_draw_their_explanation():
    assert "diamonds &lt; clubs &lt; hearts &lt; spades" in Rules()._repr_html_()


def test_results_convert_to_a_frame():
    results = [evaluate("smart", against, "taiwan", deals=10) for against in ("random", "greedy")]
    frame = to_frame(results)
    assert frame[["against", "rules", "mean"]].to_numpy().tolist() == [[r.against, "taiwan", r.mean] for r in results]
    assert to_frame(results[0]).equals(frame[:1])
    with pytest.raises(BigTwoError, match="takes a Result"):
        to_frame(frame)


def test_a_cross_table_holds_each_match_and_puts_the_best_first():
    table = tournament(["random", "planner", "greedy"], deals=40, seed=3)
    frame = table.to_frame()
    assert list(frame.index) == list(frame.columns) == ["planner", "greedy", "random"]
    assert frame.loc["greedy", "random"] == evaluate("greedy", "random", deals=40, seed=3).mean
    assert np.isnan(np.diag(frame)).all()
    assert len(table.plot().axes[0].texts) == len(table.results) == 6


def test_an_agents_name_stays_text():
    name = r"<script>$\nonsense$"
    table = tournament([named(name), "greedy"], deals=1)
    for page in (table._repr_html_(), table.results[0]._repr_html_()):
        assert "&lt;script&gt;" in page
        assert "<script>" not in page
    assert table.plot()._repr_png_().startswith(PNG)


@pytest.mark.parametrize(
    ("agents", "cause"),
    [("smart", "a list of agents"), (["smart"], "2 to 32"), ([named("a"), named("a")], "'a' is entered twice")],
)
def test_a_tournament_refuses_a_wrong_field(agents, cause):
    with pytest.raises(BigTwoError, match=cause):
        tournament(agents)


def test_a_run_plots_the_scores_of_its_frame():
    run = train(tiny(), progress=False)
    (line,) = run.plot().axes[0].lines
    assert list(line.get_ydata()) == list(run.to_frame()["score/greedy"].dropna())
    with pytest.raises(BigTwoError, match="no curve"):
        train(tiny(evaluations=0), progress=False).plot()


@pytest.mark.parametrize("deals", [2, 10])
def test_a_runs_metrics_are_json_and_its_curves_draw_with_or_without_intervals(deals, capsys):
    run = train(tiny(eval_deals=deals, final_deals=deals))
    lines = (run.folder / "metrics.jsonl").read_text(encoding="utf-8").splitlines()
    last = [json.loads(line, parse_constant=pytest.fail) for line in lines][-1]
    assert "score/greedy" in last
    assert ("ci95/greedy" in last) == (deals == 10)
    assert "± inf" not in capsys.readouterr().err
    assert run.plot()._repr_png_().startswith(PNG)
    pictures = re.findall(r'base64,([^"]+)"', (run.folder / "report.html").read_text(encoding="utf-8"))
    curve, losses = (set(ElementTree.fromstring(base64.b64decode(svg)).itertext()) for svg in pictures)
    assert "against greedy" in curve
    assert "entropy" in losses


def test_a_heat_maps_labels_stay_text():
    text, svg = "$\\nonsense$ from $5 \x1b", io.BytesIO()
    cells = pd.DataFrame([[1.0]], pd.Index([text], name=text), pd.Index([text], name=text))
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        heat_map(pd.concat({"mean": cells, "ci95": cells}, axis=1), text).savefig(svg, format="svg")
    assert list(ElementTree.fromstring(svg.getvalue()).itertext()).count("$\\nonsense$ from $5 \\x1b") == 5
