"""The extra-sum-of-squares F test between two nested models."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

from course_lib.stats import criteria
from course_lib.stats.display import Result, Summary
from course_lib.stats.linear_fit import LinearFit


@dataclass(frozen=True, repr=False, eq=False)
class FTest(Result):
    """The result of `f_test`."""

    reduced: LinearFit
    full: LinearFit

    @property
    def extra_ss(self) -> float:
        return max(self.reduced.rss - self.full.rss, 0.0)

    @property
    def extra_df(self) -> int:
        return self.reduced.df - self.full.df

    @property
    def f(self) -> float:
        return float(criteria.ratio(self.extra_ss / self.extra_df, self.full.rss / self.full.df))

    @property
    def p_value(self) -> float:
        return float(special.fdtrc(self.extra_df, self.full.df, self.f))

    def summary(self) -> Summary:
        table = pd.DataFrame(
            {
                "sum of squares": [self.reduced.rss, self.full.rss, self.extra_ss],
                "df": [self.reduced.df, self.full.df, self.extra_df],
            },
            index=["reduced model", "full model", "difference"],
        )
        notes = [criteria.EXACT_FIT] if self.full.rss == 0 else []
        facts = {"F": self.f, "p-value": self.p_value}
        return Summary("Extra-sum-of-squares F test", table, facts, notes)


def f_test(reduced: LinearFit, full: LinearFit) -> FTest:
    """Do the full model's extra terms reduce RSS by more than chance would?

    F = ((RSS_reduced - RSS_full) / (df_reduced - df_full)) / (RSS_full / df_full).

    >>> from course_lib.stats import fit_polynomial
    >>> x, y = [0, 1, 2, 3, 4], [1.1, 1.9, 5.2, 9.8, 17.1]
    >>> round(f_test(fit_polynomial(x, y, 1), fit_polynomial(x, y, 2)).p_value, 4)
    0.0034
    """
    if not (np.array_equal(reduced.y, full.y) and np.array_equal(reduced.weights, full.weights)):
        raise ValueError("reduced and full differ in y or weights: fit both to the same cases.")
    if reduced.p >= full.p:
        raise ValueError(
            f"reduced has {reduced.p} parameters and full has {full.p}: pass the smaller one first."
        )
    if not _is_nested(reduced, full):
        raise ValueError("reduced is not a special case of full: compare them by PRESS or AIC.")
    if full.df == 0:
        raise ValueError("full has no degrees of freedom left: add rows or drop terms.")
    return FTest(reduced, full)


def _is_nested(reduced: LinearFit, full: LinearFit) -> bool:
    """Can the full model's columns reproduce every curve of the reduced one?"""
    root_w = np.sqrt(full.weights)[:, None]
    inner, outer = (root_w * fit.columns @ fit.R_inverse for fit in (reduced, full))
    return bool(np.linalg.norm(inner - outer @ (outer.T @ inner)) < 1e-5)
