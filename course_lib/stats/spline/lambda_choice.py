"""What deleting each case would do to the choice of lambda, found without refitting."""

import numpy as np
import pandas as pd
from numpy.polynomial.polynomial import polyder, polyfit, polyval

from course_lib.stats import criteria
from course_lib.stats.inputs import Matrix, Vector
from course_lib.stats.progress import with_progress
from course_lib.stats.spline import search
from course_lib.stats.spline.influence import require_spline
from course_lib.stats.spline.result import SplineFit
from course_lib.stats.spline.smoother import Smoother

STEP = 0.3  # in ln lambda
BATCH = 5000  # cases


def lambda_influence(fit: SplineFit) -> pd.DataFrame:
    """The `lam` and `df` that generalised cross-validation would choose without each case.

    With H the hat matrix and d = e / (1 - h), deleting a case changes RSS by
    w d (2 He + d diag(H²) - d), and df by (diag(H²) - h) / (1 - h), at any lambda.

    >>> from course_lib import datasets, stats
    >>> engine = datasets.load("ethanol")
    >>> table = lambda_influence(stats.fit_spline(engine["E"], engine["NOx"]))
    >>> round(float(table["df"].max()), 1)
    21.6
    """
    require_spline(fit)
    if fit.family != "gaussian":
        raise ValueError(f"fit is of the {fit.family} family: give a fit to measurements.")
    smoother, equations = fit.trial.smoother, fit.trial.smoother.equations
    x, y, w = smoother.data
    solid = search.solid_cases(w)
    most_df = min(len(fit.knots) - 0.01, solid - 1.5, 30 + 4 * fit.df)
    _, stiffest, *_, slackest = search.scan(smoother, lambda t: t.df > max(most_df, 2.5))
    grid = np.arange(np.log(stiffest.lam), np.log(slackest.lam) - STEP, -STEP)
    rss, df = np.empty((2, len(grid), fit.n))
    for k in with_progress(range(len(grid)), "Influence on lambda"):
        trial = smoother(np.exp(grid[k]))
        e = y - trial.values()
        He = Smoother(equations, x, e, w)(trial.lam).values()
        bands = smoother.inverse_bands(trial.lam, [(0, smoother.moments)])
        h, H2 = (w * fit.basis.quadratic_form(band, equations.places) for band in bands)
        spare = np.maximum(1 - h, 1e-10)
        d = e / spare
        rss[k] = np.maximum(w @ e**2 + w * d * (2 * He + d * H2 - d), smoother.rounding + 1e-300)
        df[k] = trial.df + (H2 - h) / spare

    batches = [slice(start, start + BATCH) for start in range(0, fit.n, BATCH)]
    row, chosen = np.hstack([_choose(rss[:, b], df[:, b], fit.n - 1, solid - 1) for b in batches])
    lam = np.where(row, np.exp(grid[0] - STEP * row), np.inf) * fit.span**3 * fit.w_unit
    table = np.full((len(fit.y), 2), [fit.lam, fit.df])
    table[fit.order] = np.column_stack([lam, chosen])
    return pd.DataFrame(table, columns=["lam", "df"])


def _choose(rss: Matrix, df: Matrix, n: int, solid: int) -> tuple[Vector, Vector]:
    """Each column's best row and its df, read between rows from a polynomial through five."""
    row, sound = search.sound_minimum(rss, df, n, solid)
    centre, five = np.clip(row, 2, len(rss) - 3), np.arange(-2, 3)
    rss, df = (np.take_along_axis(a, centre + five[:, None], 0) for a in (rss, df))
    scores = np.where(sound, search.gcv(rss, df, n), search.cautious_gcv(rss, df, solid))
    quartic, shift = polyfit(five, np.log(scores), 4), row - centre
    for _ in range(4):  # Newton's method
        slope, bend = (polyval(shift, polyder(quartic, m), tensor=False) for m in (1, 2))
        shift = np.clip(shift - np.nan_to_num(criteria.ratio(slope, bend)), -2, 2)
    df = polyval(shift, polyfit(five, df, 4), tensor=False)
    return np.where(row, centre + shift, 0), np.where(row, df, 2)
