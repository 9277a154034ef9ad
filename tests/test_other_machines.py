"""What the repository must hold for machines that the tests do not run on."""

import re
import shutil
import subprocess
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement

ROOT = Path(__file__).parents[1]


def read(name):
    return (ROOT / name).read_text(encoding="utf-8")


def requirements():
    return map(Requirement, tomllib.loads(read("pyproject.toml"))["project"]["dependencies"])


def test_colab_keeps_its_own_packages():
    listed = """filelock=4.2.4 gymnasium=1.4.0 jinja2=3.1.6 llvmlite=0.44.0 matplotlib=3.10.0 numba=0.61.2 numpy=2.1.3
        pandas=2.2.3 pillow=11.3.0 platformdirs=4.13.6 pydantic=2.14.1 rich=13.9.4 safetensors=0.8.0 tensorboard=2.21.0
        torch=2.11.0"""  # From pip-freeze.txt of googlecolab/backend-info.
    colab = dict(package.split("=") for package in listed.split())
    needs = [need for need in requirements() if need.name in colab]
    assert [need.name for need in needs if colab[need.name] not in need.specifier] == []


def test_a_fresh_install_takes_no_numba_newer_than_the_tested_one():
    major, minor = re.findall(r"numba==(\d+)\.(\d+)", read("constraints.txt"))[0]
    (numba,) = [need for need in requirements() if need.name == "numba" and not need.marker]
    assert f"{major}.{minor}" in numba.specifier
    assert f"{major}.{int(minor) + 1}" not in numba.specifier


def test_the_workflow_and_windows_run_the_steps_of_make_test():
    lint = re.findall(r"\$\(BIN\)/(.*)", read("Makefile").split("\nlint:")[1].split("\n\n")[0])
    tests = re.findall(r"PYTEST := \$\(BIN\)/(.*)", read("Makefile"))[0]
    steps = [*lint, f'{tests} -m "not slow"']
    assert re.findall(r"- run: (.*)", read(".github/workflows/test.yml"))[1:] == steps
    assert re.findall(r"\.venv\\Scripts\\(.*)", read("make.cmd").split("\n:test")[1]) == steps


@pytest.mark.skipif(not (shutil.which("git") and (ROOT / ".git").exists()), reason="needs a Git checkout")
def test_a_checkout_on_windows_changes_no_stored_byte(tmp_path):
    def git(*args, **options):
        return subprocess.run(["git", *args], cwd=ROOT, check=True, stdout=subprocess.PIPE, **options).stdout

    names = git("ls-files", "tests/stored", "*.safetensors").decode().splitlines()
    git("-c", "core.autocrlf=true", "checkout-index", f"--prefix={tmp_path.as_posix()}/", *names)
    assert len(names) > 10
    assert [name for name in names if (tmp_path / name).read_bytes() != git("cat-file", "blob", f":{name}")] == []
