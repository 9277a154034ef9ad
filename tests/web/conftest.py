import json
import re
import subprocess
import sys
import threading
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from bigtwo_cli.web.server import Server
from bigtwo_cli.web.tables.opponents import Opponents
from bigtwo_env import Rules
from terminal import OWN_TERMINAL

LONGEST_WAIT = 120  # Seconds. A first compilation needs many.


class Client:
    """Asks the server that listens on `port`."""

    def ask(self, path, body=None, **headers):
        """The status, and the reply as JSON or else as text."""
        connection = HTTPConnection("127.0.0.1", self.port, timeout=LONGEST_WAIT)
        data = body if isinstance(body, bytes | None) else json.dumps(body)
        connection.request(
            "GET" if body is None else "POST", path, data, {k.replace("_", "-"): v for k, v in headers.items()}
        )
        self.response = response = connection.getresponse()
        text = response.read().decode()
        connection.close()
        return response.status, json.loads(text) if response.getheader("content-type") == "application/json" else text

    def __call__(self, path, body=None):
        status, reply = self.ask(f"/api/{path}", body)
        assert status == 200, reply
        return reply

    def do(self, state, deed, **body):
        return self(f"tables/{state['id']}/{deed}", {"version": state["version"], **body})

    def play_on(self, state):
        """The lowest play."""
        return self.do(state, "play", cards=next(play["cards"] for play in state["legal"] if play["cards"]))

    def finish(self, state):
        while not state["ending"]:
            state = self.play_on(state)
        return state


class Running(Client):
    """A server on a thread."""

    def __init__(self, guests=(), host="127.0.0.1", port=0, seed=1):
        self.server = Server(Path("deals").absolute(), Opponents(guests), Rules(), host, port, seed)
        self.link, self.port = self.server.link, urlsplit(self.server.link).port
        self.thread = threading.Thread(target=self.server.run)
        self.thread.start()

    def stop(self):
        self.server.stop()
        self.thread.join()
        self.server.close()


class Command(Client):
    """`bigtwo serve`, in a process of its own."""

    def __init__(self, *flags):
        words = [sys.executable, "-m", "bigtwo_cli", "serve", "--port", "0", "--no-browser", "--folder", "deals"]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        self.process = subprocess.Popen([*words, "--seed", "1", *flags], text=True, **pipes, **OWN_TERMINAL)
        self.port = int(re.search(r"http://127\.0\.0\.1:(\d+)/", self.process.stdout.readline())[1])

    def stop(self):
        with self.process:
            self.process.terminate()


def servers(kind):
    started = []

    def start(*arguments, **options):
        started.append(kind(*arguments, **options))
        return started[-1]

    yield start
    for server in started:
        server.stop()


@pytest.fixture
def command():
    yield from servers(Command)


@pytest.fixture
def start():
    yield from servers(Running)


@pytest.fixture
def api(start):
    return start()
