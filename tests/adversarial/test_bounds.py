import math

import pytest

import cmdp_core as cc


def printed(theorem):
    return cc.LinExp3(tuning=f"theorem{theorem}", exploration="episode")


def test_the_heuristic_tunings():
    env = cc.invest(dim=2, blur=0)  # λ = ½
    eta = 2 * math.sqrt(math.log(2) / 40_000)
    practical, loss = (cc.LinExp3(tuning=name) for name in ("practical", "loss"))
    expected = eta, 0.02, 1843, 0.5, 0.5, 0.01  # M = ⌈200 log T⌉
    assert practical.parameters(env, episodes=10_000) == pytest.approx(expected)
    assert loss.parameters(env, episodes=10_000) == pytest.approx((eta, 0.01, 200, 0.5, 1.0, 0.0))
    assert cc.LinExp3(exploration_rate=0.1).parameters(env, episodes=10_000).n_paths == 369


@pytest.mark.parametrize("theorem", [1, 2])
def test_a_theorems_tuning_gives_its_closed_form(theorem):
    env, episodes = cc.invest(dim=2, blur=0), 10**6
    bound = cc.linexp3_bound(env, printed(theorem), episodes=episodes, theorem=theorem)
    terms, rounding = bound.terms, 4 * 3 * math.sqrt(episodes)
    assert terms["truncation"] == pytest.approx(rounding / 2, rel=0.01)
    # The closed form counts three equal terms; Theorem 2's printed γ makes one smaller by √K.
    exploration = terms["exploration"] * math.sqrt(2) ** (theorem - 1)
    assert exploration == pytest.approx(terms["learning"])
    assert exploration + terms["variance"] + terms["learning"] + rounding == pytest.approx(
        bound.tuned_value
    )
    assert bound.at([0, episodes]) == pytest.approx([terms["learning"], bound.value])


def test_theorem_1_on_the_coin_trap():
    bound = cc.linexp3_bound(cc.coin_trap(), printed(1), episodes=10**7)
    assert bound.tuned_value / 10**7 == pytest.approx(0.100, abs=0.002)
    assert bound.applies
    assert not bound.vacuous


def test_failed_conditions_are_reported():
    env = cc.invest()
    short = cc.linexp3_bound(env, printed(1), episodes=10)
    assert "γ < 1" in short.failed
    assert short.vacuous
    long = cc.linexp3_bound(env, printed(2), episodes=10**6, theorem=2)
    assert long.failed == ("η ≤ 2/((M+1)H)",)
    trapped = cc.linexp3_bound(cc.coin_trap(), printed(1), episodes=1000, theorem=2)
    assert "ρ is finite" in trapped.failed
    assert trapped.value == math.inf


def test_only_algorithm_1_has_the_papers_standing():
    assert printed(1).standing == "as in the paper"
    assert cc.LinExp3().standing == "heuristic"
    stepwise = cc.linexp3_bound(cc.coin_trap(), cc.LinExp3(tuning="theorem1"), episodes=10**7)
    assert not stepwise.failed
    assert not stepwise.applies
