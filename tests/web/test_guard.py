"""What the server refuses."""

import gzip
import json
import mimetypes
import os
import re
import shutil
import signal
import sys
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from bigtwo_cli.main import main
from bigtwo_env import Game

RUN = Path(__file__).parents[1] / "stored/run-1"
STATIC = Path(__file__).parents[2] / "cli/bigtwo_cli/web/static"


def test_foreign_hosts_and_origins_are_refused(api):
    own = f"localhost:{api.port}"
    assert api.ask("/", host=own)[0] == api.ask("/api/tables", {}, host=own, origin=f"http://{own}")[0] == 200
    for host in ("site.example", "localhost.site.example", "site.example@localhost", "localhost/x", "192.0.2.1", ""):
        assert api.ask("/api/home", host=host)[0] == 403
    for origin in ("http://site.example", "null", "http://127.0.0.1:1", ""):
        assert api.ask("/api/tables", {}, origin=origin)[0] == 403
    assert api.ask("/api/home", sec_fetch_site="cross-site")[0] == 403
    assert len(api("home")["tables"]) == 1


def test_any_other_address_needs_the_token_of_the_link(start):
    api = start(host="0.0.0.0")
    token = urlsplit(api.link).query
    assert [api.ask(path)[0] for path in ("/", "/api/home", "/main.js", "/?token=wrong", "/?token=%FF")] == [403] * 5
    asked = {"en-GB,zh": "Open", "zh-Hans-HK": "请打开", "fr, zh-HK;q=0.8": "請開啟", "zh-TW": "請開啟", "": "Open"}
    assert all(api.ask("/", accept_language=language)[1].startswith(words) for language, words in asked.items())
    assert api.ask(f"/?{token}", host="site.example")[0] == 403
    assert api.ask(f"/?{token}", host=f"192.0.2.1:{api.port}")[0] == 200
    cookie = api.response.getheader("set-cookie")
    assert "HttpOnly" in cookie
    assert api.ask("/api/home", cookie=cookie.partition(";")[0])[0] == 200


def test_a_request_cannot_name_a_path_or_a_program(start):
    Path("house.toml").write_text("players = 2", encoding="utf-8")
    Path("bot.py").write_text("open('ran', 'w')", encoding="utf-8")
    api, record = start([f"Mine={RUN}"]), Game(seed=0).record()
    assert api("home")["guests"] == ["Mine"]
    for agent in ("py:bot.py:choose", "cmd:python bot.py", str(RUN), "smart", "expert:code=bot.py"):
        assert api.ask("/api/tables", {"opponent": agent})[1]["cause"] == "no_opponent"
        assert api.ask("/api/watch", {"agent": agent})[1]["cause"] == "no_opponent"
        for path in ("/api/opinion", "/api/try-again"):
            assert api.ask(path, {"record": record, "turns": 0, "agent": agent})[1]["cause"] == "no_opponent"
    for rules in ("house.toml", {"base": "house.toml"}, {"rules": "house.toml"}):
        assert api.ask("/api/tables", {"rules": rules})[0] == 400
        assert api.ask("/api/frames", {"record": record | {"rules": rules}})[0] == 400
    assert api.ask("/api/rules", b'rules = "house.toml"')[0] == 400
    assert api.ask("/../../routes.py")[0] == api.ask("/api/tables/..%2Fhouse.toml")[0] == 404
    assert not Path("ran").exists()


def test_files_are_read_as_editors_save_them(api):
    assert api("rules", "players = 3\r\n# 三人".encode("utf-16"))["options"]["players"] == 3
    lines = json.dumps(record := Game(seed=0).record()) + "\n"
    assert api("records", gzip.compress((2 * lines).encode("utf-8-sig")))["records"] == [record] * 2


