"""Measures `bigtwo serve`: its start, its answers under load, and its levels. docs/browser.md has the figures."""

import json
import re
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from threading import Event
from typing import Literal

import numpy as np
import tyro

from bigtwo_agents import evaluate
from bigtwo_agents.statistics.intervals import interval
from bigtwo_cli.web.tables.opponents import LEVELS

Part = Literal["speed", "levels"]


class Client:
    def __init__(self, port: int) -> None:
        self._connection = HTTPConnection("127.0.0.1", port)

    def ask(self, path: str, body: dict | None = None) -> dict:
        self._connection.request("GET" if body is None else "POST", f"/api/{path}", body and json.dumps(body))
        response = self._connection.getresponse()
        reply = json.loads(response.read())
        assert response.status == 200, reply
        return reply

    def play(self, deals: int, pause: float) -> list[float]:
        """The seconds that each move took to be answered, with the agents' turns after it."""
        state, seconds = self.ask("tables", {"opponent": "expert", "deals": deals}), []
        self.table = f"tables/{state['id']}"
        while not state["match_over"]:
            time.sleep(np.random.uniform(0, 2 * pause))
            deed, move = ("next", {}) if state["ending"] else ("play", {"cards": state["legal"][-1]["cards"]})
            start = time.perf_counter()
            state = self.ask(f"{self.table}/{deed}", {"version": state["version"], **move})
            seconds.append(time.perf_counter() - start)
        return seconds

    def review_until(self, stop: Event) -> None:
        record = self.ask(f"{self.table}/deals/1")["record"]
        while not stop.is_set():
            self.ask("review", {"record": record, "seat": 0})


def load_test(port: int, tables: int, pause: float, with_review: bool) -> str:
    (reviewer := Client(port)).play(1, 0)
    with ThreadPoolExecutor(tables + 1) as pool:
        stop = Event()
        reviews = [pool.submit(reviewer.review_until, stop)] if with_review else []
        try:
            seconds = np.concatenate(list(pool.map(lambda _: Client(port).play(4, pause), range(tables))))
        finally:
            stop.set()
        for review in reviews:
            review.result()
    return f"median {1000 * np.median(seconds):.0f} ms, 95% within {1000 * np.quantile(seconds, 0.95):.0f} ms"


def speed(tables: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "bigtwo_cli", "serve", "--port", "0", "--no-browser", "--folder", folder]
        start = time.perf_counter()
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                Client(port := int(re.search(r":(\d+)/", server.stdout.readline())[1])).ask("home")
                print(f"the page is up after {time.perf_counter() - start:.1f} s")
                for pause, with_review in ((0.5, False), (0.5, True), (0, False), (0, True)):
                    how = f"{pause} s between moves{', beside reviews' * with_review}"
                    print(f"{tables} tables, {how}: {load_test(port, tables, pause, with_review)}", flush=True)
            finally:
                server.terminate()


def levels(seed: int, champion_deals: int) -> None:
    for name, spec in LEVELS.items():
        deals = champion_deals if name == "champion" else 5000
        results = (evaluate(spec, LEVELS[against], deals=deals, seed=seed) for against in ("casual", "expert"))
        print(f"| {name} | {deals:,} |", " | ".join(interval(one.mean, one.ci95) for one in results), "|", flush=True)


def main(
    tables: int = 20, seed: int = 2026, champion_deals: int = 1000, parts: tuple[Part, ...] = ("speed", "levels")
) -> None:
    if "speed" in parts:
        speed(tables)
    if "levels" in parts:
        levels(seed, champion_deals)


if __name__ == "__main__":
    tyro.cli(main)
