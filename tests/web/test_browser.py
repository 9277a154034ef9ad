"""The pages, in a real Chromium."""

import json
import re
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from bigtwo_env import read_records, replay

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")]
PHONE, LAPTOP = {"width": 360, "height": 680}, {"width": 1280, "height": 760}
ODD_NAME = "<img src=x onerror=alert(1)>{n}美"


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def visit(browser):
    """Opens a link. No page may raise an error or ask another server."""
    contexts, faults = [], []

    def visit(link, viewport=LAPTOP, locale="en-GB"):
        contexts.append(context := browser.new_context(viewport=viewport, locale=locale, has_touch=viewport is PHONE))
        context.set_default_timeout(60_000)
        context.add_init_script("if (location.host) localStorage.setItem('bigtwo.pace', '\"instant\"')")
        context.on("weberror", lambda error: faults.append(error.error))
        context.on("request", lambda request: request.url.startswith(link) or faults.append(request.url))
        (page := context.new_page()).goto(link)
        return page

    yield visit
    for context in contexts:
        context.close()
    assert faults == []


def settled(page):
    """The saved game, once the page shows it and waits for the player."""
    page.wait_for_selector('.play[aria-busy="false"]')
    *_, record = read_records(f"deals/{page.url.rpartition('/')[2]}.jsonl")
    game = replay(record)
    assert sorted(card.get_attribute("data-card") for card in page.locator(".hand .card").all()) == sorted(
        game.view(0).hand
    )
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    return game


def pick(page, cards):
    for card in cards:
        element = page.locator(f'[data-card="{card}"]')
        (element.tap if page.viewport_size == PHONE else element.click)(position={"x": 10, "y": 16})


def play_to_the_end(page):
    while not (game := settled(page)).over:
        pick(page, game.legal_plays()[-1].cards)
        page.click("#play")
    return game


@pytest.mark.parametrize(
    ("players", "viewport", "locale", "word"),
    [
        (4, LAPTOP, "en-GB", "Review"),
        (3, PHONE, "zh-TW", "覆盤"),
        (2, PHONE, "zh-CN", "复盘"),
        (4, PHONE, "zh-HK", "覆盤"),
    ],
)
def test_a_whole_deal_with_a_reload_and_a_review(api, visit, players, viewport, locale, word):
    page = visit(api.link, viewport, locale)
    page.select_option("#players", str(players))
    page.fill("#player", ODD_NAME)
    page.dblclick("#start")
    game = settled(page)
    usable = {card for play in game.legal_plays() for card in play.cards}
    assert {card.get_attribute("data-card") for card in page.locator(".hand .card:not(.dim)").all()} == usable
    pick(page, game.legal_plays()[-1].cards)
    page.click("#play")
    before = settled(page).record()
    page.reload()
    assert settled(page).record() == before
    game = play_to_the_end(page)
    assert (game.rules.players, len(list(Path("deals").glob("*.jsonl")))) == (players, 1)
    expect(page.locator(".ending .own")).to_contain_text(ODD_NAME)
    expect(page.locator("#review")).to_have_text(word)

    page.click("#review")
    expect(page.locator(".graph .dot").first).to_be_visible()
    expect(page.locator(".finding .grade")).to_be_visible()
    assert not page.locator(".open-hand").count()
    page.click("#face-up")
    expect(page.locator(".open-hand")).to_have_count(players - 1)
    turn = int(page.input_value("[type=range]"))
    assert not re.findall(r"\b[a-z]+\.[a-z_]+\b", page.inner_text("body"))  # No text's key stands in its place.
    page.click("#try-again")
    assert settled(page).record()["plays"] == game.record()["plays"][:turn]

    page.click('nav [href="#/scores"]')
    expect(page.locator("#unhelped h3")).to_contain_text(ODD_NAME)
    assert not page.locator("main img").count()


