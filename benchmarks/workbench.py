"""How long each view of the workbench takes to work out, on simulated files, with no browser."""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from course_lib.activities.own_data import Workbench
from course_lib.activities.own_data.analysis import VIEWS


def saturating(x, top, half):
    return top * x / (half + x)


SETTINGS = {
    "polynomial": {"x": "x", "y": "y", "degree": 3},
    "terms": {"terms": ["x", "z", "h"], "y": "y", "products": True},
    "retention": {"x": "h", "y": "theta"},
    "function": {"x": "x", "y": "y", "function": saturating, "start": [10, 1]},
    "spline": {"x": "x", "y": "y"},
    "circular": {"x": "wind", "y": "swell"},
}


def simulated(n):
    rng = np.random.default_rng(n)
    x, z, wind = rng.uniform(0, [10, 1, 360], (n, 3)).T
    h = 10 ** rng.uniform(0, 4, n)
    return pd.DataFrame(
        {
            "x": x,
            "z": z,
            "y": saturating(x, 20, 2) + z + rng.normal(size=n),
            "h": h,
            "theta": 0.08 + 0.35 / (1 + (0.02 * h) ** 2) + rng.normal(0, 0.01, n),
            "wind": wind,
            "swell": (wind + 20 + np.degrees(rng.vonmises(0, 8, n))) % 360,
        }
    ).round(4)


def main(sizes):
    """The views are opened in order, as a learner would. So Table includes the reading."""
    print("| Rows | Family |", " | ".join(f"{view}, s" for view in VIEWS[:-1]), "|")
    print("|---" * (len(VIEWS) + 1) + "|")
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "data.csv")
        for n in sizes:
            simulated(n).to_csv(file, index=False)
            for family, settings in SETTINGS.items():
                times = [time.process_time()]
                bench = Workbench(file, family=family, **settings)
                for view in VIEWS[:-1]:
                    bench.widgets["view"].value = view
                    assert "Stopped." not in bench.page.value, bench.page.value[:300]
                    times.append(time.process_time())
                cells = " | ".join(f"{seconds:.2f}" for seconds in np.diff(times))
                print(f"| {n:,} | {family} | {cells} |", flush=True)


if __name__ == "__main__":
    main([int(n) for n in sys.argv[1:]] or [50, 100_000])
