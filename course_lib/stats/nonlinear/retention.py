"""Fit and compare soil retention models."""

from collections.abc import Hashable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from course_lib.stats.inputs import (
    Vector,
    as_observations,
    as_vector,
    require_same_length,
    require_same_order,
    require_variation,
)
from course_lib.stats.nonlinear.fit import (
    NOT_CONVERGED,
    NonlinearFit,
    describe_limit,
    reparameterise,
)
from course_lib.stats.nonlinear.model import Model, Problem, Solutions, quietly
from course_lib.stats.nonlinear.retention_curves import CURVES, VG1, Retention
from course_lib.stats.nonlinear.validation import errors_at, region_weights
from course_lib.stats.progress import with_progress

MAX_POINTS = 100_000
MAX_POINTS_TO_COMPARE = 500
BATCH_VALUES = 2**14


@quietly
def fit_retention(
    h: ArrayLike, theta: ArrayLike, model: str = "VG4", *, weights: ArrayLike | None = None
) -> NonlinearFit:
    """Fit a retention curve to suction heads h, in any unit, and water contents. It needs no start.

    VG1 is theta_r + (theta_s - theta_r) [1 + (alpha h)^n]^(-m). VG2, VG3 and VG4 set m to 1 - 1/n,
    1 - 2/n and 1. VG5 is VG4 with theta_r = 0, and RVG4 is VG4 with ln n for n. K1 is
    theta_s (c - gamma) / (c + gamma) with c = cosh((h / h0)^b + eps), and K2 sets eps to 0.

    >>> fit = fit_retention([1, 10, 20, 40, 100, 1000], [0.40, 0.38, 0.31, 0.15, 0.06, 0.05])
    >>> fit.params.round(3).to_dict()
    {'theta_r': 0.05, 'theta_s': 0.398, 'alpha': 0.034, 'n': 2.833}
    """
    curve = _curve(model)
    problem = _problem(curve, h, theta, weights)
    if len(problem.y) > MAX_POINTS:
        raise ValueError(f"h has {len(problem.y):,} rows: give at most {MAX_POINTS:,}.")
    heads = len(np.unique(problem.x[problem.weights > 0]))
    if heads < len(curve.names):
        raise ValueError(_too_few(heads, curve))
    fit = NonlinearFit.of(problem, curve.search(problem), absolute_sigma=False)
    return reparameterise(fit, "n", np.log, "log_n") if model.upper() == "RVG4" else fit


class Soil(NamedTuple):
    label: Hashable
    problem: Problem
    shares: Vector  # of the region, for weighted cross-validation


@quietly
def compare_retention_models(
    h: ArrayLike,
    theta: ArrayLike,
    *,
    soil: ArrayLike | None = None,
    models: Sequence[str] = tuple(CURVES),
    region: tuple[float, float] | None = None,
    log: bool = False,
) -> pd.DataFrame:
    """Score models by fit and by prediction: a row a model, with rss, cv, weighted_cv and a note.

    cv is the mean squared leave-one-out error, and weighted_cv weights those errors by
    `region_weights(h, region, log=log)`. RVG4 scores as VG4 does, so it is not in the default list.
    `soil` labels each row with its soil, to compare on many at once. A soil that cannot be fitted
    then gets NaN, and a note that says why.

    >>> h, theta = [1, 10, 20, 30, 40, 100, 1000], [0.40, 0.38, 0.31, 0.22, 0.15, 0.06, 0.05]
    >>> table = compare_retention_models(h, theta, models=["VG4", "VG5"])
    >>> table.loc[table["cv"].idxmin(), "model"]
    'VG4'
    """
    curves = {
        name.upper(): _curve(name) for name in ([models] if isinstance(models, str) else models)
    }
    if not curves:
        raise ValueError(f"models is empty: choose from {', '.join(CURVES)}.")
    rows: dict[Hashable, list[tuple[Any, ...]]] = {}
    soils = []
    for label, heads, water in _split(h, theta, soil):
        rows[label] = []
        try:
            problem = _problem(VG1, heads, water, None)
            if len(problem.y) > MAX_POINTS_TO_COMPARE:
                raise ValueError(
                    f"h has over {MAX_POINTS_TO_COMPARE} rows: pass soil=, or thin them."
                )
            soils.append(
                Soil(label, problem, region_weights(np.abs(as_vector(heads, "h")), region, log=log))
            )
        except ValueError as error:
            if soil is None:
                raise
            rows[label] = [(name, np.nan, np.nan, np.nan, str(error)) for name in curves]
    for batch in with_progress(list(_batches(soils)), "Comparing soils"):
        problem, left_out = _with_each_left_out(batch)
        done: dict[Model, Solutions] = {}
        for name, curve in curves.items():
            for one, scores in zip(
                batch, _scores(batch, curve, problem, left_out, done), strict=True
            ):
                rows[one.label].append((name, *scores))
    records = [(label, *row) for label in rows for row in rows[label]]
    table = pd.DataFrame(records, columns=["soil", "model", "rss", "cv", "weighted_cv", "note"])
    return table.drop(columns="soil") if soil is None else table


