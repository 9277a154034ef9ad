import json
import os
import subprocess
import sys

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


def test_kernels_compile_once_and_say_so_and_write_only_to_the_users_cache(tmp_path):
    program = [sys.executable, "-c", "from bigtwo_env import Rules; print(Rules().kind('3D 3H'))"]
    variables = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    variables |= {"HOME": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path / "cache")}
    first, second = (subprocess.run(program, check=True, capture_output=True, text=True, env=variables) for _ in "12")
    assert first.stdout == second.stdout == "pair\n"
    assert ("compiling" in first.stderr, second.stderr) == (True, "")
    assert list(tmp_path.rglob("*.nbi"))
