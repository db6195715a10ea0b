"""Draws the races' times as an SVG dot plot that follows the reader's light or dark theme."""

import math
from html import escape

from contenders import OURS
from results import Results
from tables import TIME_CAPTION
from workloads import PATTERNS, PROGRAMS

WIDTH, LEFT, RIGHT, ROW_HEIGHT, LINE_HEIGHT = 820, 150, 740, 26, 22
LEGEND_COLUMNS, LEGEND_WIDTH = 7, 112
SLOWEST_SHOWN = 8

STYLE = """
svg { --paper: #fff; --ink: #1f2328; --rule: #d8dde3; --ours: #0550ae; font: 13px sans-serif }
@media (prefers-color-scheme: dark) {
  svg { --paper: #0d1117; --ink: #e6edf3; --rule: #30363d; --ours: #79c0ff }
}
rect { fill: #fff; fill: var(--paper) }
text { fill: #1f2328; fill: var(--ink) }
line { stroke: #d8dde3; stroke: var(--rule) }
line.base { stroke: #1f2328; stroke: var(--ink) }
circle { fill: #0550ae; fill: var(--ours) }
path { fill: none; stroke-width: 1.8 }
"""
# Shapes differ as well as colours, which are mid-tones that show on either paper.
PEER_MARKS = [
    ("m-4-4l8 8m0-8l-8 8", "#848d97"),
    ("m-4-4h8v8h-8z", "#c98500"),
    ("m0-5l5 9h-10z", "#1a9e6f"),
    ("m0-5l5 5l-5 5l-5-5z", "#c563a8"),
    ("m-5 0h10m-5-5v10", "#e5533d"),
    ("m0 5l5-9h-10z", "#8b72e8"),
]


def text(x: float, y: float, words: str, anchor: str = "start") -> str:
    return f'<text x="{x:.1f}" y="{y + 4:.1f}" text-anchor="{anchor}">{escape(words)}</text>'


def line(x1: float, y1: float, x2: float, y2: float, style: str = "rule") -> str:
    return f'<line class="{style}" x1="{x1:.1f}" y1="{y1}" x2="{x2:.1f}" y2="{y2}"/>'


def mark(names: list[str], name: str, x: float, y: float) -> str:
    if name == OURS:
        return f'<circle cx="{x:.1f}" cy="{y}" r="5.5"/>'
    shape, colour = PEER_MARKS[(names.index(name) - 1) % len(PEER_MARKS)]
    return f'<path d="M{x:.1f} {y}{shape}" stroke="{colour}"/>'


def chart(results: Results) -> str:
    names = [OURS, *results.peers]
    times = [race.relative_time(name) for race in results.races.values() for name in names]
    least = min(-1, math.floor(math.log2(min(times))))
    most = max(1, math.ceil(math.log2(min(max(times), SLOWEST_SHOWN))))

    def position(time: float) -> float:
        return LEFT + (RIGHT - LEFT) * (min(math.log2(time), most) - least) / (most - least)

    parts = [text(16, LINE_HEIGHT, TIME_CAPTION)]
    for index, name in enumerate(names):
        row, column = divmod(index, LEGEND_COLUMNS)
        x, y = 22 + column * LEGEND_WIDTH, (2 + row) * LINE_HEIGHT + 4
        parts += [mark(names, name, x, y), text(x + 11, y, name)]
    top = y + ROW_HEIGHT
    bottom = top + len(results.races) * ROW_HEIGHT
    parts.append(text(WIDTH - 16, top - 4, OURS, "end"))
    for power in range(least, most + 1):
        x_tick = position(2**power)
        label = f"{2**power:g}" + (" or more" if power == most and max(times) > 2**most else "")
        parts.append(line(x_tick, top, x_tick, bottom, "rule" if power else "base"))
        parts.append(text(x_tick, bottom + 12, label, "middle"))
    races = results.races_of(PROGRAMS) | results.races_of(PATTERNS)
    for index, (workload, race) in enumerate(races.items()):
        y = top + index * ROW_HEIGHT + ROW_HEIGHT // 2
        parts += [text(LEFT - 12, y, workload, "end"), line(LEFT, y, RIGHT, y)]
        parts += [mark(names, name, position(race.relative_time(name)), y) for name in names[::-1]]
        parts.append(text(WIDTH - 16, y, f"{race.relative_time(OURS):.2f}", "end"))
    size = f'width="{WIDTH}" height="{bottom + 32}"'
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} viewBox="0 0 {WIDTH} {bottom + 32}">\n'
        f"<title>{TIME_CAPTION}</title>\n<style>{STYLE}</style>\n<rect {size}/>\n"
        + "\n".join(parts)
        + "\n</svg>\n"
    )
