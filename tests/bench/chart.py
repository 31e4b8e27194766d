"""Draws the README's chart, docs/speed.svg, from the table of steps in docs/performance.md.

With --check it changes nothing, and fails if the chart is out of date.
"""

import argparse
import sys
from dataclasses import dataclass
from pathlib import Path

DOCS = Path(__file__).parents[2] / "docs"
TITLES = {
    "small": ("Small MLP", "784-512-256-10, batch 256, tf32"),
    "medium": ("Medium MLP", "2048 wide, batch 1024, bf16"),
    "wide": ("Wide MLP", "4096 wide, batch 8192, bf16"),
    "awkward": ("Awkward MLP", "300-1001-77-13, batch 333, tf32"),
    "cnn": ("CNN", "with BatchNorm, batch 256, bf16"),
}
TIMES = "\N{MULTIPLICATION SIGN}"
NOT_PEERS = ("dpar", "PyTorch's products alone", "Against the fastest peer")
WIDTH, LEFT, TOP, ROW, BAR, PIXELS_PER_TIMES = 820, 236, 44, 50, 17, 140


@dataclass(frozen=True)
class Result:
    workload: str
    ours: str
    peer: str
    peer_name: str
    ratio: float


def read_results(page: str) -> list[Result]:
    table = page[page.index("| µs a step | small") :].split("\n\n")[0].splitlines()
    header, _, *body = ([cell.strip(" *`") for cell in line.split("|")[1:-1]] for line in table)
    rows = {row[0]: row[1:] for row in body}
    results = []
    for i, workload in enumerate(header[1:]):
        peers = [name for name, row in rows.items() if name not in NOT_PEERS and row[i]]
        _, fastest = min((float(rows[name][i]), name) for name in peers)
        ratio = float(rows["Against the fastest peer"][i].rstrip(TIMES))
        results.append(Result(workload, rows["dpar"][i], rows[fastest][i], fastest, ratio))
    return results


def text(x: int, y: int, words: str, style: str = "") -> str:
    return f'<text x="{x}" y="{y}"{style}>{words}</text>'


def bar(y: int, times: float, colour: str, label: str, style: str) -> list[str]:
    length = round(times * PIXELS_PER_TIMES)
    return [
        f'<rect x="{LEFT}" y="{y}" width="{length}" height="{BAR}" fill="{colour}"/>',
        text(LEFT + length + 8, y + BAR - 4, label, style),
    ]


def draw(results: list[Result]) -> str:
    bold, faint = ' font-weight="bold"', ' fill="#57606a" font-size="12"'
    height = TOP + ROW * len(results)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}"'
        ' font-family="sans-serif" font-size="13" fill="#1f2328">',
        f'<rect width="{WIDTH}" height="{height}" fill="#ffffff"/>',
        text(12, 24, "Training speed on one H100, relative to the fastest peer", bold),
    ]
    for i, result in enumerate(results):
        y = TOP + ROW * i
        title, detail = TITLES[result.workload]
        parts += [text(12, y + BAR - 4, title, bold), text(12, y + 2 * BAR - 2, detail, faint)]
        ours = f"dpar {result.ratio:.1f}{TIMES}, {result.ours} µs"
        parts += bar(y, result.ratio, "#0969da", ours, bold)
        parts += bar(y + BAR + 2, 1, "#afb8c1", f"{result.peer} µs: {result.peer_name}", faint)
    return "\n".join([*parts, "</svg>\n"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true")
    check = parser.parse_args().check
    chart = draw(read_results((DOCS / "performance.md").read_text(encoding="utf-8")))
    path = DOCS / "speed.svg"
    if not check:
        path.write_text(chart, encoding="utf-8")
    elif path.read_text(encoding="utf-8") != chart:
        sys.exit(f"{path} is out of date: run {__file__}")


if __name__ == "__main__":
    main()
