import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from scipy.integrate import quad
from scipy.optimize import brentq
from scipy.special import log_ndtr, ndtr

from srm_nb.stepwise import BlockModel, ToyModel, learning_curve, regimes


def decades(low, high):
    return st.floats(low, high).map(lambda exponent: 10.0**exponent)


def gaussian_mean(f):
    return quad(lambda t: np.exp(-t * t / 2) * f(t), -12, 12, points=[0], epsabs=1e-13)[0] / np.sqrt(
        2 * np.pi
    )


@settings(max_examples=150)
@given(st.floats(0.001, 0.999), decades(-8, 0), st.floats(0, 1), decades(-3, 5))
@example(0.999, 1e-8, 1.0, 1e5)
@example(0.001, 1e-8, 0.0, 1e-3)
def test_converges_to_a_falling_curve_that_obeys_equation_17(n_c, sigma2, q_star, alpha):
    row, later = learning_curve(ToyModel(n_c, sigma2, q_star), [alpha, 1.5 * alpha]).itertuples()
    assert 0 < later.eps_g < row.eps_g < 0.5
    assert all(0 <= value <= 1 for value in row[3:])
    shared = sigma2 * row.R_c * np.sqrt(row.Q * q_star) + row.R_u * np.sqrt((1 - row.Q) * (1 - q_star))
    norms = (sigma2 * row.Q + (1 - row.Q)) * (sigma2 * q_star + (1 - q_star))
    assert shared / np.sqrt(norms) == pytest.approx(row.R, rel=1e-4)


@given(st.floats(0.01, 0.99), decades(-6, 0), decades(-2, 2))
def test_random_teacher_solves_the_papers_one_equation(n_c, sigma2, alpha):
    variance = sigma2 * n_c + 1 - n_c

    def mismatch(R):
        integral = gaussian_mean(lambda t: np.exp(-R * t * t / 2 - log_ndtr(-t * np.sqrt(R))))
        odds = alpha / (variance * np.pi * np.sqrt(1 - R)) * integral
        return ((1 - n_c) * odds / (1 + odds) + n_c * sigma2**2 * odds / (1 + sigma2 * odds)) / variance - R

    expected = np.arccos(brentq(mismatch, 0, 1 - 1e-12, xtol=1e-15)) / np.pi
    assert learning_curve(ToyModel(n_c, sigma2), alpha).eps_g[0] == pytest.approx(expected, abs=1e-8)


def test_three_blocks_make_the_free_energy_stationary():
    n, s, T, alpha = np.array([0.2, 0.3, 0.5]), np.array([4, 1, 0.1]), np.array([0.1, 0.6, 0.3]), 1.5
    row = learning_curve(BlockModel(n, s, T), alpha)
    R, q, Q = (row.filter(regex=f"^{name}_").to_numpy()[0] for name in "RqQ")

    def free_energy(point):
        Q, p, r = np.append(point[:2], 1 - point[:2].sum()), point[2:5], point[5:]
        q, R = s @ p / (s @ Q), s @ r / np.sqrt((s @ Q) * (s @ T))
        fit = gaussian_mean(lambda t: ndtr(t * R / np.sqrt(q - R * R)) * log_ndtr(t * np.sqrt(q / (1 - q))))
        return n @ (np.log(Q - p) + (p - r * r / T) / (Q - p)) / 2 + 2 * alpha * fit

    point = np.concatenate([Q[:2], q * Q, R * np.sqrt(Q * T)])
    slopes = [(free_energy(point + step) - free_energy(point - step)) / 2e-6 for step in 1e-6 * np.eye(8)]
    assert np.abs(slopes).max() < 1e-5


def test_splitting_a_block_or_rescaling_the_inputs_changes_nothing():
    whole = learning_curve(ToyModel(0.9, 0.01, 0.5), [0.1, 3, 200])
    split = learning_curve(BlockModel([0.4, 0.5, 0.1], [1e28, 1e28, 1e30], [0.5, 0, 0.5]), [0.1, 3, 200])
    np.testing.assert_allclose(split.eps_g, whole.eps_g, rtol=1e-8)
    np.testing.assert_allclose(split.Q_0 + split.Q_1, whole.Q, rtol=1e-8)


def test_table_keeps_the_order_of_alphas_and_starts_from_guessing():
    curve = learning_curve(ToyModel(0.9, 0.01, 1), [2, 0])
    assert list(curve) == ["alpha", "eps_g", "R", "R_c", "R_u", "q_c", "q_u", "Q"]
    assert curve.iloc[1].tolist() == pytest.approx([0, 0.5, 0, 0, 0, 0, 0, 0.9])
    assert curve.R_u[0] == 0
    assert list(learning_curve(ToyModel(), [])) == list(curve)


def test_limits_match_the_full_solution():
    model = ToyModel(0.9999, 1e-7)
    limits = regimes(model)
    start, middle, end = learning_curve(model, [1e-9, limits.crossover / 100, 1e5]).itertuples()
    assert pytest.approx(start.R, rel=1e-3) == 2 / np.pi * limits.speed_up * 1e-9
    assert middle.eps_g == pytest.approx(limits.plateau, rel=0.02)
    assert 1e5 * end.eps_g == pytest.approx(limits.tail, rel=1e-3)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: ToyModel(n_c=1), ValueError, "n_c"),
        (lambda: ToyModel(sigma2=0), ValueError, "sigma2"),
        (lambda: ToyModel(q_star=np.nan), ValueError, "q_star"),
        (lambda: BlockModel([0.5, 0.5], [1]), ValueError, "variances must hold one number"),
        (lambda: BlockModel([0.5, 0.5], [1, 1], [2, -1]), ValueError, "teacher_shares"),
        (lambda: learning_curve(ToyModel(), [1, -1]), ValueError, "not negative"),
        (lambda: learning_curve(ToyModel(), np.inf), ValueError, "finite"),
        (lambda: learning_curve([1, 2], 1), TypeError, "ToyModel"),
        (lambda: learning_curve(ToyModel(), 1e300), RuntimeError, "did not converge"),
        (lambda: regimes(ToyModel(q_star=0)), ValueError, "q_star = n_c"),
    ],
)
def test_bad_input_is_named(call, error, message):
    with pytest.raises(error, match=message):
        call()
