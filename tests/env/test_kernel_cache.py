"""The cache may save time and do nothing else. Each test compiles a small kernel in processes of its own."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals, limits or forks")

HELPERS = """
import numpy as np
from bigtwo_env.compiling.jit import inline

STEP, TABLE = 1, np.array([10])

@inline
def helper(number):
    return number + STEP + TABLE[0] + 100
"""
KERNEL = """
from bigtwo_env.compiling.jit import kernel
{imports}

@kernel
def answer(number):
    return {call}(number)
"""
ASK = "from package.kernels import answer\nprint(answer(0))"
USERS_CODE = """
import numba
from numba.experimental import jitclass

@jitclass([("size", numba.int64)])
class Box:
    def __init__(self, size):
        self.size = size

@numba.njit(cache=True)
def double(number):
    return 2 * number
"""
# A compile that never ends and loses every KeyboardInterrupt, as LLVM's callbacks do. It presses Ctrl-C itself.
ENDLESS_COMPILE = """
import contextlib, os, signal, time
from numba.core.dispatcher import _FunctionCompiler

def compile(*_):
    with contextlib.suppress(KeyboardInterrupt):
        os.kill(os.getpid(), signal.SIGINT)
        time.sleep(600)
    time.sleep(600)

signal.signal(signal.SIGINT, signal.default_int_handler)
"""


def write(imports="from .helpers import helper", call="helper"):
    Path("package").mkdir(exist_ok=True)
    Path("package/__init__.py").write_text("from .helpers import helper as exported", encoding="utf-8")
    Path("package/helpers.py").write_text(HELPERS, encoding="utf-8")
    Path("package/kernels.py").write_text(KERNEL.format(imports=imports, call=call), encoding="utf-8")


def run(first="", cache="cache"):
    """The kernel's answer, and whether it was compiled."""
    return outcome(start(f"{first}\n{ASK}", cache))


def start(program, cache="cache"):
    variables = {name: value for name, value in os.environ.items() if name not in ("HOME", "XDG_CACHE_HOME")}
    pipe, command = subprocess.PIPE, [sys.executable, "-B", "-c", program]
    return subprocess.Popen(command, env=variables | {"NUMBA_CACHE_DIR": cache}, stdout=pipe, stderr=pipe)


def ending(process):
    with process:
        try:
            return process.communicate(timeout=120)
        finally:
            process.kill()


def outcome(process):
    out, err = ending(process)
    assert process.returncode == 0, err.decode()
    assert len(err.splitlines()) <= 1, err.decode()
    return int(out), b"compiling" in err


def edit(old, new):
    Path("package/helpers.py").write_text(HELPERS.replace(old, new), encoding="utf-8")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("imports", "call", "old", "new"),
    [
        ("from .helpers import helper", "helper", "+ 100", "+ 101"),
        ("from package import exported", "exported", "TABLE = 1,", "TABLE = 2,"),
        ("import package.helpers", "package.helpers.helper", "[10]", "[11]"),
    ],
)
def test_an_edited_kernel_is_never_served_from_the_cache(imports, call, old, new):
    write(imports, call)
    assert [run(), run()] == [(111, True), (111, False)]
    edit(old, new)
    assert run() == (112, True)


@pytest.mark.slow
def test_the_users_numba_code_is_left_alone():
    write()
    Path("users.py").write_text(USERS_CODE, encoding="utf-8")
    assert run() == (111, True)
    using = "import bigtwo_env, users\nassert users.double(users.Box(4).size) == 8\n"
    assert run(using + "assert not users.double.stats.cache_hits") == (111, False)
    assert run(using + "assert users.double.stats.cache_hits") == (111, False)


def flipped(content):
    middle = len(content) // 2
    return content[:middle] + bytes([content[middle] ^ 1]) + content[middle + 1 :]


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
@pytest.mark.parametrize("damage", [lambda content: content[: len(content) // 2], flipped], ids=["cut", "flipped"])
@pytest.mark.slow
def test_a_damaged_entry_is_compiled_again_and_mended(suffix, damage):
    write()
    run()
    (file,) = Path("cache").rglob(f"*.{suffix}")
    file.write_bytes(damage(file.read_bytes()))
    assert [run(), run()] == [(111, True), (111, False)]


@posix
def test_a_full_disk_leaves_no_file_and_no_error():
    write()
    assert run("import resource\nresource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))") == (111, True)
    assert list(Path("cache").iterdir()) == []


def test_with_no_writable_folder_an_edited_helper_is_still_seen():
    write()
    Path("cache").touch()
    assert run() == (111, True)
    edit("+ 100", "+ 101")
    assert run() == (112, True)


@posix
def test_a_user_with_no_home_folder_gets_no_cache():
    write()
    assert run("import pwd\npwd.getpwuid = {}.__getitem__", cache="") == (111, True)
    assert [path.name for path in Path().iterdir()] == ["package"]


@pytest.mark.slow
def test_processes_may_compile_at_once():
    write()
    assert [outcome(process)[0] for process in [start(ASK) for _ in range(3)]] == [111] * 3
    assert run()[0] == 111
    assert sorted(file.suffix for file in Path("cache").iterdir()) == [".nbc", ".nbi"]


def test_a_kernel_may_be_called_by_another_and_while_its_module_is_imported():
    write()
    with Path("package/kernels.py").open("a", encoding="utf-8") as file:
        file.write("@kernel\ndef outer(number):\n    return answer(number)\nassert answer(1.0) == 112")
    assert [run("from package.kernels import outer\nassert outer(1) == 112")[0] for _ in range(2)] == [111, 111]


@posix
@pytest.mark.parametrize(
    ("program", "status"),
    [
        (ASK, -signal.SIGINT),
        (f"try:\n exec({ASK!r})\nexcept KeyboardInterrupt:\n raise SystemExit(7)", 7),
        (
            "from bigtwo_env.support.threads import side_by_side\nfrom package.kernels import answer\n"
            "side_by_side(lambda part: part and answer(part), [0, 1])",
            -signal.SIGINT,
        ),
        (
            "import sys\nfrom bigtwo_cli.main import main\nfrom bigtwo_env import Rules\nRules().kind('3D')\n"
            "sys.argv[1:] = 'eval greedy --workers 2'.split()\n_FunctionCompiler.compile = compile\nsys.exit(main())",
            130,
        ),
    ],
    ids=["plain", "caught", "on a thread", "in the arena"],
)
def test_ctrl_c_ends_a_compile(program, status):
    write()
    patch = "" if "_FunctionCompiler" in program else "_FunctionCompiler.compile = compile\n"
    ending(process := start(ENDLESS_COMPILE + patch + program))
    assert process.returncode == status


@posix
def test_a_child_forked_during_a_compile_can_compile():
    write()
    program = """
import os, signal, threading, time, warnings
from numba.core.compiler_lock import global_compiler_lock
from package.kernels import answer

warnings.simplefilter("ignore")
compiling = threading.Event()
threading.Thread(target=global_compiler_lock(lambda: (compiling.set(), time.sleep(1)))).start()
compiling.wait()
if os.fork():
    os._exit(os.wait()[1] != 0)
signal.alarm(100)
print(answer(0))
"""
    assert outcome(start(program))[0] == 111
