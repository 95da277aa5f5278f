"""Fast drawing. Axes and labels are drawn once, and each frame paints only what moves."""

from collections.abc import Callable, Sequence
from io import BytesIO
from typing import Any, TypeAlias

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from PIL import Image

from course_lib.plots.style import SCREEN_DPI, course_style, new_figure
from course_lib.stats.inputs import Matrix

Panels: TypeAlias = Sequence[Axes]


def encoded(image: Image.Image, kind: str) -> bytes:
    """The image as a "png" or a "jpeg" file, with speed put before size."""
    file = BytesIO()
    image.save(file, kind, compress_level=1, quality=95, subsampling=0)
    return file.getvalue()


class Canvas:
    def __init__(self, background: Callable[[Figure], Panels], size: tuple[float, float]) -> None:
        with course_style():
            self.figure = new_figure(size)
            self.panels = background(self.figure)
            self.figure.draw_without_rendering()
        self.figure.set_layout_engine("none")
        for axes in self.panels:
            axes.set_autoscale_on(False)
        self._fixed = {artist for axes in self.panels for artist in axes.get_children()}
        self._background: Any = None

    @course_style()
    def frame(self, draw: Callable[[Panels], None], density: float) -> Image.Image:
        """The background with what `draw` adds, at `density` pixels to a CSS pixel."""
        surface: Any = self.figure.canvas
        if self._background is None or self.figure.dpi != density * SCREEN_DPI:
            self.figure.set_dpi(density * SCREEN_DPI)
            surface.draw()
            self._background = surface.copy_from_bbox(self.figure.bbox)
        surface.restore_region(self._background)
        try:
            draw(self.panels)
        finally:
            added = [a for axes in self.panels for a in axes.get_children() if a not in self._fixed]
            for artist in sorted(added, key=lambda artist: artist.zorder):
                self.figure.draw_artist(artist)
                artist.remove()
        pixels = surface.buffer_rgba()
        return Image.frombuffer("RGBA", pixels.shape[1::-1], pixels).convert("RGB")

    def to_fractions(self, points: Matrix) -> Matrix:
        """From the first panel's data to fractions of the picture, counted from its lower left."""
        return (self.panels[0].transData - self.figure.transFigure).transform(points)

    def to_data(self, fractions: Matrix) -> Matrix:
        return (self.figure.transFigure - self.panels[0].transData).transform(fractions)
