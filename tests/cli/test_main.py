import errno
import io
import json
import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from bigtwo_cli.main import COMMANDS, main


def test_help_lists_the_commands_without_importing_the_engine():
    program = "import sys; from bigtwo_cli.main import main; main(['--help']); assert 'numpy' not in sys.modules"
    printed = subprocess.run([sys.executable, "-c", program], check=True, capture_output=True, text=True).stdout
    assert all(name in printed for name in COMMANDS)


@pytest.mark.parametrize("name", COMMANDS)
def test_each_command_has_help_and_refuses_an_unknown_flag(name, capsys):
    for flag, status in (("--help", 0), ("--no-such-flag", 2)):
        with pytest.raises(SystemExit) as ended:
            main([name, flag])
        assert ended.value.code == status
    assert f"bigtwo {name}" in capsys.readouterr().out


def test_a_misspelt_command_gets_the_nearest(capsys):
    assert main(["trian"]) == 2
    assert "did you mean 'train'" in capsys.readouterr().err


def test_bench_measures_the_engine_and_the_trainer(capsys):
    assert main(["bench", "--seconds", "0.05", "--json"]) == 0
    figures = json.loads(capsys.readouterr().out)
    assert len(figures) == 6
    assert min(figures.values()) > 0


@pytest.mark.skipif(sys.platform == "win32", reason="Windows takes the cache folder from no variable")
def test_kernels_compile_once_and_say_so_and_write_only_to_the_users_cache(tmp_path):
    program = [sys.executable, "-c", "from bigtwo_env import Rules; print(Rules().kind('3D 3H'))"]
    variables = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    variables |= {"HOME": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path / "cache")}
    first, second = (subprocess.run(program, check=True, capture_output=True, text=True, env=variables) for _ in "12")
    assert first.stdout == second.stdout == "pair\n"
    assert ("compiling" in first.stderr, second.stderr) == (True, "")
    assert list(tmp_path.rglob("*.nbi"))


class Failing(io.RawIOBase):
    def __init__(self, number):
        self.error = OSError(number, os.strerror(number))

    def writable(self):
        return True

    def write(self, data):
        if self.error:
            raise self.error
        return len(data)


@pytest.mark.parametrize(
    "command",
    [
        "--help",
        "--version",
        "rules",
        "train --help",
        "eval greedy --against random --deals 1",
        "eval greedy --against random --deals 1 --json",
        "tournament greedy random --deals 1",
        "play --against greedy --hints greedy",
        "bot greedy",
    ],
)
@pytest.mark.parametrize(("fault", "status"), [(None, 2), (errno.ENOSPC, 2), (errno.EPIPE, 141)])
def test_an_output_that_is_closed_or_full_gets_a_short_message(command, fault, status, monkeypatch, capsys):
    request = {"rules": {"hand_size": 1}, "seat": 0, "hand": "3D", "history": []}
    device = Failing(fault or 0)
    with monkeypatch.context() as patched:
        patched.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(json.dumps(request).encode()), "utf-8"))
        patched.setattr(sys, "stdout", fault and io.TextIOWrapper(io.BufferedWriter(device), "utf-8"))
        assert main(command.split()) == status
        device.error = None
    cause = os.strerror(fault) if fault else "it is closed"
    assert (f"bigtwo: cannot write to standard output: {cause}\n" in capsys.readouterr().err) == (status == 2)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_python_adds_no_error_of_its_own_at_exit():
    with Path("/dev/full").open("wb") as full:
        done = subprocess.run([sys.executable, "-m", "bigtwo_cli", "--help"], stdout=full, stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr) == (2, b"bigtwo: cannot write to standard output: No space left on device\n")


@pytest.mark.parametrize("args", [["rules", "--x\x1b[2J"], ["eval", "py:./a\x1b[2J.py:f"], ["rules", "bad.toml"]])
def test_an_escape_in_an_error_stays_text(args, capsys, monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path.copy())
    Path("bad.toml").write_text("players = \x1b[2J", encoding="utf-8")
    with suppress(SystemExit):
        main(args)
    complaint = capsys.readouterr().err
    assert "\\x1b[2J" in complaint and "\x1b" not in complaint


def test_training_without_torch_says_what_is_missing():
    program = "import sys; sys.modules['torch'] = None; from bigtwo_cli.main import main; sys.exit(main(['train']))"
    done = subprocess.run([sys.executable, "-c", program], capture_output=True)
    assert done.returncode == 2 and done.stderr.startswith(b"bigtwo: this needs PyTorch")
