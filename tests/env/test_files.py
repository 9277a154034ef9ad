from pathlib import Path

import pytest

from bigtwo_env import BigTwoError, Rules
from bigtwo_env.files import read_toml, write_whole


@pytest.mark.parametrize("encoding", ["gbk", "big5"])
@pytest.mark.parametrize(
    "line", ['out = "runs/測試"', 'out = "runs/成功"', 'against = ["smart", "測試"]', "測試 = 1"], ids=ascii
)
def test_a_value_in_a_legacy_encoding_is_refused(tmp_path, encoding, line):
    (path := tmp_path / "config.toml").write_bytes(f"steps = 5\n{line}\n".encode(encoding))
    with pytest.raises(BigTwoError, match=r"another encoding.*save the file as UTF-8"):
        read_toml(path)


@pytest.mark.parametrize("encoding", ["gbk", "big5"])
def test_a_comment_in_a_legacy_encoding_is_harmless(tmp_path, encoding):
    (path := tmp_path / "config.toml").write_bytes('# 測試\nout = "runs/#1"  # 成功\n'.encode(encoding))
    assert read_toml(path) == {"out": "runs/#1"}


@pytest.mark.parametrize("escape", ["\x1b[2J", "\x9b2J", "\u202e"], ids=ascii)
def test_no_message_can_steer_a_terminal(escape):
    with pytest.raises(BigTwoError) as refusal:
        Rules.load(f"{escape}.toml")
    assert str(refusal.value).isprintable()
    assert str(BigTwoError(f"one\n{escape}")) == f"one\n{ascii(escape)[1:-1]}"


@pytest.fixture
def held_open(monkeypatch, tmp_path):
    """A file whose replacement is refused so many times, as on Windows while another program reads it."""

    def hold(times):
        refusals, replace = iter(range(times)), Path.replace

        def refuse_at_first(draft, path):
            if next(refusals, None) is not None:
                raise PermissionError(13, "Access is denied")
            return replace(draft, path)

        monkeypatch.setattr(Path, "replace", refuse_at_first)
        monkeypatch.setattr("time.sleep", lambda _: None)
        (path := tmp_path / "policy").write_bytes(b"old")
        return path

    return hold


def test_a_refused_rename_is_tried_again(held_open):
    write_whole(path := held_open(3), b"new")
    assert path.read_bytes() == b"new"


def test_a_file_that_stays_open_is_kept_as_it_was(held_open):
    with pytest.raises(BigTwoError, match="Access is denied"):
        write_whole(path := held_open(1000), b"new")
    assert [file.read_bytes() for file in path.parent.iterdir()] == [b"old"]
