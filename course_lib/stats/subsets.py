"""Score every subset of a set of terms.

Adding a term to a fit needs only the part of it that the fit cannot already reproduce. So we take
the terms in turn, and each time split every subset so far in two: without the term, and with it.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from course_lib.stats import criteria
from course_lib.stats.inputs import Columns, Matrix, Terms, Vector, as_observations
from course_lib.stats.linear import fit_linear
from course_lib.stats.solve import rounding_blur, without_rounding_noise

MAX_TERMS = 20
MAX_SUBSETS_TIMES_ROWS = 2**32
BATCH_VALUES = 2**16  # a batch this size stays in the processor's cache

DEPENDENT = "One term is a linear combination of the others, so this model cannot be fitted."
NO_NOISE_ESTIMATE = "The largest model fits exactly, so Cp has no estimate of the noise."


def all_subsets(X: Columns, y: ArrayLike, *, keep: Iterable[str] = ()) -> pd.DataFrame:
    """Fit the intercept, the terms in `keep`, and every subset of X's other columns.

    Returns a row a model, smallest first and by RSS within a size: terms (a tuple of names), rss,
    r2, adj_r2, press, cp, aic, bic. If any score is undefined it is NaN, and a further column,
    note, says why. At most 20 terms may be left free.

    >>> X = {"a": [1, 2, 3, 4, 5], "b": [1, 0, 0, 1, 1]}
    >>> table = all_subsets(X, [2.1, 3.9, 6.2, 7.8, 10.1])
    >>> table.loc[table["press"].idxmin(), "terms"]
    ('a',)
    """
    terms, response, _ = as_observations(X, y)
    kept = [keep] if isinstance(keep, str) else [str(name) for name in keep]
    if unknown := [name for name in kept if name not in terms.names]:
        raise ValueError(f"keep names {unknown[0]}: choose from {', '.join(terms.names)}.")
    is_kept = np.array([name in kept for name in terms.names], dtype=bool)
    n, free = len(response), int((~is_kept).sum())
    most = min(MAX_TERMS, int(np.log2(MAX_SUBSETS_TIMES_ROWS / n)))
    if free > most:
        raise ValueError(
            f"X has {free} terms to choose among, and the limit for {n} rows is {most}: "
            "drop some, or list the certain ones in keep."
        )
    mean = fit_linear({}, response)
    # The kept terms go first, while there is still only one subset.
    order = np.argsort(~is_kept, kind="stable")
    batches = _score(_mean_only(terms, order, mean.residuals), is_kept[order].tolist())
    codes, rss, press = map(np.concatenate, zip(*batches, strict=True))
    in_order = np.argsort(codes)
    rss = np.where(np.isnan(rss), np.nan, without_rounding_noise(rss, mean.tss))
    return _table(_subsets(terms.names, kept), rss[in_order], press[in_order], n, mean.tss)


@dataclass(frozen=True)
class _Fits:
    """A batch of fitted subsets. The first axis of every array runs over the subsets."""

    codes: NDArray[np.int64]  # a binary digit for each free term so far, 1 if it is in
    leverage: Matrix
    leftover: Matrix  # what the fit cannot reproduce of each term to come, and last of y
    blur: Matrix  # for each of those, the rounding error that it holds from each term

    def arrays(self) -> tuple[Any, ...]:
        return self.codes, self.leverage, self.leftover, self.blur

    def without_next(self) -> "_Fits":
        return _Fits(2 * self.codes, self.leverage, self.leftover[:, 1:], self.blur[:, 1:])

    def with_next(self) -> "_Fits":
        """One step of Gram-Schmidt. A term that adds only rounding error makes the subset NaN."""
        term, term_blur = self.leftover[:, :1], self.blur[:, :1]
        products = self.leftover @ term.mT
        size = products[:, :1]
        size = np.where(np.sqrt(size) > np.abs(term_blur).sum(axis=2, keepdims=True), size, np.nan)
        slopes = products[:, 1:] / size
        return _Fits(
            2 * self.codes + 1,
            self.leverage + (term**2 / size)[:, 0],
            self.leftover[:, 1:] - slopes * term,
            self.blur[:, 1:] - slopes * term_blur,
        )


def _mean_only(terms: Terms, order: NDArray[np.intp], residuals: Vector) -> _Fits:
    stored = terms.values[:, order]
    centred = stored - stored.mean(axis=0)
    centred -= centred.mean(axis=0)  # the first mean was itself rounded
    blur = np.diag(np.append(rounding_blur(stored, terms.precision[order], centred), 0))
    leverage = np.full((1, len(residuals)), 1 / len(residuals))
    leftover = np.ascontiguousarray(np.vstack([centred.T, residuals]))
    return _Fits(np.zeros(1, np.int64), leverage, leftover[None], blur[None])


def _score(fits: _Fits, is_kept: list[bool]) -> Iterator[tuple[Any, Vector, Vector]]:
    """The codes, RSS and PRESS of everything that these fits grow into, a batch at a time."""
    while is_kept and is_kept[0]:
        fits, is_kept = _Fits(fits.codes, *fits.with_next().arrays()[1:]), is_kept[1:]
    if not is_kept:
        residuals = fits.leftover[:, 0]
        deleted = criteria.deleted_residuals(residuals, fits.leverage)
        yield fits.codes, np.vecdot(residuals, residuals), np.vecdot(deleted, deleted)
        return
    halves = [fits.without_next(), fits.with_next()]
    if fits.leftover.size < BATCH_VALUES:
        halves = [_Fits(*map(np.concatenate, zip(*(h.arrays() for h in halves), strict=True)))]
    for half in halves:
        yield from _score(half, is_kept[1:])


def _subsets(names: tuple[str, ...], kept: list[str]) -> list[tuple[str, ...]]:
    """Every subset's names, in the order of their codes."""
    subsets: list[tuple[str, ...]] = [()]
    for name in reversed(names):
        extended = [(name, *subset) for subset in subsets]
        subsets = extended if name in kept else subsets + extended
    return subsets


