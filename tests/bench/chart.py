"""Draws the ratios to babeltrace2 in docs/performance.md as docs/images/speed.svg."""

from html import escape
from pathlib import Path
from typing import NamedTuple

DOCS = Path(__file__).resolve().parents[2] / "docs"
LABEL_WIDTH = 400
BAR_WIDTH = 330
ROW_HEIGHT = 24


class Row(NamedTuple):
    label: str
    ratio: float


def rows(page: str) -> list[Row]:
    """The rows of the benchmark whose peer is babeltrace2, with the highest ratio first."""
    found = []
    for line in page.splitlines():
        cells = [cell.strip().replace("`", "") for cell in line.split("|")[1:-1]]
        if len(cells) == 7 and cells[3].startswith("babeltrace2"):
            found.append(Row(f"{cells[0]}: {cells[1]}", float(cells[5].removesuffix("x"))))
    return sorted(found, key=lambda row: -row.ratio)


def chart(bars: list[Row]) -> str:
    scale = BAR_WIDTH / bars[0].ratio
    height = ROW_HEIGHT * (len(bars) + 2)
    size = f'width="{LABEL_WIDTH + BAR_WIDTH + 60}" height="{height}"'
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13">',
        '<rect width="100%" height="100%" fill="white"/>',
        f'<text x="{LABEL_WIDTH}" y="18" font-weight="bold">Times as fast as babeltrace2</text>',
    ]
    for index, bar in enumerate(bars, start=1):
        top = ROW_HEIGHT * index + 8
        width = bar.ratio * scale
        lines += [
            f'<text x="{LABEL_WIDTH - 8}" y="{top + 13}" text-anchor="end">{escape(bar.label)}</text>',
            f'<rect x="{LABEL_WIDTH}" y="{top}" width="{width:.0f}" height="17" fill="#2b6cb0"/>',
            f'<text x="{LABEL_WIDTH + width + 6:.0f}" y="{top + 13}">{bar.ratio:.1f}</text>',
        ]
    return "\n".join([*lines, "</svg>\n"])


page = (DOCS / "performance.md").read_text()
(DOCS / "images").mkdir(exist_ok=True)
(DOCS / "images" / "speed.svg").write_text(chart(rows(page)))
