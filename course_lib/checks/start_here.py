"""The exercises of lesson 0."""

from functools import partial

import numpy as np

from course_lib import datasets
from course_lib.checks.answers import Function, Number
from course_lib.checks.exercise import Exercise
from course_lib.checks.personal import Personal, rescaled

EXERCISES = [
    Exercise(
        "practice",
        "The best single number",
        [
            Number(
                "best",
                lambda d: d.demand_mg_l.mean(),
                {
                    "That is the median, which minimises the sum of the misses' sizes. "
                    "Squares lead to a different average.": lambda d: d.demand_mg_l.median(),
                    "That is the total. Share it among the six.": lambda d: d.demand_mg_l.sum(),
                },
            )
        ],
        [
            "You found it roughly with the slider. Which familiar average is that close to?",
            "It is the mean, and a numpy array has a method for that: `demand.mean()`.",
        ],
        partial(datasets.load, "bod"),
    ),
    Exercise(
        "0.1",
        "A sum of squares",
        [
            Function(
                "sum_of_squares",
                lambda values, centre: np.sum((values - centre) ** 2),
                lambda rng: (rng.integers(0, 20, 4).astype(float), rng.integers(2, 9) + 0.3),
                {
                    "You squared the total. Square each difference first, then add.": (
                        lambda v, c: np.sum(v - c) ** 2
                    ),
                    "Those are the squares. Now add them up.": lambda v, c: (v - c) ** 2,
                    "You measured from the mean. Measure from `centre`.": (
                        lambda v, c: np.sum((v - v.mean()) ** 2)
                    ),
                },
            )
        ],
        [
            "`values - centre` subtracts the centre from every value at once.",
            "A square is `** 2` in Python, and `np.sum` adds up an array.",
        ],
    ),
    Exercise(
        "0.2",
        "Choosing rows",
        [
            Number(
                "treated_mean",
                lambda d: d.rate[d.state == "treated"].mean(),
                {
                    "That is the mean of all the rows. Keep only the treated ones.": (
                        lambda d: d.rate.mean()
                    ),
                    'No row was chosen. The word is "treated", all in small letters.': lambda d: (
                        np.nan
                    ),
                    "That is the mean of the untreated rows.": (
                        lambda d: d.rate[d.state != "treated"].mean()
                    ),
                },
            )
        ],
        [
            '`enzyme["state"] == "treated"` is True in the rows that you want.',
            'Put that test in square brackets after `enzyme["rate"]`, then take `.mean()`.',
        ],
        Personal(partial(datasets.load, "puromycin"), rescaled("rate", by=(0.5, 2))),
    ),
    Exercise(
        "0.3",
        "A table of columns",
        [
            Function(
                "powers",
                lambda x: np.vander(x, 3, increasing=True),
                lambda rng: (rng.integers(2, 9, rng.integers(4, 7)).astype(float),),
                {
                    "Your powers are rows. Make them columns, with `np.column_stack`.": (
                        lambda x: np.vander(x, 3, increasing=True).T
                    ),
                    "The columns are in reverse order.": lambda x: np.vander(x, 3),
                    "The column of ones is missing.": lambda x: np.column_stack([x, x**2]),
                },
            )
        ],
        [
            "Make the three columns one at a time. `np.ones(len(x))` is the first.",
            "`np.column_stack([first, second, third])` stands them side by side.",
        ],
    ),
]