def _curve(model: str) -> Retention:
    name = str(model).upper()
    if name not in (*CURVES, "RVG4"):
        raise ValueError(f"model is {model!r}: choose from {', '.join(CURVES)} and RVG4.")
    return CURVES[name.removeprefix("R")]


def _problem(curve: Retention, h: Any, theta: Any, weights: Any) -> Problem:
    heads, water, w = as_observations({"h": h}, theta, weights, y_name="theta")
    if water.max() > 1:
        raise ValueError(
            f"theta[{water.argmax()}] is above 1: if it is in percent, divide by 100, "
            "and check that h comes first."
        )
    if water.min() < 0:
        raise ValueError(f"theta[{water.argmin()}] is negative: correct that row, or drop it.")
    require_variation(heads.values[w > 0], "h")
    if np.ptp(water[w > 0]) == 0:
        raise ValueError(
            "theta is constant, so it shows no curve: measure over a wider range of h."
        )
    return Problem(curve, curve.prepare(h), water[:, None], w[:, None])


def _too_few(heads: int, curve: Retention) -> str:
    return (
        f"h has {heads} distinct values, too few for {len(curve.names)} parameters: "
        "add points, or use a smaller model."
    )


def _split(h: Any, theta: Any, soil: Any) -> list[tuple[Hashable, Any, Any]]:
    if soil is None:
        return [(None, h, theta)]
    require_same_order([soil, h, theta])
    labels, h, theta = (pd.Series(column).to_numpy() for column in (soil, h, theta))
    require_same_length({"soil": labels, "h": h, "theta": theta})
    if pd.isna(labels).any():
        raise ValueError(
            f"soil[{pd.isna(labels).argmax()}] is missing: label that row, or drop it."
        )
    groups = pd.Series(labels).groupby(labels, sort=False).indices
    return [(label, h[groups[label]], theta[groups[label]]) for label in pd.unique(labels)]


def _batches(soils: list[Soil]) -> Iterator[list[Soil]]:
    """Soils with about as many points as each other, so that little padding is needed."""
    batch: list[Soil] = []
    for soil in sorted(soils, key=lambda soil: len(soil.shares)):
        batch.append(soil)
        if len(batch) * len(soil.shares) ** 2 > BATCH_VALUES:
            yield batch
            batch = []
    if batch:
        yield batch


def _with_each_left_out(batch: list[Soil]) -> tuple[Problem, Any]:
    """For each soil, the problems that leave out row 0, row 1, ..., and last no row: -1."""
    sizes = np.array([len(soil.shares) for soil in batch])
    z, theta, rows = *np.zeros((2, sizes.max(), len(batch))), np.arange(sizes.max())[:, None]
    for k, soil in enumerate(batch):
        z[: sizes[k], k], theta[: sizes[k], k] = soil.problem.x[:, 0], soil.problem.y[:, 0]
    owner = np.repeat(np.arange(len(batch)), sizes + 1)
    left_out = np.concatenate([np.r_[:size, -1] for size in sizes])
    weights = 1.0 * ((rows < sizes[owner]) & (rows != left_out))
    return Problem(VG1, z.take(owner, axis=1), theta.take(owner, axis=1), weights), left_out


def _scores(
    batch: list[Soil],
    curve: Retention,
    problem: Problem,
    left_out: Any,
    done: dict[Model, Solutions],
) -> Iterator[tuple[Any, ...]]:
    found = curve.search(problem, None, done)
    squares = errors_at(Problem(curve, problem.x, problem.y, problem.weights), found, left_out) ** 2
    params = curve.params(found.limit)
    for soil, whole in zip(batch, np.flatnonzero(left_out < 0), strict=True):
        heads, errors = len(np.unique(soil.problem.x)), squares[whole - len(soil.shares) : whole]
        if heads <= len(curve.names):
            yield np.nan, np.nan, np.nan, _too_few(heads, curve)
        elif not found.converged[whole]:
            yield np.nan, np.nan, np.nan, NOT_CONVERGED
        else:
            at_limit = found.heading[:, whole] != 0
            notes = [describe_limit(curve.names, params[:, whole], at_limit)] * int(at_limit.any())
            notes += ["A left-out fit did not converge."] * int(np.isnan(errors).any())
            yield found.rss[whole], errors.mean(), soil.shares @ errors, " ".join(notes)
