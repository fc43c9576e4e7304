"""What every Matplotlib picture shares: its style, the roads as a base map, a scale bar and credits."""

from __future__ import annotations

import base64
import io
import re
import textwrap
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path as FilePath
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont, fontManager, get_font
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from matplotlib.patheffects import withStroke
from matplotlib.text import Text
from matplotlib.textpath import text_to_path
from matplotlib.typing import ColorType

from byroad.network.graph import Network
from byroad.predicting.street_pieces import edges_near
from byroad.support.arrays import Floats, Ints, ranges, starts_of
from byroad.support.formatting import metres, round_length
from byroad.support.progress import log

# The pages' colours (templates/base.css). Blue against orange is safe for colour-blind readers.
INK, MUTED, RULE, ACCENT, WARM = "#1c2430", "#626c7a", "#e1e4e8", "#1f5fa8", "#c4500f"
ROAD = "#cfd3d9"
HALO = withStroke(linewidth=2.5, foreground="white")
_INLINE_DPI = 170

# For each script, the fonts that Linux, macOS and Windows have for it.
_FALLBACK_FONTS = (
    "Noto Sans CJK JP, Noto Sans JP, Source Han Sans, WenQuanYi Zen Hei, Droid Sans Fallback, Hiragino Sans, Yu Gothic",
    "Noto Sans SC, PingFang SC, Hiragino Sans GB, Microsoft YaHei",
    "Noto Sans KR, NanumGothic, Apple SD Gothic Neo, Malgun Gothic",
    "Noto Sans Thai, Thonburi, Leelawadee UI",
    "Noto Sans Devanagari, Kohinoor Devanagari, Nirmala UI",
    "Arial Unicode MS",
)
_STYLE: dict[str, Any] = {
    "text.parse_math": False,  # "$5 to $10" is text
    "font.size": 9,
    "text.color": INK,
    "axes.labelcolor": MUTED,
    "axes.edgecolor": ROAD,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "xtick.color": ROAD,
    "ytick.color": ROAD,
    "xtick.labelcolor": MUTED,
    "ytick.labelcolor": MUTED,
    "grid.color": RULE,
    "legend.frameon": False,
    "svg.hashsalt": "byroad",
}


@contextmanager
def styled_figure(width: float, height: float, **options: Any) -> Iterator[Figure]:
    """Give a figure of this many inches in byroad's style, whatever the user's own. Save it inside the block."""
    style = matplotlib.style.context(["default", _STYLE, {"font.family": _font_families()}])
    with style, warnings.catch_warnings(record=True) as caught:
        yield Figure((width, height), **options)
    others = [each for each in caught if not re.match("Glyph .* missing|Matplotlib .* natively", str(each.message))]
    if len(others) < len(caught):
        log.warning("No installed font has some of the picture's letters. Install the Noto font of their script.")
    for each in others:
        warnings.warn_explicit(each.message, each.category, each.filename, each.lineno)


def save_figure(figure: Figure, path: FilePath, dpi: int) -> None:
    """Save inside `styled_figure`. A PDF's text stays editable (Type 42), which only TrueType fonts allow."""
    letters = {ord(letter) for text in figure.findobj(Text) for letter in text.get_text()}
    is_own_font = letters <= get_font(findfont(FontProperties(family=["DejaVu Sans"]))).get_charmap().keys()
    with matplotlib.rc_context({"pdf.fonttype": 42 if is_own_font else 3}):
        figure.savefig(path, dpi=dpi)


@cache
def _font_families() -> list[str]:
    """Matplotlib takes each letter from the first family that has it. Its own lacks Chinese, Thai, Hindi and more."""
    installed = {font.name for font in fontManager.ttflist}
    choices = ([name for name in script.split(", ") if name in installed] for script in _FALLBACK_FONTS)
    return ["DejaVu Sans", *dict.fromkeys(names[0] for names in choices if names)]


def wrap(text: str, inches: float, most_lines: int, size: float, weight: str = "normal") -> list[str]:
    """Break text into lines that fit a width, by its letters' own widths. Call it inside `styled_figure`."""
    font = FontProperties(size=size, weight=weight)

    def width(line: str) -> float:
        return float(text_to_path.get_text_width_height_descent(line, font, ismath=False)[0] / 72)

    letters = int(144 * inches / size) * 2  # more than fit of the narrowest
    while True:
        lines = textwrap.wrap(text, letters, max_lines=most_lines, placeholder="…") or [""]
        widest = max(lines, key=width)
        if width(widest) <= inches or letters <= 2:
            return lines
        letters = max(2, min(letters - 1, int(len(widest) * inches / width(widest))))


def inline_image(figure: Figure) -> str:
    """Give a figure as the `src` of an <img>."""
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=_INLINE_DPI)
    return f"data:image/png;base64,{base64.b64encode(picture.getvalue()).decode()}"


def frame_map(axes: Axes, xy: Floats, margin: float = 0.06) -> None:
    """Make the axes a bare, undistorted map that shows all of `xy` (metres). Their size must be settled."""
    low, high = np.nanmin(xy, axis=0), np.nanmax(xy, axis=0)
    size = axes.get_window_extent().size
    half = size * (np.maximum(high - low, 100) / size).max() * (0.5 + margin)
    (west, south), (east, north) = (low + high) / 2 - half, (low + high) / 2 + half
    axes.set(xlim=(west, east), ylim=(south, north), aspect="equal")
    axes.set_axis_off()


def draw_roads(axes: Axes, network: Network, width: float) -> None:
    """Draw the roads within the axes' limits, under everything else."""
    edges = np.flatnonzero(edges_near(network, limits_of(axes)))
    counts = network.edge_last[edges] - network.edge_first[edges] + 1
    draw_lines(axes, network.xy[ranges(network.edge_first[edges], counts)], counts, ROAD, width, zorder=0.5)


def limits_of(axes: Axes) -> Floats:
    """Give the south-west and north-east corners of a map."""
    return np.column_stack([axes.get_xlim(), axes.get_ylim()])


def draw_lines(axes: Axes, xy: Floats, counts: Ints, colour: ColorType, width: float, zorder: float = 1) -> None:
    """Draw lines of `counts` vertices each as one path, which is far faster and smaller than one path a line."""
    codes = np.full(len(xy), Path.LINETO)
    codes[starts_of(counts)[:-1]] = Path.MOVETO
    style: dict[str, Any] = {"fill": False, "capstyle": "round", "joinstyle": "round", "snap": False}
    axes.add_artist(PathPatch(Path(xy, codes), edgecolor=colour, linewidth=width, zorder=zorder, **style))


def draw_scale_bar(axes: Axes, corner: tuple[float, float] = (0.03, 0.03)) -> None:
    """Put a bar of a round length on a map in metres. `corner` is in shares of the axes."""
    across = float(np.ptp(axes.get_xlim()))
    length = round_length(across / 5)
    left, bottom = corner
    style: dict[str, Any] = {"color": INK, "linewidth": 1.6, "solid_capstyle": "butt", "clip_on": False}
    axes.plot([left, left + length / across], [bottom, bottom], transform=axes.transAxes, zorder=9, **style)
    axes.annotate(
        metres(length), corner, (0, 4), "axes fraction", "offset points", size=8, path_effects=[HALO], zorder=9
    )


def draw_credits(axes: Axes, text: str) -> None:
    """Write the sources in a map's lower right corner."""
    style: dict[str, Any] = {"size": 6.5, "color": MUTED, "path_effects": [HALO], "zorder": 9}
    axes.text(0.99, 0.01, text, ha="right", va="bottom", transform=axes.transAxes, **style)
