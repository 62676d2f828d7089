"""Each case is a fresh process, since a process compiles a function only once."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import cmdp_core as cc
from cmdp_core.compiling import compile_cache

PROGRAM = """
import cmdp_core as cc
print(cc.ONS("logit", n_states=2, dim=1, norm_bound=1).distance_squared([[2]]))
"""


def start(cache, program=PROGRAM, folder=None, **variables):
    environment = os.environ | {"CMDP_LAB_CACHE": str(cache), **variables}
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "cwd": folder, "text": True}
    return subprocess.Popen([sys.executable, "-B", "-c", program], env=environment, **options)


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


@pytest.mark.parametrize("library", ["numba", "numpy"])
def test_another_version_of_a_library_has_another_folder(library, monkeypatch):
    assert compile_cache._hash_of_sources() == compile_cache.cache_folder().name
    monkeypatch.setattr(f"{library}.__version__", "0.0.1")
    assert compile_cache._hash_of_sources() != compile_cache.cache_folder().name


def test_the_core_runs_as_plain_python(tmp_path):
    assert not compiled(start(tmp_path, NUMBA_DISABLE_JIT="1"))


PAYER = """
from typing import NamedTuple
from cmdp_core.compiling.jit import compiled

@compiled
class Payer(NamedTuple):
    unused: float

    def backup(self, h, plan):
        plan.q[h, 0] = {pay}
"""
SOLVE = """
from cmdp_core.numerics.planning import empty_plan, np, solve
plan = empty_plan(1, 1, 1)
solve(Payer(0.0), plan, np.zeros((1, 1), np.int64), True)
print(plan.values[0, 0])
"""


@pytest.mark.parametrize("module", ["mine", "cmdp_core.contextual.new_folder.mine"])
def test_an_edit_is_never_missed(tmp_path, module):
    skipped = shutil.ignore_patterns("viz", "__pycache__")
    shutil.copytree(Path(cc.__file__).parent, tmp_path / "cmdp_core", ignore=skipped)
    source = tmp_path / f"{module.replace('.', '/')}.py"
    source.parent.mkdir(exist_ok=True)
    for pay in 1, 2:
        source.write_text(PAYER.format(pay=pay))
        process = start(tmp_path / "cache", f"from {module} import Payer{SOLVE}", tmp_path)
        assert float(process.communicate()[0]) == pay
    assert len(list(tmp_path.rglob("*.bin"))) == (0 if module == "mine" else 2)


def test_a_class_defined_again_runs_its_new_code(tmp_path):
    program = "".join(PAYER.format(pay=pay) + SOLVE for pay in (1, 2))
    assert start(tmp_path, program).communicate()[0].split() == ["1.0", "2.0"]
