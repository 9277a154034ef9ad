from pathlib import Path

import pytest

from bigtwo_env import BigTwoError, Rules
from bigtwo_env.files import delete, write_whole


@pytest.mark.parametrize("encoding", ["gbk", "big5"])
@pytest.mark.parametrize(
    "line", ['base = "測試"', 'base = "#成功"', 'straights = ["34567", "測試"]', "測試 = 1"], ids=ascii
)
def test_a_value_in_a_legacy_encoding_is_refused(encoding, line):
    Path("house.toml").write_bytes(f"players = 3\n{line}\n".encode(encoding))
    with pytest.raises(BigTwoError, match=r"another encoding.*save the file as UTF-8"):
        Rules.load("house.toml")


@pytest.mark.parametrize("encoding", ["gbk", "big5", "utf-8-sig", "utf-16", "utf-32"])
def test_a_comment_in_any_encoding_is_harmless(encoding):
    Path("house.toml").write_bytes("# 測試\nplayers = 3  # 成功\n".encode(encoding))
    assert Rules.load("house.toml") == Rules(players=3)


def test_utf_16_that_is_cut_short_is_refused():
    Path("house.toml").write_bytes("players = 3".encode("utf-16")[:-1])
    with pytest.raises(BigTwoError, match="damaged or cut short"):
        Rules.load("house.toml")


@pytest.mark.parametrize("escape", ["\x1b[2J", "\x9b2J", "\u202e"], ids=ascii)
def test_no_message_can_steer_a_terminal(escape):
    with pytest.raises(BigTwoError) as refusal:
        Rules.load(f"{escape}.toml")
    assert str(refusal.value).isprintable()
    assert str(BigTwoError(f"one\n{escape}")) == f"one\n{ascii(escape)[1:-1]}"


@pytest.fixture
def held_open(monkeypatch, tmp_path):
    """A file for which a method of `Path` is refused so many times, as on Windows while another program reads it."""

    def hold(method, times):
        refusals, change = iter(range(times)), getattr(Path, method)

        def refuse_at_first(*arguments, **options):
            if next(refusals, None) is not None:
                raise PermissionError(13, "Access is denied")
            return change(*arguments, **options)

        monkeypatch.setattr(Path, method, refuse_at_first)
        monkeypatch.setattr("time.sleep", lambda _: None)
        (path := tmp_path / "policy").write_bytes(b"old")
        return path

    return hold


def test_a_refused_rename_is_tried_again(held_open):
    write_whole(path := held_open("replace", 3), b"new")
    assert path.read_bytes() == b"new"


def test_a_refused_deletion_is_tried_again(held_open):
    delete(path := held_open("unlink", 3))
    assert not path.exists()


def test_a_file_that_stays_open_is_kept_as_it_was(held_open):
    with pytest.raises(BigTwoError, match="Access is denied"):
        write_whole(path := held_open("replace", 1000), b"new")
    assert [file.read_bytes() for file in path.parent.iterdir()] == [b"old"]
