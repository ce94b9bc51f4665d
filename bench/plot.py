"""Draws the scaling plot as SVG: a panel for each shape, and a line for each pass."""

import math
from html import escape
from pathlib import Path

# By shape and then by pass: (nodes, seconds).
Curves = dict[str, dict[str, list[tuple[int, float]]]]

COLUMNS = 3
PANEL_WIDTH, PANEL_HEIGHT = 300, 230
LEFT, TOP, RIGHT, BOTTOM = 55, 30, 20, 40
LEGEND_ROW = 18
COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"]
DASHES = ["none", "7 3", "2 2", "7 3 2 3"]


def _stroke(index: int) -> str:
    colour, dash = COLOURS[index % len(COLOURS)], DASHES[index // len(COLOURS) % len(DASHES)]
    return f'stroke="{colour}" stroke-dasharray="{dash}" stroke-width="1.5" fill="none"'


def _text(x: float, y: float, text: str, anchor: str = "middle") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}">{escape(text)}</text>'


def _line(points: list[tuple[float, float]], style: str) -> str:
    return f'<polyline points="{" ".join(f"{x:.1f},{y:.1f}" for x, y in points)}" {style}/>'


def _decades(values: list[float]) -> range:
    low = math.floor(math.log10(min(values)))
    return range(low, max(low + 1, math.ceil(math.log10(max(values)))) + 1)


def write_plot(curves: Curves, path: Path) -> None:
    passes = sorted({name for lines in curves.values() for name in lines})
    points = [point for lines in curves.values() for line in lines.values() for point in line]
    across = _decades([nodes for nodes, _ in points])
    upward = _decades([seconds for _, seconds in points])

    def x_of(exponent: float) -> float:
        return LEFT + (PANEL_WIDTH - LEFT - RIGHT) * (exponent - across[0]) / (len(across) - 1)

    def y_of(exponent: float) -> float:
        return TOP + (PANEL_HEIGHT - TOP - BOTTOM) * (upward[-1] - exponent) / (len(upward) - 1)

    left, right, bottom, top = x_of(across[0]), x_of(across[-1]), y_of(upward[0]), y_of(upward[-1])
    axes = [_text((left + right) / 2, bottom + 30, "nodes")]
    for k in across:
        axes.append(_line([(x_of(k), top), (x_of(k), bottom)], 'stroke="#ddd"'))
        axes.append(_text(x_of(k), bottom + 15, f"{10**k:,}"))
    for k in upward:
        axes.append(_line([(left, y_of(k)), (right, y_of(k))], 'stroke="#ddd"'))
        axes.append(_text(left - 5, y_of(k) + 4, f"{10.0**k:g} s", "end"))
    span = min(len(across), len(upward)) - 1
    linear_style = 'stroke="#bbb" stroke-width="3"'
    axes.append(_line([(left, bottom), (x_of(across[span]), y_of(upward[span]))], linear_style))

    parts = []
    for k, (shape, lines) in enumerate(curves.items()):
        x, y = k % COLUMNS * PANEL_WIDTH, k // COLUMNS * PANEL_HEIGHT
        parts += [f'<g transform="translate({x},{y})">', *axes]
        parts.append(_text((left + right) / 2, top - 10, shape))
        for name, line in lines.items():
            placed = [(x_of(math.log10(n)), y_of(math.log10(seconds))) for n, seconds in line]
            parts.append(_line(placed, _stroke(passes.index(name))))
        parts.append("</g>")

    legend = [(name, _stroke(k)) for k, name in enumerate(passes)]
    legend.append(("the slope of linear growth", linear_style))
    legend_top = math.ceil(len(curves) / COLUMNS) * PANEL_HEIGHT + LEGEND_ROW
    for k, (name, style) in enumerate(legend):
        x, y = k % COLUMNS * PANEL_WIDTH + LEFT, legend_top + k // COLUMNS * LEGEND_ROW
        parts += [_line([(x, y - 4), (x + 30, y - 4)], style), _text(x + 36, y, name, "start")]

    height = legend_top + math.ceil(len(legend) / COLUMNS) * LEGEND_ROW
    header = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{COLUMNS * PANEL_WIDTH}" '
        f'height="{height}" font-family="sans-serif" font-size="11">'
    )
    background = '<rect width="100%" height="100%" fill="white"/>'
    path.write_text("\n".join([header, background, *parts, "</svg>\n"]))