def test_a_match_by_keyboard_alone(api, visit):
    page = visit(api.link)
    page.wait_for_selector("#start")
    while page.evaluate("document.activeElement.id") != "start":
        page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    first = settled(page)
    assert re.fullmatch(r"\w+ of \w+(, cannot be played)?", page.locator(":focus").get_attribute("aria-label"))
    page.keyboard.press("h")
    expect(page.locator(".hints .opinion").first).to_be_visible()
    page.keyboard.press("Escape")
    has_undone = False
    while not (game := settled(page)).over:
        if game.record() != first.record() and not has_undone:
            page.keyboard.press("u")
            has_undone = settled(page).record() == first.record()
            assert has_undone
            continue
        page.keyboard.press("Home")
        for card in game.view(0).hand:
            if card in game.legal_plays()[-1].cards:
                page.keyboard.press("Space")
            page.keyboard.press("ArrowRight")
        page.keyboard.press("Enter")
    expect(page.locator("#announcer")).to_contain_text("won the deal")
    page.keyboard.press("Enter")
    assert not settled(page).over
    expect(page.locator(".title")).to_contain_text("Deal 2")


def test_a_refusal_a_double_click_a_second_tab_and_a_restart(start, visit):
    api = start()
    page = visit(api.link)
    page.click("#start")
    game = settled(page)
    pick(page, [game.view(0).hand[0], game.view(0).hand[-1]])
    page.click("#play")
    expect(page.locator(".status")).to_contain_text("do not make a play")
    for language, word in (("zh-Hant", "提示"), ("en", "Hint")):
        page.select_option("#language", language)
        expect(page.locator("#hint")).to_have_text(word)
        expect(page.locator('.card[aria-pressed="true"]')).to_have_count(2)
    page.locator(".hand .card").first.press("Escape")

    other = visit(api.link)
    other.goto(page.url)
    settled(other)
    for tab in (page, other):
        pick(tab, game.legal_plays()[-1].cards)
    page.dblclick("#play")
    after = settled(page).record()
    other.click("#play")
    expect(other.locator(".status")).to_contain_text("another tab")
    assert settled(other).record() == after
    assert json.loads(next(Path("deals").glob("*.jsonl")).read_text())["table"]["moves"] == 1

    api.stop()
    pick(page, settled(page).legal_plays()[-1].cards)
    page.click("#play")
    expect(page.locator(".status")).to_contain_text("does not answer")
    start(port=api.port)
    page.click("#play")
    assert play_to_the_end(page).record()["plays"][: len(after["plays"])] == after["plays"]


def test_house_rules_a_record_file_and_a_watched_agent(api, visit):
    Path("house.toml").write_text("players = 2\nhand_size = 26\npenalty_steps = {8 = 5}")
    page = visit(api.link, PHONE)
    page.set_input_files("#house", "house.toml")
    expect(page.locator("#rules")).to_have_value("house")
    page.click("#explain")
    expect(page.locator("dialog")).to_contain_text("From 8 cards it is 5 per card")
    page.keyboard.press("Escape")
    page.click("#start")
    assert settled(page).rules.hand_size == 26

    page.goto(api.link)
    page.set_input_files("#records", "house.toml")
    expect(page.locator(".side .problem")).to_contain_text("line 1")
    hands = ["4D 2S", "KH", "5C 9C JD", "6C 8H QS"]
    record = {"rules": "standard", "hands": hands, "leader": 0, "plays": ["4D", "KH"], "agents": [ODD_NAME, *"bcd"]}
    Path("deal.json").write_text(json.dumps(record))
    page.set_input_files("#records", "deal.json")
    expect(page.locator(".finding")).to_contain_text("nothing can beat this")
    page.reload()
    expect(page.locator(".mistake .blunder")).to_be_visible()
    expect(page.locator(".own-seat")).to_contain_text(ODD_NAME)

    page.goto(api.link)
    page.select_option("#rules", "taiwan")
    page.click("#watch")
    expect(page.locator(".opinion .share").first).to_contain_text("%")
