import errno
import gzip
import io
import json
import tracemalloc
from contextlib import suppress
from itertools import repeat
from pathlib import Path
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bigtwo_env import BigTwoError, Game, IllegalPlay, RulesError, read_records, replay, write_records
from random_tables import play_on, random_game

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=150)
SHORT = {"rules": {"players": 2}, "hands": ["3D 9S", "4C 5H KD"], "plays": ["3D", "4C", "9S"], "scores": [2, -2]}
LINE = json.dumps(SHORT)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "deals.jsonl"


def test_records_round_trip(path):
    rng = Random(0)
    records = [play_on(random_game(rng), rng, turns=rng.choice([0, 9, 1000, 1000])).record() for _ in range(25)]
    assert write_records(path, iter(records)) == 25
    assert list(read_records(path)) == records
    assert [replay(record).record() for record in read_records(path)] == records


def test_rules_hands_and_plays_are_enough_even_with_a_spare_card():
    game = play_on(Game({"players": 3}, seed=1), Random(1))
    assert replay({key: game.record()[key] for key in ("rules", "hands", "plays")}).scores == game.scores


def test_unknown_keys_are_written_and_ignored(path):
    write_records(path, [SHORT | {"note": "mine"}])
    assert json.loads(path.read_text(encoding="utf-8")) == SHORT | {"format": 2, "note": "mine"}
    assert list(read_records(path)) == [SHORT | {"format": 2}]


def test_each_record_is_on_disk_before_the_next_is_asked_for(path):
    def failing():
        yield SHORT
        assert len(list(read_records(path))) == 1
        raise OSError("the producer's own")

    with pytest.raises(OSError, match="the producer's own"):
        write_records(path, failing())
    assert len(list(read_records(path))) == 1


def test_writing_refuses_a_used_file_a_missing_folder_and_a_wrong_record(path):
    with pytest.raises(BigTwoError, match="record 2: the record has no 'rules'"):
        write_records(path, [SHORT, {}])
    kept = path.read_bytes()
    with pytest.raises(BigTwoError, match="already exists"):
        write_records(path, [SHORT])
    assert path.read_bytes() == kept
    with pytest.raises(BigTwoError, match="cannot write"):
        write_records(path / "below", [SHORT])


def test_memory_does_not_grow_with_the_file(path):
    replay(SHORT)
    tracemalloc.start()
    try:
        write_records(path, repeat(SHORT | {"agents": ["x" * 5000] * 2}, 500))
        assert sum(replay(record).over for record in read_records(path)) == 500
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < path.stat().st_size / 5


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le"])
def test_files_are_read_as_editors_save_them(path, encoding):
    typed = '{"Rules": {"Players": 2}, "HANDS": ["方塊3，黑桃9", ["4c", "5h", "kd"]], "plays": ["♦3", "過", "9♠"]}'
    path.write_bytes(f"\r\n{LINE}\r\n \r\n\ufeff{typed}".encode(encoding))
    assert [replay(record).scores for record in read_records(path)] == [(2, -2), (3, -3)]


@pytest.mark.parametrize(
    ("encoding", "names"),
    [("gbk", ["张三", "李四"]), ("big5", ["張三", "李四"]), ("big5", ["成功", "許"]), ("cp1252", ["José", "Josè"])],
    ids=["gbk", "big5", "big5 with the byte of a backslash", "cp1252"],
)
def test_a_legacy_encoding_is_refused_and_garbles_no_name(path, encoding, names):
    path.write_bytes(f"{LINE}\n{json.dumps(SHORT | {'agents': names}, ensure_ascii=False)}\n".encode(encoding))
    with pytest.raises(BigTwoError, match=r"line 2: .*save the file as UTF-8"):
        list(read_records(path))


