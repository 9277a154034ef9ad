import json
import threading
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from bigtwo_cli.web.server import Server
from bigtwo_cli.web.tables.opponents import Opponents
from bigtwo_env import Rules


class Running:
    """A server on a thread, and a way to ask it."""

    def __init__(self, guests=(), host="127.0.0.1", port=0, seed=1):
        self.server = Server(Path("deals").absolute(), Opponents(guests), Rules(), host, port, seed)
        self.link, self.port = self.server.link, urlsplit(self.server.link).port
        self.thread = threading.Thread(target=self.server.run)
        self.thread.start()

    def ask(self, path, body=None, **headers):
        """The status, and the reply as JSON or else as text."""
        connection = HTTPConnection("127.0.0.1", self.port, timeout=120)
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

    def stop(self):
        self.server.stop()
        self.thread.join()
        self.server.close()


@pytest.fixture
def start():
    started = []

    def start(*arguments, **options):
        started.append(Running(*arguments, **options))
        return started[-1]

    yield start
    for running in started:
        running.stop()


@pytest.fixture
def api(start):
    return start()
