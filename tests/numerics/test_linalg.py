import numpy as np
import pytest
from scipy import special

from cmdp_core.compiling.jit import entry
from cmdp_core.numerics import linalg


@entry
def exponentiate(values):
    for i in range(len(values)):
        values[i] = linalg.exp(values[i])


@entry
def softmax_columns(scores):
    linalg.softmax_columns(scores)


@entry
def sum_rows(added, combined, coefficients, table):
    linalg.add_rows(added, coefficients, table)
    linalg.combine_rows(combined, coefficients, table)


def test_exp_is_right_to_rounding():
    rng = np.random.default_rng(0)
    x = np.concatenate([rng.uniform(-708, 709, 50_000), rng.normal(size=50_000), [0, 1e-300, 709]])
    result = x.copy()
    exponentiate(result)
    np.testing.assert_allclose(result, np.exp(x), rtol=5e-16)
    assert [linalg.exp(value) for value in x[:50]] == pytest.approx(np.exp(x[:50]), rel=5e-16)


def test_exp_underflows_to_zero():
    result = np.array([-709.0, -1e300, -np.inf])
    exponentiate(result)
    assert not result.any()


@pytest.mark.parametrize("scale", [1, 1e4])
def test_softmax_of_columns(scale):
    scores = scale * np.random.default_rng(0).normal(size=(5, 13))
    expected = special.softmax(scores, axis=0)
    softmax_columns(scores)
    np.testing.assert_allclose(scores, expected, rtol=1e-14, atol=1e-300)


@pytest.mark.parametrize("n_rows", range(1, 10))
def test_sums_of_rows(n_rows):
    rng = np.random.default_rng(n_rows)
    table = rng.normal(size=(n_rows, 11))
    for coefficients in rng.normal(size=n_rows), np.eye(n_rows)[-1], np.zeros(n_rows):
        added, combined = np.ones(11), np.full(11, np.nan)
        sum_rows(added, combined, coefficients, table)
        assert combined == pytest.approx(coefficients @ table)
        assert added == pytest.approx(1 + coefficients @ table)
