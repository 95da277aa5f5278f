import numpy as np
import pytest

from course_lib import plots, stats

H = np.array([0, 5, 10, 20, 40, 100, 1000])
THETA = np.array([0.41, 0.40, 0.38, 0.31, 0.15, 0.06, 0.05])


@pytest.mark.parametrize("unit", [1e-4, 1, -1, 1e5])
@pytest.mark.parametrize("first", [0, 1])
def test_every_point_is_in_view_and_equal_ratios_are_equally_far_apart(unit, first):
    picture = plots.retention(unit * H[first:], THETA[first:])
    assert "image/png" in picture._repr_mimebundle_()
    axes = picture.figure.axes[0]
    across = (axes.transData - axes.transAxes).transform(axes.lines[0].get_xydata())[:, 0]
    assert across[0] > 0 and across[-1] < 1 and np.diff(across).min() > 0.03
    assert np.ptp(np.diff(across[-6:-2])) < 1e-9
    for place, label in zip(axes.get_xticks(), axes.get_xticklabels(), strict=True):
        if label.get_text().isascii():
            assert float(label.get_text()) == pytest.approx(place)


def test_curves_and_residuals_are_those_of_the_fit():
    fit = stats.fit_retention(H, THETA)
    curves = {"VG4": fit, "level": lambda h: 0 * h + 0.2}
    left, right = plots.retention(H, THETA, curves, span=(0, 1e5), residuals=True).figure.axes
    h, drawn = left.lines[0].get_data()
    theta_r, theta_s, alpha, n = fit.params
    assert (h[0], h[-1]) == (0, 1e5)
    np.testing.assert_allclose(drawn, theta_r + (theta_s - theta_r) / (1 + (alpha * h) ** n))
    np.testing.assert_allclose(right.lines[0].get_ydata(), fit.residuals, atol=1e-12)
    np.testing.assert_allclose(right.lines[1].get_ydata(), THETA - 0.2)


@pytest.mark.parametrize("level", [-0.1, 0.1])
def test_zero_is_marked_when_a_curve_goes_below_it(level):
    axes = plots.retention(H, THETA, {"level": lambda h: 0 * h + level}).figure.axes[0]
    assert any(not np.any(line.get_ydata()) for line in axes.lines) == (level < 0)


def test_suctions_that_are_all_zero_are_refused():
    with pytest.raises(ValueError, match="all zeros"):
        plots.retention([0, 0], [0.4, 0.41])