@pytest.mark.parametrize(
    ("path", "body", "status", "words"),
    [
        ("records", lambda: b" " * 2_000_001, 413, "limit"),
        ("records", lambda: gzip.compress(b" " * 3_000_000), 413, "limit"),
        (
            "records",
            lambda: b'{"rules": "standard", "hands": ["3D", "4D", "5D", "6D"], "plays": ["2S"]}\n' * 1001,
            413,
            "1,000",
        ),
        ("records", lambda: b"", 400, "the file holds no deal"),
        ("rules", lambda: b"playrs = 3", 400, "did you mean 'players'"),
        ("tables", lambda: b"[" * 60_000, 400, "JSON object"),
        ("tables", lambda: {"player": "x" * 70_000}, 413, "limit"),
        ("tables", lambda: {"player": "x" * 41}, 400, "at most 40"),
        ("tables", lambda: {"deals": 0}, 400, "deals"),
        ("review", lambda: {"record": Game(seed=0).record(), "seat": 9}, 400, "seat"),
        ("frames", lambda: {"record": {}}, 400, "has no 'rules'"),
    ],
)
def test_bad_input_gets_a_short_reason(api, path, body, status, words):
    found, reply = api.ask(f"/api/{path}", body())
    assert (found, words in reply["error"]) == (status, True), reply


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        ("--port {port} --folder other", "cannot listen"),
        ("--port 0 --folder deals", "another server"),
        ("--port 70000", "--port must be"),
        ("--against smrat", "did you mean 'smart'"),
        ("--against expert=smart", "two opponents are named"),
    ],
)
def test_a_mistake_on_the_command_line_is_refused(api, args, cause, capsys):
    assert main(["serve", "--no-browser", *args.format(port=api.port).split()]) == 2
    assert cause in capsys.readouterr().err


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot catch SIGTERM")
def test_the_command_prints_its_address_and_stops_quietly(command):
    api = command()
    assert api.ask("/")[0] == 200
    assert "frame-ancestors 'none'" in api.response.getheader("content-security-policy")
    api.process.send_signal(signal.SIGTERM)
    complaints = [line for line in api.process.communicate()[1].splitlines() if "compiling" not in line]
    assert (complaints, api.process.returncode) == ([], 0)


@pytest.mark.skipif(sys.platform == "win32", reason="making symbolic links needs a privilege")
def test_an_install_made_of_symbolic_links_serves_its_page(command):
    shutil.copytree(STATIC.parents[1], "bigtwo_cli", copy_function=os.symlink, ignore=lambda *_: ["__pycache__"])
    Path("bigtwo_cli/web/static/proof.css").write_text(
        "/* `python -m` runs the links, and not the original. */", encoding="utf-8"
    )
    api = command()
    assert [api.ask(path)[0] for path in ("/proof.css", "/", "/main.js", "/styles/page.css")] == [200] * 4
    assert api.ask("/../routes.py")[0] == 404


def test_the_systems_table_of_types_cannot_give_a_file_of_the_page_a_wrong_one(start):
    right = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
    right |= {".svg": "image/svg+xml", ".json": "application/json"}
    for suffix in right:
        mimetypes.add_type("application/x-wrong", suffix)  # As the registry of Windows may.
    api = start()
    for file in (file for file in STATIC.rglob("*") if file.is_file()):
        api.ask(f"/{file.relative_to(STATIC).as_posix()}")
        assert api.response.getheader("content-type").partition(";")[0] == right[file.suffix]


def test_every_language_has_every_text_with_the_same_blanks():
    texts = {file.stem: json.loads(file.read_text(encoding="utf-8")) for file in STATIC.glob("languages/*.json")}
    blanks = {
        name: {key: set(re.findall(r"{\w+}", text)) for key, text in words.items()} for name, words in texts.items()
    }
    assert blanks["zh-Hant"] == blanks["zh-Hans"] == blanks["en"]
    assert blanks["zh-HK"].items() <= blanks["en"].items()
    chinese = " ".join(text for name, words in texts.items() if name != "en" for text in words.values())
    names = {"Pagat", "Charlesworth", "Patwa", "JSON", "TOML", "UTF", "Enter", "Esc"}
    assert set(re.findall("[A-Za-z]{2,}", re.sub(r"{\w+}", "", chinese))) <= names
    code = "".join(file.read_text(encoding="utf-8") for file in STATIC.rglob("*.js"))
    assert set(re.findall(r'\bt\("([\w.]+)"', code)) <= texts["en"].keys()
