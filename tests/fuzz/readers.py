"""Fuzzes a reader of users' input with atheris. Any error but a `BigTwoError` is a fault.

pip install atheris
python tests/fuzz/readers.py READER [libFuzzer's options, such as -max_total_time=100]

The readers are cards, history, records, rules, requests and replies.
"""

import gzip
import io
import json
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

HAND = "4H 5D 5S 7C 8H 9D TS JC QD KH AS 2C 2S"
RECORD = {"format": 1, "rules": {"players": 2}, "hands": ["3D 9S", "4C 5H KD"], "shown": None}
RECORD |= {"plays": ["3D", "4C", "9S"], "scores": [2, -2], "agents": ["a", "b"]}
REQUEST = {"protocol": 1, "id": 0, "rules": {"base": "pagat", "hand_size": 2}, "seat": 1, "hand": "4H 5D"}
REQUEST |= {"shown": None, "counts": [1, 2, 2, 2], "history": [[0, "3D"]], "legal": ["pass", "4H", "5D"]}
RULES = (
    'base = "taiwan"\nplayers = 3 # 三\nhand_size = "1e1"\nsuits = "♦♣♥♠"\nstraights = ["A2345", 34567]\nbombs = True'
)
SAMPLES = {
    "cards": ["3D, 10h", "紅心35679", "♠3-7 ♥(4)", "three of diamonds", "[♦0] 🃃", "{Pass}", "6_DIAMONDS 黑桃二"],
    "history": ["3D,3C; pass", "[['3D', '3C'], []]", "3D,,5C", "3D 4C pass", "♦3、♣3，-\n", "3D | 4C / p"],
    "records": [json.dumps(RECORD) + "\n", json.dumps([RECORD, RECORD], indent=1), "\0" + json.dumps(RECORD)],
    "rules": [RULES, 'steps = 1\n[rules]\nopening_card = "3C"\nfive_card_plays = ["flush"]', 'rules = "pagat"'],
    "requests": [json.dumps(REQUEST)],
    "replies": ['{"id": 0, "play": "3D"}', '{"id": "0", "play": ["3D", "3C"]}'],
}


def readers(path):
    """Each reader as a function of bytes. Those that need a file write it at `path`."""
    from bigtwo_agents import load
    from bigtwo_agents.external.protocol import chosen_action, read_reply
    from bigtwo_agents.external.server import serve
    from bigtwo_env import Game, Rules, read_records, replay
    from bigtwo_env.notation import read_ranks
    from bigtwo_env.reading.history import read_position

    rules, game, agent = Rules(), Game({"players": 2}, hands=["3D 3C", "4D"]), load("greedy")

    def text(data):
        return data.decode(errors="surrogateescape")

    def saved(data):
        """A first byte of 0 asks for gzip, which chance would never produce."""
        path.write_bytes(gzip.compress(data[1:]) if data.startswith(b"\0") else data)
        return path

    return {
        "cards": lambda data: (read_ranks(text(data)), rules.kind(text(data))),
        "history": lambda data: read_position(rules, HAND, text(data)),
        "records": lambda data: [replay(record) for record in read_records(saved(data))],
        "rules": lambda data: Game(saved(data), seed=0).legal_plays(),
        "requests": lambda data: serve(lambda _: agent, rules, 0, io.BytesIO(data), io.BytesIO()),
        "replies": lambda data: chosen_action(game.view(game.turn).raw, 0, read_reply(data, 0)),
    }


def main(name, *options):
    import atheris

    # numba compiles the engine from its bytecode, so the engine must not be instrumented.
    modules = ["notation", "history", "reconstruct", "records", "rules", "deals.given"]
    modules += ["support.files", "support.json_stream", "support.validation"]
    watched = [*(f"bigtwo_env.{module}" for module in modules), "bigtwo_agents.external", "tomllib"]
    with tempfile.TemporaryDirectory() as folder:
        read = readers(Path(folder, "input"))[name]
        from bigtwo_env import BigTwoError

        for module_name, module in list(sys.modules.items()):
            if module_name.startswith(tuple(watched)):
                instrument(atheris, module, module_name)
        (corpus := Path(folder, "corpus")).mkdir()
        for number, sample in enumerate(SAMPLES[name]):
            (corpus / str(number)).write_bytes(sample.encode())

        def attempt(data):
            with suppress(BigTwoError):
                read(data)

        atheris.Setup([sys.argv[0], str(corpus), *options], attempt)
        atheris.Fuzz()


def instrument(atheris, owner, module_name):
    """The functions and methods that a module defines."""
    for value in list(vars(owner).values()):
        inner = getattr(value, "__func__", None) or getattr(value, "__wrapped__", value)
        if getattr(inner, "__module__", None) != module_name:
            continue
        if isinstance(inner, type):
            instrument(atheris, inner, module_name)
        elif hasattr(inner, "__code__"):
            atheris.instrument_func(inner)


if __name__ == "__main__":
    main(*sys.argv[1:])
