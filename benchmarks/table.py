"""Measures `bigtwo serve`: its start, its answers under load, and its levels. docs/browser.md has the figures."""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from http.client import HTTPConnection
from pathlib import Path
from threading import Event
from typing import Literal

import numpy as np
import tyro

from bigtwo_agents import evaluate
from bigtwo_agents.statistics.intervals import interval
from bigtwo_cli.web.tables.opponents import LEVELS

Part = Literal["speed", "waiting", "levels"]
SLOW_BOT = """
import json, sys, time
for request in map(json.loads, sys.stdin):
    time.sleep(3)
    print(json.dumps({"id": request["id"], "play": request["legal"][0]}), flush=True)
"""
SECOND_SEAT_CHOOSES = {"rules": "standard", "hands": ["3D 4D 5C", "6D 7D 8C", "9D TD JC", "QD KD AC"], "plays": []}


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
    return summary(seconds)


def summary(seconds: np.ndarray | list[float]) -> str:
    return "median {:.0f} ms, 95% within {:.0f} ms, longest {:.0f} ms".format(
        *1000 * np.quantile(seconds, [0.5, 0.95, 1])
    )


@contextmanager
def served(*flags: str, **environment: str) -> Iterator[int]:
    """The port of a server that runs meanwhile."""
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "bigtwo_cli", "serve", "--port", "0", "--no-browser", "--folder", folder]
        with subprocess.Popen(
            [*command, *flags], stdout=subprocess.PIPE, text=True, env=os.environ | environment
        ) as server:
            try:
                yield int(re.search(r":(\d+)/", server.stdout.readline())[1])
            finally:
                server.terminate()


def speed(tables: int) -> None:
    start = time.perf_counter()
    with served() as port:
        Client(port).ask("home")
        print(f"the page is up after {time.perf_counter() - start:.1f} s")
        for pause, with_review in ((0.5, False), (0.5, True), (0, False), (0, True)):
            how = f"{pause} s between moves{', beside reviews' * with_review}"
            print(f"{tables} tables, {how}: {load_test(port, tables, pause, with_review)}", flush=True)


def waiting() -> None:
    """One table's moves, alone and while another waits. The kernel cache is empty, so `champion` must be compiled."""
    with tempfile.TemporaryDirectory() as folder:
        (bot := Path(folder, "slow.py")).write_text(SLOW_BOT, encoding="utf-8")
        with served("--against", f'slow=cmd:"{sys.executable}" "{bot}"', NUMBA_CACHE_DIR=folder) as port:
            (player := Client(port)).play(1, 0)
            print(f"alone: {summary(player.play(6, 0.02))}", flush=True)
            for opponent, what in (("slow", "a slow bot"), ("champion", "a first compilation")):
                with ThreadPoolExecutor(1) as pool:
                    asked = {"record": SECOND_SEAT_CHOOSES, "turns": 0, "agent": opponent}
                    other = Client(port).ask("try-again", asked)
                    move = {"version": other["version"], "cards": ["3D"]}
                    stuck, seconds = pool.submit(Client(port).ask, f"tables/{other['id']}/play", move), []
                    while not stuck.done():
                        seconds += Client(port).play(1, 0.02)
                    stuck.result()
                print(f"while another table waits for {what}: {summary(seconds)} ({len(seconds)} moves)", flush=True)


def levels(seed: int, champion_deals: int) -> None:
    for name, spec in LEVELS.items():
        deals = champion_deals if name == "champion" else 5000
        results = (evaluate(spec, LEVELS[against], deals=deals, seed=seed) for against in ("casual", "expert"))
        print(f"| {name} | {deals:,} |", " | ".join(interval(one.mean, one.ci95) for one in results), "|", flush=True)


def main(
    tables: int = 20,
    seed: int = 2026,
    champion_deals: int = 1000,
    parts: tuple[Part, ...] = ("speed", "waiting", "levels"),
) -> None:
    if "speed" in parts:
        speed(tables)
    if "waiting" in parts:
        waiting()
    if "levels" in parts:
        levels(seed, champion_deals)


if __name__ == "__main__":
    tyro.cli(main)
