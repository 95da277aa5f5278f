"""What every activity shares: its controls, drawing, readout, reset and still picture."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from types import SimpleNamespace
from typing import Any, ClassVar, Generic, TypeAlias, TypeVar

import anywidget
import ipywidgets
import numpy as np
import traitlets
from IPython.display import display
from matplotlib.figure import Figure

from course_lib.activities.canvas import Canvas, Panels, encoded
from course_lib.activities.controls import Control, Points
from course_lib.plots.picture import STILL_DENSITY, still_bundle
from course_lib.plots.style import SCREEN_DPI, WIDE

Settings: TypeAlias = SimpleNamespace  # the value of each control, by name
Numbers = TypeVar("Numbers")

WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"
# A saved notebook, reopened with a new kernel, would show "model not found" above the still.
HIDE_DEAD_WIDGET = (
    ".jp-OutputArea:has(.course-still) .jp-OutputArea-output.jupyter-widgets:not(:has(*))"
    " { display: none }"
)


class Activity(ABC, Generic[Numbers]):
    """An activity states its controls and the four methods below. The shell does the rest."""

    controls: ClassVar[Mapping[str, Control]]
    alt: ClassVar[str]
    size: ClassVar[tuple[float, float]] = WIDE  # inches
    # A long experiment waits for a button with this label, and loops over `self.rounds(count)`.
    button: ClassVar[str] = ""
    rounds: Callable[[int], Iterable[int]] = range

    @abstractmethod
    def compute(self, settings: Settings) -> Numbers:
        """From the controls to numbers. An impossible setting raises ValueError with a sentence."""

    @abstractmethod
    def background(self, figure: Figure) -> Panels:
        """Draw what never changes, with fixed limits, and return the panels."""

    @abstractmethod
    def draw(self, panels: Panels, settings: Settings, numbers: Numbers) -> None:
        """Add what changes to the panels."""

    @abstractmethod
    def readout(self, settings: Settings, numbers: Numbers) -> str:
        """The numbers in one sentence."""

    def _ipython_display_(self) -> None:
        Shell(self).show()


class Screen(anywidget.AnyWidget):
    """The picture and its readout in the browser. It reports drags and the screen's density."""

    _esm = Path(__file__).with_name("screen.js").read_text(encoding="utf-8")
    _css = Path(__file__).with_name("screen.css").read_text(encoding="utf-8")

    name = traitlets.Unicode().tag(sync=True)
    alt = traitlets.Unicode().tag(sync=True)
    size = traitlets.List(traitlets.Float()).tag(sync=True)
    frame: Any = traitlets.Dict().tag(sync=True, echo_update=False)  # picture and readout, together
    density = traitlets.Float(STILL_DENSITY).tag(sync=True)
    handles: Any = traitlets.List().tag(sync=True)  # the draggable points, as picture fractions
    limits: Any = traitlets.List().tag(sync=True)  # left, bottom, right and top of their panel


class Shell:
    """One running activity.

    ipywidgets holds back a control's changes until the kernel has answered the last one, and then
    sends only the newest. So a fast drag skips frames, and never queues them.
    """

    def __init__(self, activity: Activity[Any]) -> None:
        self.activity = activity
        self.canvas = Canvas(activity.background, activity.size)
        size = [SCREEN_DPI * side for side in activity.size]
        self.screen = Screen(name=type(activity).__name__, alt=activity.alt, size=size)
        self.widgets = {
            name: control.widget()
            for name, control in activity.controls.items()
            if not isinstance(control, Points)
        }
        self.reset_button = ipywidgets.Button(description="Reset", layout={"width": "6em"})
        self.reset_button.on_click(lambda _: self.reset())
        self.run_button = ipywidgets.Button(description=activity.button, layout={"width": "auto"})
        self.run_button.on_click(self.update)
        self.progress = ipywidgets.FloatProgress(max=1, description="progress")
        activity.rounds = self.rounds
        self.reset()
        self.screen.observe(self.update, "handles")
        self.screen.observe(self.redraw, "density")
        for widget in self.widgets.values():
            widget.observe(self.await_button if activity.button else self.update, "value")

    def reset(self) -> None:
        self._resetting = True
        for name, control in self.activity.controls.items():
            if isinstance(control, Points):
                self.screen.limits = list(self.canvas.panels[0].get_position().extents)
                self.screen.handles = self.canvas.to_fractions(control.start).tolist()
            else:
                self.widgets[name].value = control.start
        self._resetting = False
        self.update()

    def settings(self) -> Settings:
        values = {name: widget.value for name, widget in self.widgets.items()}
        for name in self.activity.controls.keys() - values.keys():
            values[name] = self.canvas.to_data(np.array(self.screen.handles))
        return Settings(**values)

    def await_button(self, change: Any) -> None:
        if isinstance(change.new, float) and np.isclose(change.new, change.old, 1e-12, 0):
            return  # the browser's echo of a slider's value, with its own rounding
        self.progress.value = 0
        self.screen.frame = self.screen.frame | {"readout": f"Press “{self.activity.button}”."}

    def rounds(self, count: int) -> Iterator[int]:
        for done in range(count):
            self.progress.value = done / count
            yield done
        self.progress.value = 1

    def update(self, _change: object = None) -> None:
        if self._resetting:
            return
        settings = self.settings()
        try:
            self.shown = settings, self.activity.compute(settings)
        except ValueError as impossible:
            self.screen.frame = self.screen.frame | {"readout": str(impossible)}
        else:
            self.redraw()

    def redraw(self, _change: object = None) -> None:
        settings, numbers = self.shown
        self.image = self.canvas.frame(
            lambda panels: self.activity.draw(panels, settings, numbers), self.screen.density
        )
        # JPEG is four times as quick to write, and its blur is too fine to see on a dense screen.
        kind = "jpeg" if self.screen.density >= 2 else "png"
        readout = self.activity.readout(settings, numbers)
        self.screen.frame = {"picture": encoded(self.image, kind), "kind": kind, "readout": readout}

    def show(self) -> None:
        """Show the widget, and a still picture that the widget hides for as long as it is live."""
        alt = f"{self.activity.alt} {self.screen.frame['readout']}"
        still = still_bundle(encoded(self.image, "png"), self.canvas.figure, alt)
        still["text/html"] = (
            f'<div class="course-still course-still-{self.screen.name}">{still["text/html"]}'
            "<p><i>A still picture. Run this cell to get its controls.</i></p>"
            f"<style>{HIDE_DEAD_WIDGET}</style></div>"
        )
        buttons = [self.run_button, self.progress] * bool(self.activity.button) + [
            self.reset_button
        ]
        controls = ipywidgets.HBox(
            [*self.widgets.values(), *buttons], layout={"flex_flow": "row wrap"}
        )
        box = ipywidgets.VBox([controls, self.screen]).add_class("course-activity")
        display({WIDGET_VIEW: box._repr_mimebundle_()[WIDGET_VIEW]}, raw=True)
        display(still, raw=True)
