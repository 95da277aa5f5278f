"""An activity as one would usually write it: `interact`, and a new pyplot figure each time."""

import ipywidgets
import matplotlib.pyplot as plt
from matplotlib_inline.backend_inline import set_matplotlib_formats

from course_lib.activities.controls import Points, Slider
from course_lib.activities.shell import Settings
from course_lib.plots.style import SCREEN_DPI, SETTINGS


def show(activity, density):
    plt.close(plt.figure())  # starts the inline backend, which would undo the next line
    set_matplotlib_formats("retina" if density == 2 else "png", bbox_inches=None)

    @plt.rc_context(SETTINGS)
    def redraw(**values):
        for name, control in activity.controls.items():
            if isinstance(control, Points):
                values[name] = control.start + [0, values[name]]
        settings = Settings(**values)
        numbers = activity.compute(settings)
        figure = plt.figure(figsize=activity.size, dpi=SCREEN_DPI, layout="constrained")
        panels = activity.background(figure)
        activity.draw(panels, settings, numbers)
        plt.show()
        print(activity.readout(settings, numbers))

    lift = Slider("lift", 0, 200, 10, 0)  # interact cannot drag, so a slider moves the points
    widgets = {
        name: (lift if isinstance(control, Points) else control).widget()
        for name, control in activity.controls.items()
    }
    ipywidgets.interact(redraw, **widgets)
