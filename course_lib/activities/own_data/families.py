"""For each family of models, the code that plots, fits, compares, diagnoses and gives intervals."""

from dataclasses import dataclass
from itertools import combinations
from typing import ClassVar

import pandas as pd

from course_lib.activities.own_data.script import Choices, literal, parse_start

REFIT_ROWS = 300  # with more, refitting for each case is slow and adds little to s
PROFILE_ROWS = 5000
RETENTION_ROWS = 200  # on which the seven models are compared
SUBSETS_TIMES_ROWS = 2**25
RETENTION_MODELS = ["VG1", "VG2", "VG3", "VG4", "VG5", "K1", "K2"]

SCORE_BY_LEAVING_OUT = """\
errors = {name: stats.cross_validate(one).mean_square ** 0.5 for name, one in fits.items()}
scores = {"s": {name: one.sigma for name, one in fits.items()}, "left-out error": errors}
display(pd.DataFrame(scores).sort_values("left-out error"))"""
SCORE_BY_S = """\
print("With so many cases, s is close to the left-out error, and much quicker to find.")
display(pd.DataFrame({"s": {name: one.sigma for name, one in fits.items()}}).sort_values("s"))"""
WORST_CASES = """\
misses = pd.DataFrame({"y": y, "fitted": fit.fitted, "residual": fit.residuals})
print("The largest residuals, by row of the table:")
display(misses.loc[misses["residual"].abs().nlargest(3).index])"""
MOST_INFLUENTIAL = """\
pull = {"leverage": fit.leverage, "Cook's distance": fit.cooks_distance}
print("The cases that move the fit most, by row of the table:")
display(pd.DataFrame({"y": y, "residual": fit.residuals, **pull}).nlargest(3, "Cook's distance"))"""
PARAMETERS = """\
print("95% confidence intervals, from the standard errors:")
display(fit.params.to_frame("estimate").join(fit.interval()))"""
PROFILES = "display(stats.profile(fit))"
NEW_CASES = """\
at = np.unique(np.quantile(x, [0, 0.25, 0.5, 0.75, 1]))
print("95% prediction intervals for one new case:")
display(fit.band(at, kind="prediction").set_index(pd.Index(at, name=xlabel)))"""


@dataclass(frozen=True)
class Family:
    """A curve in one predictor. Each method gives the code of a step."""

    choices: Choices
    cases: pd.DataFrame
    days: frozenset[str]  # the columns that were dates
    function: str  # the name of the learner's function, if there is one

    title: ClassVar[str]
    controls: ClassVar[tuple[str, ...]] = ("x", "x_unit", "log_x", "y_unit", "log_y")
    axis: ClassVar[str] = ""  # a further argument for the plots

    def variables(self) -> str:
        c = self.choices
        x, xlabel = self.column(c.x, c.x_unit, c.log_x)
        y, ylabel = self.column(c.y, c.y_unit, c.log_y)
        return f"x, y = {x}, {y}\nxlabel, ylabel = {xlabel}, {ylabel}"

    def column(self, name: str, unit: str, log: bool) -> tuple[str, str]:
        """The code for a column's values, and for its label."""
        unit = "days from the first" if name in self.days else unit.strip()
        values, label = f"cases[{literal(name)}]", f"{name} ({unit})" if unit else name
        if self.cases[name].dtype.kind == "b":
            values += ".astype(float)"
        if log and self.cases[name].min() <= 0:
            raise ValueError(f"{name!r} goes down to zero or less, which has no logarithm.")
        return (f"np.log({values})", literal(f"ln {label}")) if log else (values, literal(label))

    def plot(self) -> str:
        return f"display(plots.against(y, {{xlabel: x}}, ylabel=ylabel{self.axis}))"

    def fit(self) -> str:
        raise NotImplementedError

    def show(self) -> str:
        picture = f"plots.against(y, {{xlabel: x}}, fit=fit, ylabel=ylabel{self.axis})"
        return f"display({picture})\ndisplay(fit)"

    def compare(self) -> str:
        fits = "".join(f"    {literal(name)}: {code},\n" for name, code in self.rivals().items())
        return f"fits = {{\n{fits}}}\n{self.score()}"

    def score(self) -> str:
        return SCORE_BY_LEAVING_OUT

    def rivals(self) -> dict[str, str]:
        return self.polynomials(4) | self.spline()

    def polynomials(self, highest: int) -> dict[str, str]:
        """Those that can still be fitted when any one case is left out."""
        degrees = range(min(highest, self.distinct() - 2) + 1)
        names = {0: "the mean alone", 1: "straight line"}
        return {names.get(k, f"degree {k}"): f"stats.fit_polynomial(x, y, {k})" for k in degrees}

    def spline(self) -> dict[str, str]:
        return {"spline by GCV": "stats.fit_spline(x, y)"} if self.distinct() > 4 else {}

    def distinct(self) -> int:
        return self.cases[self.choices.x].nunique()

    def diagnose(self) -> str:
        return f"display(plots.diagnostics(fit, x, xlabel=xlabel{self.axis}))\n{self.suspects()}"

    def suspects(self) -> str:
        return WORST_CASES

    def intervals(self) -> str:
        return f"{PARAMETERS}\n{NEW_CASES}"


