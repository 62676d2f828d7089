import threading
from functools import partial

import joblib
import numpy as np
import pandas as pd
import pytest

import cmdp_core as cc
from cmdp_core.numerics.progress import Listener, listening
from cmdp_core.studies.parallel import parallel_map

GRID = {"env": ["river", "invest"], "episodes": [100, 300], "dim": 2, "seeds": 2}


def power_law(*, seed, n, power):
    if n < 0:
        raise ValueError("n is negative")
    return {"size": n**power * np.random.default_rng([seed, n]).lognormal(0, 0.05)}


def test_each_row_is_the_run_that_it_names():
    table = cc.sweep(episodes=[100, 300], delta=(0.1, 0.5), dim=3, seeds=[4, 7])
    assert list(table.columns) == ["episodes", "delta", "seed", "regret", "error"]
    assert len(table) == 8
    for row in table.itertuples():
        learner = cc.GLORL(delta=row.delta)
        run = cc.simulate(cc.river(dim=3), learner, episodes=row.episodes, seed=row.seed)
        assert (row.regret, row.error) == (run.regret[-1], "")


def test_each_seed_draws_its_own_random_instance():
    for row in cc.sweep(env="random", dim=[2, 3], episodes=200, seeds=[0, 5]).itertuples():
        env = cc.random_cmdp(dim=row.dim, seed=row.seed)
        assert row.regret == cc.simulate(env, cc.GLORL(), episodes=200, seed=row.seed).regret[-1]


def test_an_interval_covers_the_draw_of_a_random_instance():
    table = cc.sweep(env="random", dim=[2, 8], episodes=300, seeds=160)
    truth = cc.sweep_exponents(table).exponent[0]
    fits = pd.concat(cc.sweep_exponents(part) for _, part in table.groupby(table.seed // 4))
    assert np.mean((fits.low <= truth) & (truth <= fits.high)) >= 0.85  # of 40, at 95%


def test_workers_do_not_change_the_table():
    for workers in (2, 5):
        pd.testing.assert_frame_equal(
            cc.sweep(**GRID, workers=1), cc.sweep(**GRID, workers=workers), check_exact=True
        )


def test_a_dask_cluster_gives_the_same_table():
    distributed = pytest.importorskip("distributed")
    local = {"host": "127.0.0.1", "dashboard_address": None, "n_workers": 2}
    local["scheduler_kwargs"] = {"dashboard_address": "127.0.0.1:0"}
    fractions = []
    with (
        distributed.LocalCluster(threads_per_worker=1, **local) as cluster,
        distributed.Client(cluster),
        joblib.parallel_config(backend="dask"),
        listening(Listener(fractions.append)),
    ):
        table = cc.sweep(**GRID)
        ports = cc.sweep(lambda seed: distributed.get_worker().port, seeds=4)
    pd.testing.assert_frame_equal(table, cc.sweep(**GRID, workers=1), check_exact=True)
    assert (ports.error == "").all()
    assert fractions[:8] == [(i + 1) / 8 for i in range(8)]


def test_a_failing_cell_loses_nothing_else():
    table = cc.sweep(power_law, n=[10, -1, 100], power=0.5, seeds=3)
    assert table.error.tolist() == [""] * 3 + ["ValueError: n is negative"] * 3 + [""] * 3
    assert table["size"].notna().sum() == 6
    plot = cc.sweep_plot(cc.sweep(env="ring", dim=[1, 3, 5], episodes=50, seeds=2))
    assert plot.notices[0].startswith("2 cells failed. ValueError: dim must be")
    assert not plot.non_finite()


def test_exponents_and_their_picture():
    table = cc.sweep(power_law, n=np.array([10, 100, 1000]), power=[0.5, -1], seeds=8)
    fits = cc.sweep_exponents(table, confidence=0.999)
    assert fits["at"].tolist() == ["power = 0.5", "power = -1.0"]
    assert np.all((fits.low < [0.5, -1]) & (fits.high > [0.5, -1]) & (fits.high - fits.low < 0.1))
    drawn = cc.sweep_plot(table).data.query("series == 'power = 0.5, by seed'")
    assert np.allclose(sorted(drawn.y), sorted(table.query("power == 0.5")["size"]))


def test_learners_and_environments_can_be_varied():
    learners = [cc.GLORL(), cc.GLORL(delta=0.5), cc.Uniform()]
    table = cc.sweep(env=cc.clinic(), learner=learners, episodes=[500, 2000], seeds=3)
    exponents = cc.sweep_exponents(table).exponent
    assert exponents[2] == pytest.approx(1, abs=0.02)
    assert exponents[0] != exponents[1] < 0.9


def test_a_result_with_no_logarithm_has_no_fit():
    table = cc.sweep(lambda seed, n: -n, n=[1, 2], seeds=2)
    assert "must be positive" in cc.sweep_exponents(table).error[0]
    assert "cannot show 4 cells" in cc.sweep_plot(table).notices[0]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"seeds": 0}, "seeds must be"),
        ({"seed": 3}, "give seeds="),
        ({"workers": 0}, "workers"),
        ({"dim": []}, "number of cells"),
        ({"dim": range(2000), "horizon": range(2000)}, "number of cells"),
    ],
)
def test_bad_input_is_named(settings, message):
    with pytest.raises(ValueError, match=message):
        cc.sweep(**settings)


