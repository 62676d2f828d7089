"""Each case is a fresh process, since a process compiles a function only once."""

import os
import subprocess
import sys

import pytest

PROGRAM = (
    "import cmdp_core as cc; print(cc.ONS('logit', n_states=2, dim=1).distance_squared([[2]]))"
)


def start(cache, **variables):
    environment = os.environ | {"CMDP_LAB_CACHE": str(cache), **variables}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([sys.executable, "-c", PROGRAM], env=environment, text=True, **pipes)


def compiled(process):
    """Whether the process had to compile. Its answer must be right either way."""
    answer, messages = process.communicate()
    assert float(answer) == 4, messages
    return "Compiling" in messages


pytestmark = pytest.mark.skipif("NUMBA_DISABLE_JIT" in os.environ, reason="nothing is compiled")


def test_two_first_starts_then_a_warm_one_then_a_damaged_cache(tmp_path):
    both = [start(tmp_path), start(tmp_path)]
    assert True in [compiled(process) for process in both]
    assert not compiled(start(tmp_path))
    for path in tmp_path.rglob("*.bin"):
        path.write_bytes(path.read_bytes()[:-100] + bytes(100))
    assert compiled(start(tmp_path))
    assert not compiled(start(tmp_path))


def test_an_unwritable_cache_costs_only_time(tmp_path):
    (tmp_path / "a file").touch()
    assert compiled(start(tmp_path / "a file" / "cache"))


def test_the_core_runs_as_plain_python(tmp_path):
    assert not compiled(start(tmp_path, NUMBA_DISABLE_JIT="1"))
