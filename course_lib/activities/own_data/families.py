"""For each family of models, the code that plots, fits, compares, diagnoses and gives intervals."""

from dataclasses import dataclass
from itertools import combinations
from typing import ClassVar

import pandas as pd

from course_lib.activities.own_data.script import Choices, literal, parse_numbers, time_unit

REFIT_ROWS = 300  # with more, refitting for each case is slow and adds little to s
PROFILE_ROWS = 5000
RETENTION_ROWS = 200  # on which the seven models are compared
SUBSETS_TIMES_ROWS = 2**25
RETENTION_MODELS = ["VG1", "VG2", "VG3", "VG4", "VG5", "K1", "K2"]

SCORE_BY_LEAVING_OUT = """\
errors = {name: stats.cross_validate(one).mean_square ** 0.5 for name, one in fits.items()}
scores = pd.DataFrame({"s": {name: one.sigma for name, one in fits.items()}})
scores["left-out error"] = pd.Series(errors)"""
SCORE_BY_S = """\
print("With so many cases, s is close to the left-out error, and much quicker to find.")
scores = pd.DataFrame({"s": {name: one.sigma for name, one in fits.items()}})"""
WORST_CASES = """\
misses = pd.DataFrame({"fitted": fit.fitted, "residual": fit.residuals}, cases.index)
worst = misses["residual"].abs().nlargest(3).index
print("The largest residuals:")"""
MOST_INFLUENTIAL = """\
misses = pd.DataFrame({"residual": fit.residuals, "leverage": fit.leverage}, cases.index)
misses["Cook's distance"] = fit.cooks_distance
worst = misses["Cook's distance"].nlargest(3).index
print("Cook's distance is how far the fit moves without a case. Near 1 is far. The largest:")"""
FLAGGED = """\
misses = pd.DataFrame({"fitted": fit.fitted, "residual": fit.residuals}, cases.index)
flagged = stats.spline_influence(fit)["flagged"].to_numpy()
worst = misses["residual"][flagged].abs().sort_values(ascending=False).index
print(f"Flagged, as in lesson 5: {len(worst):,} of {len(y):,}. Expect about 1% of clean cases.")
print("Such a case has a surprising residual, and pulls hard on the curve or a derivative.")"""
PARAMETERS = """\
print("95% confidence intervals, from the standard errors:")
display(fit.params.to_frame("estimate").join(fit.interval()))"""
PROFILES = "display(stats.profile(fit))"


def ranking(score: str = "left-out error", n: str = "len(y)") -> str:
    """The root mean square of n Gaussian errors has a relative spread of about 1 / √(2n)."""
    return (
        f'scores = scores.sort_values("{score}")\n'
        f'scores["% above the best"] = (100 * scores["{score}"] / scores["{score}"].min() - 100)'
        ".round()\ndisplay(scores)\n"
        f'print(f"Luck alone moves a score by about {{100 / (2 * {n}) ** 0.5:.2g}}%. Among close '
        'rivals, prefer the simpler model, or the one with a theory.")'
    )


