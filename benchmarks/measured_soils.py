"""Which retention model wins on UNSODA's measured soils, and are the fits the best there are?

python -m benchmarks.measured_soils [STARTS]

It needs COURSE_REFERENCE_DATA. With STARTS, scipy refits each soil from that many random starts.
"""

import os
import sys
from pathlib import Path

import numpy as np
import pandas as pd

from course_lib import stats
from tests.stats.nonlinear_examples import multistart_rss


def measured_soils():
    table = pd.read_csv(Path(os.environ["COURSE_REFERENCE_DATA"], "unsoda_lab_drying.csv"))
    return table[table.groupby("code")["theta"].transform("size") >= 8]


def wins(table):
    """Models within 0.1% of the best share a soil's win, since one may equal its special case."""
    shares = {}
    for score in "rss", "cv", "weighted_cv":
        scores = table.pivot(index="soil", columns="model", values=score)
        best = scores.le(1.001 * scores.min(axis=1), axis=0)
        shares[score] = best.div(best.sum(axis=1), axis=0).sum().round()
        shares[f"{score} / best"] = scores.div(scores.min(axis=1), axis=0).median().round(2)
    return pd.DataFrame(shares).T


def main(starts=0):
    soils, rng = measured_soils(), np.random.default_rng(0)
    table = stats.compare_retention_models(soils.h_cm, soils.theta, soil=soils.code, log=True)
    for label, part in {"soils": soils, "sands": soils.query("texture == 'sand'")}.items():
        print(f"\n{part.code.nunique()} {label}\n{wins(table[table.soil.isin(part.code)])}")
    print(table.groupby("model").note.value_counts().to_string())
    if starts:
        data = {code: soil[["h_cm", "theta"]].to_numpy().T for code, soil in soils.groupby("code")}
        peer = [
            multistart_rss(*data[row.soil], row.model, starts, rng) for row in table.itertuples()
        ]
        excess = table.rss / peer
        print(f"{(excess <= 1.01).sum()} of {len(table)} are within 1% of the multistart")
        print(f"{(excess < 0.99).sum()} are over 1% better")
        print(table.assign(excess=excess)[~(excess <= 1.01)])


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
