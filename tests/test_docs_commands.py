"""Runs the `bigtwo` commands of each page in order, with small budgets, beside the files that they name."""

import io
import re
import shlex
import shutil
import sys
from pathlib import Path

import pytest

from bigtwo_cli.main import main
from bigtwo_train import train
from chat_server import ChatServer
from test_docs import PAGES, ROOT
from tiny import tiny

FILES = {
    "my_bot.py": "examples/function_bot.py",
    "mei/bot.py": "examples/function_bot.py",
    "jun/bot.js": "examples/node_bot.js",
    "my_idea.py": "examples/magnetic_mirror_descent.py",
    "examples/transformer.py": "examples/transformer.py",
    "configs/house-rules.toml": "configs/house-rules.toml",
    "house.toml": "configs/house-rules.toml",
    "house-rules.toml": "configs/house-rules.toml",
}
BOT = "cmd:" + shlex.join([sys.executable, "-m", "bigtwo_cli", "bot", "greedy"])
STAND_INS = {
    "AGENT": "ucb",
    "OPPONENT": "smart",
    "DEALS": "3",
    "RULES": "taiwan",
    "cmd:./my_bot": BOT,
    "cmd:python benchmarks/yardstick.py modelParameters136500": BOT,
}
SHORT_RUN = "--minutes 0.002 --num-envs 32 --num-steps 8 --evaluations 0 --final-deals 2 --belief-steps 0"
SMALL_BUDGETS = {
    "train": SHORT_RUN,
    "sweep": f"{SHORT_RUN} --seeds 2",
    "eval": "--deals 3",
    "tournament": "--deals 3",
    "exploit": "--deals 2 --samples 6",
    "serve": "--no-browser --port 0",
}


def commands(page):
    blocks = re.findall(r"^```sh\n(.*?)^```", page.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL)
    lines = "".join(blocks).replace("\\\n", "").splitlines()
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("bigtwo ")]


def shortened(command):
    words = [STAND_INS.get(word, word) for word in command]
    if "--resume" in words:
        return words
    budget = "--minutes 0.002" if "--extend" in words else SMALL_BUDGETS.get(words[0], "")
    return words + budget.split()


def provide_files(page_commands):
    for name, source in FILES.items():
        Path(name).parent.mkdir(exist_ok=True)
        shutil.copy(ROOT / source, name)
    text = "\n".join(map(" ".join, page_commands))
    if "runs/mine" in text and "--out runs/mine" not in text:
        train(tiny(out="runs/mine"))
    if "deals.jsonl" in text and "--record deals.jsonl\n" not in text:
        assert main(["eval", "smart", "--against", "greedy", "--deals", "2", "--fresh", "--record", "deals.jsonl"]) == 0


@pytest.fixture
def chat_server(monkeypatch):
    with ChatServer() as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        yield


@pytest.mark.slow
@pytest.mark.parametrize("page", list(filter(commands, PAGES)), ids=lambda page: page.name)
@pytest.mark.usefixtures("chat_server")
def test_commands_run(page, monkeypatch):
    if "cmd:node" in page.read_text(encoding="utf-8") and not shutil.which("node"):
        pytest.skip("needs node")
    monkeypatch.setattr("bigtwo_cli.web.server.Server.run", lambda server: None)
    provide_files(commands(page))
    for command in commands(page):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"quit\n"), encoding="utf-8"))
        assert main(shortened(command)) == 0, shlex.join(command)
        for saved in Path().glob("bigtwo-*.jsonl"):  # Two sittings may begin within one second here.
            saved.unlink()
