"""A finished figure with its alt text."""

from base64 import b64encode
from dataclasses import dataclass
from html import escape
from io import BytesIO

from matplotlib.figure import Figure

from course_lib.plots.style import SCREEN_DPI, course_style

STILL_DENSITY = 2  # stored pictures have twice the pixels, to be sharp on any screen


@dataclass(frozen=True, repr=False)
class Picture:
    """Shows itself in a notebook. To keep it, call `picture.figure.savefig("name.pdf")`."""

    figure: Figure
    alt: str

    def __repr__(self) -> str:
        return f"Figure: {self.alt}"

    def _repr_mimebundle_(self, **_: object) -> dict[str, str]:
        png = BytesIO()
        with course_style():
            self.figure.savefig(png, dpi=STILL_DENSITY * SCREEN_DPI, metadata={"Software": None})
        return still_bundle(png.getvalue(), self.figure, self.alt)


def still_bundle(png: bytes, figure: Figure, alt: str) -> dict[str, str]:
    """A picture as HTML, which keeps its alt text, and as a PNG for viewers that show no HTML."""
    data, width = b64encode(png).decode(), round(figure.get_figwidth() * SCREEN_DPI)
    html = f'<img alt="{escape(alt)}" width="{width}" src="data:image/png;base64,{data}">'
    return {"text/html": html, "image/png": data, "text/plain": f"Figure: {alt}"}
