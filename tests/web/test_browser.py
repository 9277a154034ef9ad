"""The pages, in real browsers. WebKit has no test, since Playwright drives only its own build of it."""

import json
import re
import shutil
from contextlib import closing
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from bigtwo_cli.main import main
from bigtwo_env import Rules, read_records, replay

pytestmark = pytest.mark.slow
PHONE, SIDEWAYS, LAPTOP = ({"width": x, "height": y} for x, y in ((360, 740), (740, 360), (1366, 650)))
ODD_NAME = "<img src=x onerror=alert(1)>{n}美"
WAIT = 60_000  # Milliseconds. A first compilation needs many.
BLUNDER = {"rules": "standard", "hands": ["4D 2S", "KH", "5C 9C JD", "6C 8H QS"], "leader": 0, "plays": ["4D", "KH"]}
# Playwright turns updates, telemetry and background requests off. With these, no name can be looked up either.
NO_NAMES = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
OFFLINE = {"network.dns.disabled": True, "network.proxy.type": 0, "network.captive-portal-service.enabled": False}


def launched(playwright, name):
    """Playwright drives a stock Firefox over WebDriver BiDi, under the channel `moz-firefox`."""
    if not (program := shutil.which(name) or shutil.which(f"{name}-esr")):
        pytest.skip(f"needs {name}")
    if name == "chromium":
        return playwright.chromium.launch(executable_path=program, args=[NO_NAMES, "--no-proxy-server"])
    return playwright.firefox.launch(channel="moz-firefox", executable_path=program, firefox_user_prefs=OFFLINE)


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def browser(request):
    expect.set_options(timeout=WAIT)
    with sync_playwright() as playwright, closing(launched(playwright, request.param)) as browser:
        yield browser


def has_touch(browser, viewport):
    return viewport != LAPTOP and browser.browser_type.name == "chromium"


@pytest.fixture
def visit(browser):
    """Opens a link. No page may raise an error or ask another server."""
    contexts, faults = [], []

    def visit(link, viewport=LAPTOP, locale="en-GB"):
        contexts.append(
            context := browser.new_context(viewport=viewport, locale=locale, has_touch=has_touch(browser, viewport))
        )
        context.set_default_timeout(WAIT)
        context.add_init_script("if (location.host) localStorage.setItem('bigtwo.pace', '\"instant\"')")
        context.on("weberror", lambda error: faults.append(error.error))
        context.on("request", lambda request: request.url.startswith("http://127.0.0.1:") or faults.append(request.url))
        (page := context.new_page()).goto(link)
        return page

    yield visit
    for context in contexts:
        context.close()
    assert faults == []


def cards_of(page, selector=""):
    return page.eval_on_selector_all(f".hand .card{selector}", "cards => cards.map(card => card.dataset.card)")


def settled(page):
    """The saved game, once the page shows it and waits for the player."""
    page.wait_for_selector('.play[aria-busy="false"]')
    *_, record = read_records(f"deals/{page.url.rpartition('/')[2]}.jsonl")
    game = replay(record)
    assert sorted(cards_of(page)) == sorted(game.view(0).hand)
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    return game


def pick(page, cards):
    for card in cards:
        element = page.locator(f'[data-card="{card}"]')
        (element.tap if has_touch(page.context.browser, page.viewport_size) else element.click)(
            position={"x": 10, "y": 16}
        )


def type_over(page, selector, text):
    """In Firefox, Playwright's `fill` adds to a number that is there."""
    page.press(selector, "ControlOrMeta+a")
    page.keyboard.type(text)


def play_to_the_end(page):
    while not (game := settled(page)).over:
        pick(page, game.legal_plays()[-1].cards)
        page.click("#play")
    return game


@pytest.mark.parametrize(
    ("players", "viewport", "locale", "word"),
    [(3, PHONE, "zh-Hans-HK", "复盘"), (2, LAPTOP, "en-GB", "Review")],
)
def test_a_whole_deal_with_a_reload_and_a_review(api, visit, players, viewport, locale, word):
    page = visit(api.link, viewport, locale)
    page.select_option("#players", str(players))
    page.fill("#player", ODD_NAME)
    page.dblclick("#start")
    game = settled(page)
    usable = {card for play in game.legal_plays() for card in play.cards}
    assert set(cards_of(page, ":not(.dim)")) == usable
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
    page.select_option("#ends", "deals")
    type_over(page, "#amount", "3")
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
    expect(page.locator(".title")).to_contain_text("Deal 2 of 3")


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
    assert json.loads(next(Path("deals").glob("*.jsonl")).read_bytes())["table"]["moves"] == 1

    api.stop()
    pick(page, settled(page).legal_plays()[-1].cards)
    page.click("#play")
    expect(page.locator(".status")).to_contain_text("does not answer")
    start(port=api.port)
    page.click("#play")
    assert play_to_the_end(page).record()["plays"][: len(after["plays"])] == after["plays"]