def test_two_workers_run_at_once_and_report_progress():
    meeting, fractions = threading.Barrier(2, timeout=60), []
    with listening(Listener(fractions.append)):
        assert sorted(parallel_map(lambda _: meeting.wait(), "ab", workers=2)) == [0, 1]
    assert max(fractions) == 1


def test_a_listener_can_abandon_a_sweep():
    def stop(fraction):
        raise KeyboardInterrupt

    with listening(Listener(stop)), pytest.raises(KeyboardInterrupt):
        cc.sweep(episodes=[100, 200], workers=1)


def test_values_that_print_alike_are_not_pooled():
    laws = [lambda n: n, lambda n: n**2]
    table = cc.sweep(lambda seed, law, n: law(n), law=laws, n=[2, 4], seeds=2)
    assert cc.sweep_exponents(table).exponent.tolist() == pytest.approx([1, 2])


def test_a_race_takes_seeds_as_a_sweep_does():
    env, learners = cc.river(), [cc.Uniform()]
    counted, listed = (cc.race(env, learners, episodes=5, seeds=each) for each in (2, [0, 1]))
    assert (counted == listed).all()
    with pytest.raises(ValueError, match="distinct seeds"):
        cc.race(env, learners, episodes=5, seeds=[1, 1])
    with pytest.raises(ValueError, match="learners must be a list"):
        cc.race(env, cc.Uniform(), episodes=5, seeds=2)


def test_uniform_play_is_averaged_over_any_family():
    family = [cc.random_cmdp(seed=seed, dim=1) for seed in range(3)]
    each = [cc.simulate(env, cc.Uniform(), episodes=5).regret for env in family]
    assert cc.family_regret(family, [cc.Uniform()], episodes=5)[0, 0] == pytest.approx(
        sum(each) / 3
    )
    with pytest.raises(ValueError, match="whole blocks"):
        cc.family_regret(family[:2], [cc.Uniform()], episodes=5)


class Leaning:
    def __init__(self, problem, rng, chance=0.5):
        policy = [1 - chance, chance, 0]
        self.policy = np.tile(policy, (problem.horizon, problem.n_states, 1))

    def plan(self, context):
        return self.policy

    def update(self, *sample):
        pass


def test_settings_reach_your_learner_and_a_built_in_one():
    table = cc.sweep(
        learner=Leaning, chance=[0.2, 0.9], dim=3, contexts="rare", episodes=20, seeds=1
    )
    env = cc.river(dim=3, contexts="rare")
    runs = [cc.simulate(env, partial(Leaning, chance=c), episodes=20) for c in (0.2, 0.9)]
    assert table.regret.tolist() == [run.regret[-1] for run in runs]
    table = cc.sweep(env=env, learner=cc.BlindUCBVI(), delta=[1e-9], episodes=500, seeds=1)
    assert table.regret[0] == cc.simulate(env, cc.BlindUCBVI(delta=1e-9), episodes=500).regret[-1]
    error = cc.sweep(learner=Leaning, chanse=[0.2], episodes=20, seeds=1).error[0]
    assert "Neither env nor Leaning takes all of chanse" in error
    assert "with brackets" in cc.sweep(learner=cc.GLORL, delta=[0.1], seeds=1).error[0]


def test_learners_are_named_by_their_labels_and_kept_apart():
    learners = [Leaning, partial(Leaning, chance=0.9), cc.GLORL(), cc.GLORL(delta=0.5)]
    table = cc.sweep(learner=learners, episodes=[10, 20], seeds=2)
    names = ["Leaning", "Leaning (chance=0.9)", "GL-ORL (tight set) #1", "GL-ORL (tight set) #2"]
    assert table.learner.unique().tolist() == names
    assert len(cc.sweep_exponents(table)) == 4
