import codecs
import csv
import json
import shutil

import pytest
from playwright.sync_api import sync_playwright

from bigtwo_agents import evaluate, tournament
from bigtwo_cli.main import main
from unruly_bot import spec, survivors

ODD_NAME = '=1+1, "</script><img src=x onerror=document.title=1> {{ 7 * 7 }} 大老二'


def rows(path):
    with path.open(newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


@pytest.fixture
def odd_tournament(tmp_path):
    return tournament({"random": "random", ODD_NAME: "greedy"}, deals=10, out=tmp_path)


def test_json_and_csv_hold_what_eval_gives(tmp_path, capsys):
    assert (
        main(["tournament", "random", "greedy", "--deals", "30", "--seed", "2", "--json", "--out", str(tmp_path)]) == 0
    )
    summary = json.loads(capsys.readouterr().out)
    assert summary == json.loads((tmp_path / "tournament.json").read_text(encoding="utf-8"))
    assert [rating["agent"] for rating in summary["ratings"]] == ["greedy", "random"]
    assert len(summary["matches"]) == 2
    for match, row in zip(summary["matches"], rows(tmp_path / "matches.csv"), strict=True):
        assert match["mean"] == float(row["mean"]) == evaluate(row["agent"], row["against"], deals=30, seed=2).mean
    greedy = rows(tmp_path / "styles.csv")[1]
    assert (float(greedy["voluntary_passes"]), float(greedy["kinds_led_single"])) == (0, 1)


def test_each_tournament_gets_its_own_folder(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert [main(["tournament", "random", "greedy", "--deals", deals]) for deals in "12"] == [0, 0]
    assert "Ratings" in capsys.readouterr().out
    assert len(list(tmp_path.glob("runs/*/report.html"))) == 2


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        ("greedy", "2 to 32"),
        ("greedy greedy", "twice"),
        ("greedy random --out .", "already exists"),
        ("greedy random --out report.html", "cannot write"),
    ],
)
def test_a_mistake_is_refused_and_changes_nothing(tmp_path, monkeypatch, capsys, args, cause):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "report.html").write_text("mine", encoding="utf-8")
    assert main(["tournament", *args.split()]) == 2
    assert cause in capsys.readouterr().err
    assert [path.read_text(encoding="utf-8") for path in tmp_path.iterdir()] == ["mine"]


def test_a_crash_keeps_the_finished_matches(tmp_path, capsys):
    entrants = ["random", "greedy", spec("crash", 0, tmp_path)]
    assert main(["tournament", *entrants, "--open", "--deals", "9", "--out", str(tmp_path)]) == 2
    assert "unfinished" in capsys.readouterr().out
    assert [row["deals"] for row in rows(tmp_path / "matches.csv")] == ["9", "9"]
    assert "cut short" in (tmp_path / "report.html").read_text(encoding="utf-8")
    assert not survivors(tmp_path)


def test_a_name_stays_text_in_a_spreadsheet(tmp_path, odd_tournament):
    for sheet in ("matches.csv", "ratings.csv", "styles.csv"):
        assert {row["agent"] for row in rows(tmp_path / sheet)} == {"random", "'" + ODD_NAME}


def test_excel_is_told_that_a_sheet_with_chinese_names_is_utf8(tmp_path, odd_tournament):
    assert main(["tournament", "random", "greedy", "--deals", "1", "--out", "plain"]) == 0
    for sheet in ("matches.csv", "ratings.csv", "styles.csv"):
        assert (tmp_path / sheet).read_bytes().startswith(codecs.BOM_UTF8 + b"agent,")
        assert (tmp_path / "plain" / sheet).read_bytes().startswith(b"agent,")


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")
@pytest.mark.slow
def test_the_report_stands_alone_shows_names_as_text_and_steps_through_a_deal(tmp_path, odd_tournament):
    address, fetched, errors = (tmp_path / "report.html").as_uri(), [], []
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page(offline=True)
        page.on("request", lambda request: fetched.append(request.url))
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(address)
        assert page.locator("#ratings th:first-child").all_text_contents() == ["", ODD_NAME, "random"]
        assert f"{odd_tournament.results[0].mean:+.2f}" in page.inner_text("#cross")
        assert page.locator("img").count() == 0
        assert page.locator("#ratings rect").first.bounding_box()["width"] > 50

        page.select_option("#game", index=4)
        kept = (json.loads(file.read_bytes()) for file in (tmp_path / "matches").iterdir())
        record = next(match["samples"][1] for match in kept if match["result"]["agent"] == ODD_NAME)
        assert page.locator(".hand .card").count() == 52
        page.click("#next")
        assert page.locator(".played .card").count() == len(record["plays"][0].split())
        page.keyboard.press("ArrowRight")
        page.click("#back")
        assert page.inner_text("#status").endswith(f"leads {record['plays'][0]}")
        page.locator("#turn").fill(str(len(record["plays"])))
        assert page.locator(".hand .card").count() == max(record["scores"])
        assert ODD_NAME in page.inner_text("#seats")
        assert page.is_disabled("#next")
    assert (fetched, errors) == ([address], [])
