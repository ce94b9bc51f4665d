"""Draws graphs as SVG for notebooks, where Graphviz may not be installed."""

import html
from collections.abc import Sequence
from dataclasses import dataclass, field

from . import _core

MOST_BOXES = 80
MOST_GRAPHS = 6
_CHARACTER, _HEIGHT, _ROW, _GAP = 6.7, 34, 58, 14
_FILLS = {_core.Parameter: "#dcefd9", _core.Weight: "#fbeccb", _core.Node: "#dfe9f7"}


@dataclass
class _Box:
    value: _core.Value
    lines: tuple[str, str]
    sources: list["_Box"] = field(default_factory=list)
    row: int = 0
    x: float = 0

    @property
    def width(self) -> float:
        return max(map(len, self.lines)) * _CHARACTER + 16

    @property
    def top(self) -> float:
        return 34 + self.row * _ROW


def _short(text: str, most: int = 32) -> str:
    text = "".join(c if c.isprintable() else "\N{REPLACEMENT CHARACTER}" for c in text[: most + 1])
    return text if len(text) <= most else text[: most - 1] + "\N{HORIZONTAL ELLIPSIS}"


def _label(value: _core.Value) -> tuple[str, str]:
    title = value.name.split(":")[1] if ":" in value.name else value.name
    if isinstance(value, _core.Node):
        named = [f"@{x.name}" for x in (value.callee, *value.args) if isinstance(x, _core.Graph)]
        title = " ".join([value.op or "call", *named])
    return _short(title), "" if value.type.kind == "unknown" else _short(str(value.type))


def _collect(graph: _core.Graph, most: int) -> tuple[list[_Box], int]:
    """The first nodes with what they take, and how many nodes that leaves out."""
    boxes: dict[_core.Value, _Box] = {}
    nodes = graph.nodes
    for parameter in graph.parameters[: most // 4]:
        boxes[parameter] = _Box(parameter, _label(parameter))
    for drawn, node in enumerate(nodes):
        operands = dict.fromkeys(x for x in (node.callee, *node.args) if x.graph is not None)
        new = [x for x in operands if x not in boxes][:8]
        if len(boxes) + len(new) >= most:
            return list(boxes.values()), len(nodes) - drawn
        boxes |= {x: _Box(x, _label(x)) for x in new}
        sources = [boxes[x] for x in operands if x in boxes]
        row = 1 + max((source.row for source in sources), default=-1)
        # A weight stands just above its first user.
        for x in new:
            boxes[x].row = row - 1
        boxes[node] = _Box(node, _label(node), sources, row)
    return list(boxes.values()), 0


def _place(boxes: list[_Box]) -> float:
    """Puts each box as nearly below its sources as the others allow, and returns the width."""

    def wanted(box: _Box) -> float:
        fed = [each for each in box.sources if each.sources] or box.sources
        return min((each.x + (each.width - box.width) / 2 for each in fed), default=0)

    for row in range(max((box.row for box in boxes), default=0) + 1):
        free: float = _GAP
        members = [box for box in boxes if box.row == row]
        for box in sorted(members, key=lambda box: (not box.sources, wanted(box))):
            box.x = max(free, wanted(box))
            free = box.x + box.width + _GAP
    return max((box.x + box.width + _GAP for box in boxes), default=0)


def _text(x: float, y: float, text: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {style}>{html.escape(text)}</text>'


def _edge(source: _Box, box: _Box) -> str:
    x1, y1 = source.x + source.width / 2, source.top + _HEIGHT
    x2, y2 = box.x + box.width / 2, box.top
    # One that skips rows swings out, so that the boxes between do not hide it.
    swing = 0 if box.row - source.row == 1 else max(source.width, box.width) * 0.8
    bend = (y2 - y1) / 2 if not swing else 20
    curve = f"{x1 + swing:.0f} {y1 + bend:.0f} {x2 + swing:.0f} {y2 - bend:.0f} {x2:.0f} {y2:.0f}"
    return f'<path d="M{x1:.0f} {y1:.0f} C{curve}" fill="none" stroke="#778"/>'


def _shape(box: _Box) -> str:
    size = f'x="{box.x:.0f}" y="{box.top:.0f}" width="{box.width:.0f}" height="{_HEIGHT}"'
    paint = f'fill="{_FILLS[type(box.value)]}" stroke-width="{2.5 if box.value.is_output else 1}"'
    middle = box.x + box.width / 2
    return (
        f'<rect {size} rx="5" stroke="#556" {paint}/>'
        + _text(middle, box.top + 14, box.lines[0], 'text-anchor="middle" font-weight="bold"')
        + _text(middle, box.top + 28, box.lines[1], 'text-anchor="middle" fill="#445"')
    )


def draw(graphs: Sequence[_core.Graph]) -> str:
    """The first graphs side by side, each cut down to its first nodes."""
    shown = graphs[:MOST_GRAPHS]
    panels, left, height = [], 0.0, 0.0
    for graph in shown:
        boxes, missing = _collect(graph, max(MOST_BOXES // len(shown), 24))
        title = _short(f"@{graph.name}", 40)
        width = max(_place(boxes), (len(title) + 4) * _CHARACTER, 200 if missing else 0) + 20
        bottom = max((box.top for box in boxes), default=0) + _ROW
        parts = [_text(_GAP, 20, title, 'font-weight="bold"')]
        parts += [_edge(source, box) for box in boxes for source in box.sources]
        parts += map(_shape, boxes)
        if missing:
            parts.append(_text(_GAP, bottom, f"and {missing:,} more nodes"))
        panels.append(f'<g transform="translate({left:.0f})">{"".join(parts)}</g>')
        left, height = left + width, max(height, bottom + 12)
    if len(graphs) > len(shown):
        panels.append(_text(left, 20, f"and {len(graphs) - len(shown):,} more graphs"))
        left += 180
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{left:.0f}" height="{height:.0f}" '
        f'viewBox="0 0 {left:.0f} {height:.0f}" font-family="monospace" font-size="11">'
        f'<rect width="100%" height="100%" fill="white"/>{"".join(panels)}</svg>'
    )