OTHER = SHORT | {"plays": ["3D"], "scores": None}


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "text",
    [
        f"{LINE}\n{json.dumps(OTHER)}\n",
        json.dumps(SHORT, indent=2) + json.dumps(OTHER, indent="\t"),
        json.dumps([SHORT, OTHER]),
        json.dumps([SHORT, OTHER], indent=2).replace("\n", "\r\n"),
        f"[{LINE}]\n[]\n[{json.dumps(OTHER)}]",
    ],
    ids=["lines", "indented", "array", "indented array", "joined arrays"],
)
def test_files_are_read_as_programs_save_them(path, text, encoding, pack):
    path.write_bytes(pack(text.encode(encoding)))
    assert list(read_records(path)) == [SHORT, OTHER]


def test_a_file_named_gz_is_written_compressed(tmp_path):
    write_records(path := tmp_path / "deals.jsonl.gz", [SHORT, OTHER])
    assert json.loads(gzip.decompress(path.read_bytes()).splitlines()[1])["plays"] == ["3D"]
    assert [record["plays"] for record in read_records(path)] == [SHORT["plays"], ["3D"]]


def test_an_array_on_one_line_is_streamed(path):
    path.write_bytes(gzip.compress(json.dumps([SHORT | {"agents": ["x" * 5000] * 2}] * 500).encode()))
    replay(SHORT)
    tracemalloc.start()
    try:
        assert sum(1 for _ in read_records(path)) == 500
        assert tracemalloc.get_traced_memory()[1] < 1_000_000
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("start", "filler"), [(b"", b" "), (b"", b"\n"), (b'{"a": "', b"x"), (b'[{"a": [', b"1,\n"), (b"[", b"\n")]
)
def test_a_gzip_bomb_is_refused_at_the_limit(path, start, filler):
    path.write_bytes(gzip.compress(start + filler * 64) + gzip.compress(filler * 1_000_000) * 2000)
    with pytest.raises(BigTwoError, match="limit of 1,000,000"):
        list(read_records(path))


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (gzip.compress(f"{LINE}\n".encode()) + gzip.compress(LINE.encode())[:-20], "damaged or cut short"),
        (f"[{LINE}, 7]".encode(), "line 1, item 2: a record must be an object"),
        (f"[{LINE}\n{LINE}]".encode(), "line 2: .*must follow item 1"),
        (f"[{LINE},".encode(), "at the end of the file"),
        (f'{LINE}\n{{\n"rules":\n}}'.encode(), "line 2: not valid JSON .*on line 4"),
    ],
    ids=["gzip", "item", "comma", "end", "indented"],
)
def test_damage_is_named_after_the_records_before_it_are_read(path, data, cause):
    path.write_bytes(data)
    records = read_records(path)
    assert next(records) == SHORT
    with pytest.raises(BigTwoError, match=cause):
        next(records)


def test_numbers_may_be_text_and_any_optional_key_null():
    assert replay(SHORT | {"format": "1", "leader": "0", "scores": ["+2", "-2"]}).scores == (2, -2)
    assert replay(SHORT | dict.fromkeys(["format", "shown", "leader", "scores", "agents"])).scores == (2, -2)


def test_an_empty_play_is_a_pass():
    assert replay(SHORT | {"plays": ["3D", "", "9S"], "scores": None}).scores == (3, -3)


def test_a_full_disk_leaves_whole_lines(path, monkeypatch):
    class SmallDisk(io.FileIO):
        def write(self, data):
            if (room := 3 * len(LINE) - self.tell()) <= 0:
                raise OSError(errno.ENOSPC, "No space left on device")
            return super().write(data[:room])

    with monkeypatch.context() as patch:
        patch.setattr(Path, "open", lambda name, mode, **_: SmallDisk(name, mode))
        with pytest.raises(BigTwoError, match="No space left"):
            write_records(path, [SHORT] * 5)
    assert list(read_records(path)) == [SHORT | {"format": 2}] * 2