def _table(
    subsets: list[tuple[str, ...]], rss: Vector, press: Vector, n: int, tss: float
) -> pd.DataFrame:
    p = 1 + np.array([len(subset) for subset in subsets])
    rss = np.where(p > n, np.nan, np.where(p == n, 0 * rss, rss))
    order = np.lexsort((rss, p))
    p, rss, press = p[order], rss[order], press[order]
    fitted = np.flatnonzero(~np.isnan(rss))
    if not fitted.size:
        raise ValueError("keep holds a term that is constant or a combination of others: drop it.")
    variance = criteria.ratio(rss[fitted[-1]], n - p[fitted[-1]])
    deviance = criteria.gaussian_deviance(rss, n)
    table = pd.DataFrame(
        {
            "terms": np.fromiter(subsets, dtype=object)[order],
            "rss": rss,
            "r2": criteria.r_squared(rss, tss),
            "adj_r2": criteria.adjusted_r_squared(rss, n - p, tss, n - 1),
            "press": np.where(p < n, press, np.nan),
            "cp": criteria.mallows_cp(rss, n, p, variance),
            "aic": criteria.aic(deviance, p),
            "bic": criteria.bic(deviance, n, p),
        }
    )
    reasons = {
        DEPENDENT: np.isnan(rss),
        criteria.CONSTANT_Y: tss == 0,
        criteria.NO_DEGREES_OF_FREEDOM: p == n,
        criteria.EXACT_FIT: rss == 0,
        criteria.LONE_CASE: np.isnan(press),
        NO_NOISE_ESTIMATE: not variance > 0,
    }
    first = np.select(list(reasons.values()), range(1, len(reasons) + 1), 0)
    if first.any():
        table["note"] = np.array(["", *reasons], dtype=object)[first]
    return table