def test_house_rules_a_record_file_and_a_watched_agent(api, visit):
    Path("house.toml").write_text(
        "players = 2\nhand_size = 26\npenalty_steps = {8 = 5}\ntwos_double = true", encoding="utf-8"
    )
    page = visit(api.link, PHONE)
    page.set_input_files("#house", "house.toml")
    expect(page.locator("#rules")).to_have_value("house")
    page.click("#explain")
    expect(page.locator("dialog")).to_contain_text("From 8 cards it is 5 per card. It doubles for each 2 held.")
    page.keyboard.press("Escape")
    page.click("#start")
    assert settled(page).rules.hand_size == 26

    page.goto(api.link)
    page.set_input_files("#records", "house.toml")
    expect(page.locator(".side .problem")).to_contain_text("line 1")
    Path("deal.json").write_text(json.dumps(BLUNDER | {"agents": [ODD_NAME, *"bcd"]}), encoding="utf-8")
    page.set_input_files("#records", "deal.json")
    expect(page.locator(".finding")).to_contain_text("nothing can beat this")
    page.click(".mistake")
    expect(page.locator(".board")).to_be_in_viewport(ratio=1)
    page.reload()
    expect(page.locator(".mistake .blunder")).to_be_visible()
    expect(page.locator(".own-seat")).to_contain_text(ODD_NAME)

    page.goto(api.link)
    page.select_option("#rules", "taiwan")
    page.click("#watch")
    expect(page.locator(".opinion .share").first).to_contain_text("%")
    page.select_option("#adviser", "")
    assert not page.locator(".opinion, .failure").count()


def sit(page, api, hands, plays, rules=None, **record):
    """At a table where seat 0 is to move after these plays."""
    record |= {"rules": {"players": len(hands)} | (rules or {}), "hands": hands, "plays": plays}
    state = api("try-again", {"record": record, "turns": len(plays), "agent": "beginner"})
    page.goto(f"{api.link}#/table/{state['id']}")
    page.wait_for_selector(f'.play[aria-busy="false"] [data-card="{hands[0][-2:]}"]')


def upload(page, api, *records):
    Path("deals.jsonl").write_text("\n".join(map(json.dumps, records)), encoding="utf-8")
    page.goto(f"{api.link}#/")
    page.set_input_files("#records", "deals.jsonl")


def test_enter_plays_after_any_button_and_a_double_click_skips_no_result(api, visit):
    page = visit(api.link)
    sit(page, api, ["9D 9S KD", "9C 4C 5C 2S"], ["9C"], leader=1)
    page.click("#undo", force=True)
    expect(page.locator(".status")).to_contain_text("nothing to undo")
    page.keyboard.press("9")
    assert cards_of(page, '[aria-pressed="true"]') == ["9S"]
    page.dblclick("#pass")
    assert settled(page).record()["plays"] == ["9C", "pass", "4C"]
    page.click("#undo")
    expect(page.locator(".status")).to_contain_text("Taken back: pass")
    page.keyboard.press("k")
    page.keyboard.press("Enter")
    assert settled(page).record()["plays"][:2] == ["9C", "KD"]

    sit(page, api, ["AS", "4C 5C"], [], leader=0)
    page.keyboard.press("p")
    expect(page.locator(".status")).to_contain_text("cannot pass")
    for key in ("a", "Enter", "Enter"):
        page.keyboard.press(key)
    expect(page.locator(".ending")).to_contain_text("You won")
    page.dispatch_event("#next", "click", {"detail": 2})
    assert settled(page).over