def test_a_record_that_could_not_be_read_again_is_not_written(path):
    with pytest.raises(BigTwoError, match=r"record 1: .*limit of 1,000,000"):
        write_records(path, [SHORT | {"note": "x" * 1_000_000}])


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (LINE[:-9], "not valid JSON"),
        ("[]", "must be an object"),
        ('{"format": 3, "deal": "?"}', "format 3 is newer"),
        (json.dumps(SHORT | {"plays": None}), "no 'plays'"),
        (json.dumps(SHORT | {"plays": "3D"}), "plays must be a list"),
        (json.dumps(SHORT | {"Plays": []}), "'plays' twice"),
        (LINE[:-1] + ', "plays": []}', "'plays' twice"),
        (json.dumps(SHORT | {"scores": ["2", "n/a"]}), "a score cannot be 'n/a'"),
        (json.dumps(SHORT | {"rules": {"bomb": True}}), "did you mean 'bombs'"),
        pytest.param("[" * 500_000, "not valid JSON", id="nested"),
        pytest.param(" " * 1_000_001, "limit of 1,000,000", id="long"),
    ],
)
def test_a_wrong_line_is_named_after_the_lines_before_it_are_read(path, line, cause):
    path.write_text(f"{LINE}\n\n{line}\n", encoding="utf-8")
    records = read_records(path)
    assert next(records) == SHORT
    with pytest.raises(BigTwoError, match=f"deals.jsonl, line 3: .*{cause}"):
        next(records)


@pytest.mark.parametrize(
    ("change", "error", "cause"),
    [
        ({"plays": ["3D", "KD", "9S"]}, IllegalPlay, "turn 3: 9S .* does not beat KD"),
        ({"plays": ["3D", "4X"]}, BigTwoError, "turn 2: 'X'"),
        ({"plays": ["3D", "4C", "9S", "KD"]}, IllegalPlay, "turn 4: the deal is over"),
        ({"plays": ["3D"]}, BigTwoError, "the deal is not over"),
        ({"scores": [3, -3]}, BigTwoError, r"stated as \[3, -3\].*give \[2, -2\]"),
    ],
)
def test_replay_names_what_is_wrong(change, error, cause):
    with pytest.raises(error, match=cause):
        replay(SHORT | change)


def test_rules_in_a_record_are_never_a_path(tmp_path):
    (rules := tmp_path / "two.toml").write_text("players = 2", encoding="utf-8")
    for stored in (str(rules), rules, {"base": str(rules)}):
        with pytest.raises(RulesError, match="unknown preset"):
            replay(SHORT | {"rules": stored})


values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=4) | st.sampled_from(["3D", "pass"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=2), inner, max_size=2),
    max_leaves=5,
)


@seeded
@given(st.sampled_from([*SHORT, "shown", "format", "agents"]), values)
def test_any_value_gives_a_game_or_a_big_two_error(key, value):
    with suppress(BigTwoError):
        assert replay(SHORT | {key: value}).rules.players == 2


@seeded
@given(st.integers(0, len(LINE)), st.binary(max_size=8), st.integers(0, 8))
def test_any_damage_to_a_file_gives_games_or_a_big_two_error(tmp_path_factory, place, noise, lost):
    path = tmp_path_factory.getbasetemp() / "damaged.jsonl"
    path.write_bytes(LINE.encode()[:place] + noise + LINE.encode()[place + lost :])
    with suppress(BigTwoError):
        assert all(isinstance(replay(record), Game) for record in read_records(path))


@pytest.mark.parametrize(
    ("typed", "name"),
    [
        ("Mei ", "Mei"),
        ("\u3000Mei\t", "Mei"),
        ("\ufeffMei\u200b", "Mei"),
        ("Mei\u00a0 Ling", "Mei Ling"),
        ("Jose\u0301", "Jos\u00e9"),
        ("\u1100\u1175\u11b7", "\uae40"),
        ("mei", "mei"),
        (" ", None),
        (None, None),
    ],
    ids=ascii,
)
def test_a_name_has_one_spelling(path, typed, name):
    path.write_text(json.dumps(SHORT | {"agents": [typed, "Bob"]}), encoding="utf-8")
    assert next(read_records(path))["agents"] == [name, "Bob"]
