"""Work that cannot fit is refused before it starts."""

import subprocess
import sys

import pytest

import cmdp_core as cc
from cmdp_core.studies.coverage import coverage, draw_samples

COIN = [[0.5], [0.5]]


@pytest.mark.parametrize(
    "work",
    [
        lambda: cc.race(cc.river(), [cc.GLORL()], episodes=10**7, seeds=1000),
        lambda: cc.race(cc.river(), [cc.GLORL()], episodes=10**4, seeds=10**5, measure=columns),
        lambda: cc.family_regret(cc.hard_family(draws=90), [cc.GLORL()], episodes=10**7),
        lambda: cc.hard_family(draws=10**9),
        lambda: cc.linexp3_bound(cc.invest(), cc.LinExp3(), episodes=10**12, theorem=2),
        lambda: cc.check("tight-set", runs=10**9),
        lambda: cc.check("assumption-1", runs=10**9),
        lambda: cc.simulate(cc.river(), cc.GLORL(), episodes=10**8),
        lambda: cc.river(dim=10**6),
        lambda: coverage(lambda: cc.ONS("linear", n_states=2, dim=1), COIN, [9], runs=10**9),
        lambda: draw_samples("linear", COIN, samples=10**10),
    ],
)
def test_one_rule_refuses_them_all_and_knows_a_hubs_limit(monkeypatch, work):
    monkeypatch.setenv("MEM_LIMIT", str(2 * 10**9))
    with pytest.raises(ValueError, match="half of the memory that this process may use, 1 GB"):
        work()


def columns(run):
    return [run.regret, run.optimal_value]


def test_a_huge_range_of_seeds_is_not_walked():
    with pytest.raises(ValueError, match="number of seeds"):
        cc.race(cc.river(), [cc.GLORL()], episodes=10, seeds=range(10**12))


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces this limit")
def test_a_limit_on_the_process_is_respected():
    program = """
import resource, psutil, cmdp_core as cc
env, learner = cc.river(), cc.GLORL()
limit = psutil.Process().memory_info().vms + 10**9
resource.setrlimit(resource.RLIMIT_AS, (limit, limit))
cc.simulate(env, learner, episodes=2 * 10**7)
"""
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert "that this process may use, 0.5 GB" in result.stderr