def test_a_match_of_penalties_its_earlier_deals_and_closing_it(api, visit):
    page = visit(api.link)
    page.select_option("#rules", "pagat")
    page.select_option("#tally", "penalties")
    page.select_option("#ends", "target")
    type_over(page, "#amount", "101")
    page.click("#start")
    expect(page.locator(".title")).to_contain_text("until someone has 101")
    state = api.do(api.finish(api(f"tables/{page.url.rpartition('/')[2]}")), "next")
    page.reload()
    expect(page.locator(".sheet td")).to_have_text(["", "Review 1", *map(str, state["totals"])])
    page.click(".sheet a")
    expect(page.locator(".graph")).to_be_visible()

    page.click(".brand")
    page.click(".tables button")
    page.keyboard.press("Enter")
    assert len(api("home")["tables"]) == 1
    page.click(".tables button")
    page.click("#agree")
    expect(page.locator(".tables li")).to_have_count(0)
    page.click('nav [href="#/scores"]')
    expect(page.locator(".verdict")).to_contain_text("too early")
    assert not re.search(r"smart|Rules\(|\b1\ndeals", page.inner_text("main"))
    for _ in range(20):
        api.finish(api("tables", {"opponent": "expert"}))
    page.reload()
    expect(page.locator(".verdict").last).to_contain_text("This opponent beats you")


def test_a_review_keeps_its_place_and_its_buttons_and_tells_the_result_last(api, visit):
    Path("small.toml").write_text("hand_size = 10", encoding="utf-8")
    evaluation = "eval planner --against smart --rules small.toml --deals 1 --record eval.jsonl"
    assert main(evaluation.split()) == 0
    page, records = visit(api.link, PHONE), list(read_records("eval.jsonl"))
    upload(page, api, *records)
    page.select_option("#deal", "3")
    expect(page.locator("#seat")).to_have_value(str(records[2]["agents"].index("planner")))
    page.select_option("#seat", "1")
    page.wait_for_selector(".graph")
    page.fill("[type=range]", "0")
    box = page.locator("#following").bounding_box()
    for _ in records[2]["plays"]:
        assert not page.locator(".outcome, .final").count()
        page.mouse.click(box["x"] + 20, box["y"] + 20)
    place = page.inner_text(".finding")
    assert "won the deal" in place
    assert [
        int(text.replace("\u2212", "-")) for text in page.locator(".outcome tr + tr td:last-child").all_inner_texts()
    ] == records[2]["scores"]
    upload(page, api, BLUNDER)
    page.wait_for_selector(".mistake")
    page.evaluate("history.go(-2)")
    expect(page.locator("#deal")).to_have_value("3")
    page.reload()
    page.wait_for_selector(".graph")
    assert (page.input_value("#seat"), page.inner_text(".finding")) == ("1", place)


def test_the_examples_in_the_rules_are_plays_of_those_rules(api, visit):
    page = visit(api.link)
    page.check(".terms .tick input")
    for preset in api("home")["presets"]:
        page.select_option("#rules", preset)
        page.click("#explain")
        expect(page.locator(".opening")).to_contain_text("The winner of a deal begins the next")
        shown = dict(
            page.eval_on_selector_all(".example", "all => all.map(({dataset}) => [dataset.kind, dataset.cards])")
        )
        rules = Rules.load(preset)
        assert [rules.kind(cards) for cards in shown.values()] == list(shown)
        assert {"single", "pair", *rules.five_card_plays} <= shown.keys()
        assert (("triple" in shown), ("dragon" in shown)) == (rules.triples, rules.dragon)
        page.keyboard.press("Escape")