@dataclass(frozen=True)
class Family:
    """A curve in one predictor. Each method gives the code of a step."""

    choices: Choices
    table: pd.DataFrame
    cases: pd.DataFrame
    function: str  # the name of the learner's function, if there is one

    title: ClassVar[str]
    controls: ClassVar[tuple[str, ...]] = ("x", "x_unit", "log_x", "y_unit", "log_y", "at")
    axis: ClassVar[str] = ""  # a further argument for the plots

    def variables(self) -> str:
        c = self.choices
        x, xlabel = self.column(c.x, c.x_unit, c.log_x)
        y, ylabel = self.column(c.y, c.y_unit, c.log_y)
        return f"x, y = {x}, {y}\nxlabel, ylabel = {xlabel}, {ylabel}"

    def column(self, name: str, unit: str, log: bool) -> tuple[str, str]:
        """The code for a column's values, and for its label."""
        is_time = self.table[name].dtype.kind in "mM"
        unit = time_unit(self.choices, self.table[name]) if is_time else unit.strip()
        values, label = f"cases[{literal(name)}]", f"{name} ({unit})" if unit else name
        if self.cases[name].dtype.kind == "b":
            values += ".astype(float)"
        if log and self.cases[name].min() <= 0:
            raise ValueError(f"{name!r} goes down to zero or less, which has no logarithm.")
        if log:
            values, label = f"np.log({values}).rename({literal(f'ln {name}')})", f"ln {label}"
        return values, literal(label)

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
        return f"{SCORE_BY_LEAVING_OUT}\n{ranking()}"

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
        lines = [self.residuals()]
        if name := self.choices.against:
            other = f"table.loc[cases.index, {literal(name)}]"
            other += ".astype(float)" if self.table[name].dtype.kind in "biuf" else ".map(str)"
            labels = f'xlabel={literal(name)}, ylabel="residual"'
            lines.append(f"display(plots.scatter({other}, fit.residuals, {labels}))")
        lines += [self.suspects(), "display(pd.concat([cases, misses], axis=1).loc[worst])"]
        lines += ['print("Fitted values and residuals are those of ln y.")'] * self.choices.log_y
        return "\n".join(lines)

    def residuals(self) -> str:
        return f"display(plots.diagnostics(fit, x, rows=cases.index, xlabel=xlabel{self.axis}))"

    def suspects(self) -> str:
        return WORST_CASES

    def intervals(self) -> str:
        return f"{self.parameters()}\n{self.places()}\n{self.bands()}"

    def parameters(self) -> str:
        return PARAMETERS

    def places(self) -> str:
        """The values of x to give intervals at. The learner types and sees them without the ln."""
        c = self.choices
        x, label = ("np.exp(x)", 'xlabel.removeprefix("ln ")') if c.log_x else ("x", "xlabel")
        values = f'np.unique(np.quantile({x}, [0, 0.25, 0.5, 0.75, 1], method="nearest"))'
        if c.at.strip():
            numbers = parse_numbers(c.at, "Give values of x with commas between, as in 2.5, 18.")
            if c.log_x and min(numbers) <= 0:
                raise ValueError(f"{min(numbers):g} has no logarithm: give values of x above zero.")
            values = literal(numbers)
        lines = [f"at = pd.Index({values}, name={label})"]
        lines.append(f"new = {'np.log' if c.log_x else 'np.array'}(at.tolist())")
        if c.at.strip():
            lines.append("if new.min() < x.min() or new.max() > x.max():")
            lines.append(
                '    print("You ask beyond the data, where nothing has tested the model.")'
            )
        return "\n".join(lines)

    def bands(self) -> str:
        """The exponential of the mean of ln y is the median of y."""
        centre, back = ("median", "np.exp(bands)") if self.choices.log_y else ("mean", "bands")
        unit = 'ylabel.removeprefix("ln ")' if self.choices.log_y else "ylabel"
        return (
            'one = fit.band(new, kind="prediction")[["lower", "upper"]]\n'
            f'bands = pd.concat({{"the {centre}": fit.band(new), "one new case": one}}, axis=1)\n'
            f'print("95% confidence and prediction intervals for " + {unit} + ":")\n'
            f"display({back}.set_index(at))"
        )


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
            'scores = models.nsmallest(6, "press").set_index("terms")\n'
            f'scores = scores[["adj_r2", "bic", "left-out error"]]\n{ranking()}'
        )

    def residuals(self) -> str:
        return (
            "display(plots.diagnostics(fit, rows=cases.index))\n"
            'display(plots.against(fit.residuals, dict(X), ylabel="residual"))'
        )

    def suspects(self) -> str:
        return MOST_INFLUENTIAL

    def intervals(self) -> str:
        return PARAMETERS


class Nonlinear(Family):
    def score(self) -> str:
        return super().score() if len(self.cases) <= REFIT_ROWS else f"{SCORE_BY_S}\n{ranking('s')}"

    def parameters(self) -> str:
        return PROFILES if len(self.cases) <= PROFILE_ROWS else PARAMETERS


class Retention(Nonlinear):
    title = "a retention model"
    controls = ("x", "x_unit", "y_unit", "model", "at")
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
            'scores = scores.set_index("model")[["note", "rss", "left-out error"]]',
            ranking(n=f"min(len(y), {RETENTION_ROWS})"),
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
        advice = "Give a starting value for each parameter, as in 200, 0.1."
        start = literal(parse_numbers(self.choices.start, advice))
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
        return FLAGGED

    def intervals(self) -> str:
        return (
            f"{self.places()}\n"
            'bands = {"curve": fit.band(new), "slope": fit.band(new, derivative=1)}\n'
            'print(f"95% confidence intervals for {ylabel}, and its slope against {xlabel}:")\n'
            "display(pd.concat(bands, axis=1).set_index(at))"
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

    def residuals(self) -> str:
        return "display(plots.circular_residuals(fit, xlabel=xlabel))"

    def intervals(self) -> str:
        return PARAMETERS


FAMILIES: dict[str, type[Family]] = {
    family.__name__.lower(): family
    for family in (Polynomial, Terms, Retention, Function, Spline, Circular)
}
