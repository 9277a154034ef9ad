"""The cache may save time and do nothing else. Each test compiles a small kernel in processes of its own."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

HELPERS = """
import numpy as np
from bigtwo_env.engine.jit import inline

STEP, TABLE = 1, np.array([10])

@inline
def helper(number):
    return number + STEP + TABLE[0] + 100
"""
KERNEL = """
from bigtwo_env.engine.jit import kernel
{imports}

@kernel
def answer(number):
    return {call}(number)
"""


def write(imports="from .helpers import helper", call="helper"):
    Path("package").mkdir(exist_ok=True)
    Path("package/__init__.py").write_text("from .helpers import helper as exported", encoding="utf-8")
    Path("package/helpers.py").write_text(HELPERS, encoding="utf-8")
    Path("package/kernels.py").write_text(KERNEL.format(imports=imports, call=call), encoding="utf-8")


def run(first="", cache="cache"):
    """The kernel's answer, and whether it was compiled."""
    program = f"{first}\nfrom package.kernels import answer\nprint(answer(0))"
    variables = os.environ | {"NUMBA_CACHE_DIR": cache}
    done = subprocess.run([sys.executable, "-B", "-c", program], env=variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return int(done.stdout), "compiling" in done.stderr


def edit(old, new):
    Path("package/helpers.py").write_text(HELPERS.replace(old, new), encoding="utf-8")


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