def tour(page, api, start):
    """Goes through every screen and state. For each, it gives a name and what must then be in view."""
    yield "home", "#start"
    page.click('nav [href="#/scores"]')
    yield "no scores", ".narrow .note"
    page.click(".brand")
    for name, text in {"unreadable": "= 3", "wrong": "playrs = 3"}.items():
        Path(f"{name}.toml").write_text(text, encoding="utf-8")
        page.set_input_files("#house", f"{name}.toml")
        yield f"{name} rules", ".start .problem:not(:empty)"
    page.set_input_files("#records", "wrong.toml")
    yield "unreadable records", ".side .problem:not(:empty)"
    page.select_option("#rules", "taiwan-online")
    page.select_option("#players", "3")
    page.select_option("#tally", "penalties")
    page.select_option("#ends", "target")
    page.click("#explain")
    yield "rules", "dialog h1"
    page.locator(".example").last.scroll_into_view_if_needed()
    yield "plays", "dialog h1"
    page.keyboard.press("Escape")

    page.click("#start")
    game = settled(page)
    yield "table", "#play"
    page.click("#explain")
    page.locator(".match").scroll_into_view_if_needed()
    expect(page.locator(".match")).to_contain_text("100")
    yield "rules of the match", ".match h2"
    page.keyboard.press("Escape")
    page.click("#hint")
    yield "hint", ".status .chip"
    page.keyboard.press("Escape")
    pick(page, [game.view(0).hand[0], game.view(0).hand[-1]])
    page.click("#play")
    yield "refusal", ".status.problem"
    state = api.finish(api(f"tables/{page.url.rpartition('/')[2]}"))
    page.reload()
    yield "result", "#next"
    page.click("#review")
    page.wait_for_selector(".graph")
    yield "review", "#following"
    page.click("#face-up")
    page.fill("[type=range]", str(len(state["history"])))
    yield "end of a review", "#following"

    state = api.do(api.finish(api("tables", {"opponent": "regular"})), "next")
    page.goto(f"{api.link}#/table/{state['id']}")
    page.wait_for_selector(".sheet")
    page.click("#hint")
    yield "second deal", ".status .chip"
    api.finish(state)
    page.reload()
    yield "result of four", "#next"
    page.click(".brand")
    page.set_input_files("#records", f"deals/{state['id']}.jsonl")
    page.wait_for_selector(".graph")
    yield "saved deal", "#deal"

    replies = [{"turn": 1, "texts": ["<美>\n出牌", ""], "valid": False}]
    names = [f"一個很長很長很長的名字{seat}號玩家" for seat in "甲乙丙丁"]
    partly = BLUNDER | {"agents": names, "replies": replies}
    upload(page, api, partly, *(BLUNDER | fault for fault in ({"plays": ["4D", "3S"]}, {"hands": ["3X"] * 4})))
    page.click(".bad summary")
    yield "bad deals", ".bad summary"
    page.click(".mistake")
    expect(page.locator(".reply").first).to_have_text("<美>\n出牌")
    yield "mistake", ".board"
    upload(page, api, {"rules": {"players": 2, "hand_size": 3}, "hands": [None, "4C 5H 9S"], "plays": ["3D", "4C"]})
    page.wait_for_selector(".graph")
    yield "one known hand", "#following"
    page.click(".brand")
    page.click("#watch")
    page.wait_for_selector(".opinion")
    yield "watching", "#autoplay"

    page.click('nav [href="#/scores"]')
    yield "scores", ".scores h3"
    page.goto(f"{api.link}#/table/none")
    yield "no table", ".failure"
    page.click(".brand")
    page.click(".tables button")
    yield "closing", "#agree"
    api.stop()
    page.click("#agree")
    yield "server down", "#trouble:not(:empty)"
    start(host="0.0.0.0", port=api.port)
    page.reload()
    yield "no token", "pre"


_WORDS = """() => {
  const labels = [...document.querySelectorAll("*")].flatMap((element) =>
    ["aria-label", "aria-valuetext", "title", "placeholder"].map((name) => element.getAttribute(name)));
  const texts = [...document.querySelectorAll("body *:not(noscript)")].flatMap((element) =>
    [...element.childNodes].filter((node) => node.nodeType === Node.TEXT_NODE).map((node) => node.data));
  return [document.title, ...labels, ...texts].join(" ");
}"""
NAMES = {"Pagat", "Charlesworth", "Patwa", "English", "JSON", "TOML", "UTF", "Enter", "Esc"}


@pytest.mark.parametrize(("locale", "viewport"), [("zh-TW", PHONE), ("zh-CN", SIDEWAYS), ("zh-HK", LAPTOP)])
def test_every_screen_fits_and_is_all_in_chinese(start, visit, browser, locale, viewport):
    if browser.browser_type.name == "firefox" and viewport != SIDEWAYS:
        pytest.skip("one tour in Firefox is enough")
    api = start()
    page = visit(api.link, viewport, locale)
    for screen, needed in tour(page, api, start):
        expect(page.locator(needed).first, screen).to_be_in_viewport(ratio=0.99)
        assert set(re.findall("[A-Za-z]{2,}", page.evaluate(_WORDS))) <= NAMES, screen
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), screen