class Polynomial(Family):
    title = "a line or polynomial"
    controls = (*Family.controls, "degree")

    def fit(self) -> str:
        return f"fit = stats.fit_polynomial(x, y, {self.choices.degree})"

    def rivals(self) -> dict[str, str]:
        return self.polynomials(max(4, self.choices.degree + 1)) | self.spline()

    def suspects(self) -> str:
        return MOST_INFLUENTIAL


class Terms(Family):
    title = "several terms"
    controls = ("terms", "products", "y_unit", "log_y")

    def variables(self) -> str:
        c = self.choices
        y, ylabel = self.column(c.y, c.y_unit, c.log_y)
        return f"X, y = cases[{literal(c.terms)}].astype(float), {y}\nylabel = {ylabel}"

    def plot(self) -> str:
        return "display(plots.against(y, dict(X), ylabel=ylabel))"

    def products(self) -> list[tuple[str, str]]:
        """A column with only two values has a square that adds nothing."""
        names = self.choices.terms if self.choices.products else ()
        return [*((a, a) for a in names if self.cases[a].nunique() > 2), *combinations(names, 2)]

    def fit(self) -> str:
        lines = ["terms = X.copy()"]
        for a, b in self.products():
            if (name := f"{a}²" if a == b else f"{a} × {b}") in self.choices.terms:
                raise ValueError(f"There is already a term {name!r}: leave that column out.")
            lines.append(f"terms[{literal(name)}] = X[{literal(a)}] * X[{literal(b)}]")
        return "\n".join([*lines, "fit = stats.fit_linear(terms, y)"])

    def show(self) -> str:
        return (
            'display(plots.against(y, {"fitted value": fit.fitted}, ylabel=ylabel))\ndisplay(fit)'
        )

    def compare(self) -> str:
        free = len(self.products() or self.choices.terms)
        if 2**free * max(len(self.cases), 1000) > SUBSETS_TIMES_ROWS:
            raise ValueError(
                f"The subsets of {free} terms are too many to score while you wait: choose fewer, "
                "or run stats.all_subsets(terms, y) in a cell."
            )
        return (
            f"models = stats.all_subsets(terms, y{', keep=list(X)' * bool(self.products())})\n"
            'models["left-out error"] = (models["press"] / len(y)) ** 0.5\n'
            'print(f"The best of {len(models):,} subsets:")\n'
            'display(models.nsmallest(6, "press")[["terms", "left-out error", "adj_r2", "bic"]])'
        )

    def diagnose(self) -> str:
        return (
            "display(plots.diagnostics(fit))\n"
            f'display(plots.against(fit.residuals, dict(X), ylabel="residual"))\n{MOST_INFLUENTIAL}'
        )

    def intervals(self) -> str:
        return PARAMETERS


class Nonlinear(Family):
    def score(self) -> str:
        return SCORE_BY_LEAVING_OUT if len(self.cases) <= REFIT_ROWS else SCORE_BY_S

    def intervals(self) -> str:
        return f"{PROFILES if len(self.cases) <= PROFILE_ROWS else PARAMETERS}\n{NEW_CASES}"


class Retention(Nonlinear):
    title = "a retention model"
    controls = ("x", "x_unit", "y_unit", "model")
    axis = ", log_axis=True"

    def variables(self) -> str:
        lines = [super().variables()]
        if self.cases[self.choices.x].max() <= 0:
            lines.append('x, xlabel = -x, "suction, −" + xlabel')
        if self.choices.y_unit.strip() == "%":
            lines.append(f"y, ylabel = y / 100, {literal(f'{self.choices.y} (fraction)')}")
        return "\n".join(lines)

    def fit(self) -> str:
        return f"fit = stats.fit_retention(x, y, {literal(self.choices.model)})"

    def compare(self) -> str:
        lines = ["scores = stats.compare_retention_models(x, y)"]
        if len(self.cases) > RETENTION_ROWS:
            lines = [
                f'print("They are compared on {RETENTION_ROWS} of the cases, drawn at random.")',
                f"some = x.sample({RETENTION_ROWS}, random_state=0).index",
                "scores = stats.compare_retention_models(x[some], y[some])",
            ]
        lines += [
            'scores["left-out error"] = scores["cv"] ** 0.5',
            'scores = scores.set_index("model").sort_values("cv")',
            'display(scores[["rss", "left-out error", "note"]])',
        ]
        return "\n".join(lines)


class Function(Nonlinear):
    title = "your own function"
    controls = (*Family.controls, "start")

    def fit(self) -> str:
        if not self.function:
            raise ValueError(
                "Define your function in a cell, and pass it in: Workbench(function=its_name)."
            )
        start = literal(parse_start(self.choices.start))
        return f"fit = stats.fit_nonlinear({self.function}, x, y, start={start})"

    def rivals(self) -> dict[str, str]:
        return {"your function": "fit"} | super().rivals()


class Spline(Family):
    title = "a smoothing spline"
    controls = (*Family.controls, "df")

    def fit(self) -> str:
        df = self.choices.df
        return f"fit = stats.fit_spline(x, y{f', df={df}' if df else ''})"

    def rivals(self) -> dict[str, str]:
        df = self.choices.df
        return super().rivals() | {f"spline with {df} df" if df else "spline by GCV": "fit"}

    def suspects(self) -> str:
        return (
            "influence = stats.spline_influence(fit).set_index(cases.index)\n"
            'flagged = influence[influence["flagged"]].drop(columns="flagged")\n'
            'print(f"Flagged: {len(flagged):,} of {len(y):,}. Expect about 1% of clean cases.")\n'
            'display(flagged.nlargest(3, "value").add_prefix("influence on "))'
        )

    def intervals(self) -> str:
        return (
            "at = np.unique(np.quantile(x, [0, 0.25, 0.5, 0.75, 1]))\n"
            'bands = {"curve": fit.band(at), "slope": fit.band(at, derivative=1)}\n'
            'print("95% confidence intervals for the curve and its slope:")\n'
            "display(pd.concat(bands, axis=1).set_index(pd.Index(at, name=xlabel)))"
        )


class Circular(Family):
    title = "circular: angle on angle"
    controls = ("x", "angles")

    def variables(self) -> str:
        return f"{super().variables()}\nunit = {literal(self.choices.angles)}"

    def column(self, name: str, unit: str, log: bool) -> tuple[str, str]:
        return super().column(name, self.choices.angles, log)

    def plot(self) -> str:
        return "display(plots.wrapped(x, y, unit=unit, xlabel=xlabel, ylabel=ylabel))"

    def fit(self) -> str:
        return "fit = stats.fit_circular(x, y, unit=unit)"

    def show(self) -> str:
        return "display(plots.circular_fit(fit, xlabel=xlabel, ylabel=ylabel))\ndisplay(fit)"

    def compare(self) -> str:
        return (
            "turns = stats.circular.difference(y, x, unit=unit)\n"
            "w = {\n"
            '    "fitted slope": fit.w,\n'
            '    "slope 1, a fixed turn": stats.circular.resultant(turns, unit=unit),\n'
            '    "slope 0, no relation": stats.circular.resultant(y, unit=unit),\n'
            "}\n"
            'print("Nearer 1 is better. The fitted slope always wins, so see its interval too.")\n'
            'display(pd.DataFrame({"mean cosine w": w}))'
        )

    def diagnose(self) -> str:
        return f"display(plots.circular_residuals(fit, xlabel=xlabel))\n{WORST_CASES}"

    def intervals(self) -> str:
        return PARAMETERS


FAMILIES: dict[str, type[Family]] = {
    family.__name__.lower(): family
    for family in (Polynomial, Terms, Retention, Function, Spline, Circular)
}
