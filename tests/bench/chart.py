"""Draws the README's chart, docs/speed.svg, from the tables of steps in docs/performance.md.

Such a table is headed "ms a step" or "µs a step", with a column for each workload. It has a row
"dpar", one for each peer, and "Against the fastest peer". The card is the first on the page.
With --check it changes nothing, and fails if the chart is out of date.
"""

import argparse
import re
import sys
from dataclasses import dataclass
from pathlib import Path

DOCS = Path(__file__).parents[2] / "docs"
# In the chart's order: real models first.
TITLES = {
    "gpt2": ("GPT-2", "124M, 32 x 1024 tokens, bf16"),
    "smollm2": ("SmolLM2", "135M, 16 x 1024 tokens, bf16"),
    "vit-small": ("ViT-S/16", "224 px, batch 256, bf16"),
    "bert": ("BERT, six layers", "lengths that vary, batch 64, bf16"),
    "resnet50": ("ResNet-50", "224 px, batch 256, bf16"),
    "resnet50-b32": ("ResNet-50, small batch", "224 px, batch 32, bf16"),
    "resnet18": ("ResNet-18", "224 px, batch 256, bf16"),
    "mobilenet": ("MobileNet", "224 px, batch 256, bf16"),
    "vgg": ("VGG-like, odd widths", "224 px, batch 128, bf16"),
    "lstm-seq2seq": ("LSTM encoder and decoder", "128 x 50 tokens, bf16"),
    "residual-mlp": ("Residual MLP", "LayerNorm, GELU, dropout, clipped"),
    "small": ("Small MLP", "784-512-256-10, batch 256, tf32"),
    "medium": ("Medium MLP", "2048 wide, batch 1024, bf16"),
    "medium-clip": ("Medium MLP, clipped", "2048 wide, batch 1024, bf16"),
    "wide": ("Wide MLP", "4096 wide, batch 8192, bf16"),
    "awkward": ("Awkward MLP", "300-1001-77-13, batch 333, tf32"),
    "cnn": ("CNN", "with BatchNorm, batch 256, bf16"),
}
TIMES = "\N{MULTIPLICATION SIGN}"
RATIO = "Against the fastest peer"
NOT_PEERS = ("dpar", "PyTorch's products alone", RATIO)
WIDTH, LEFT, TOP, ROW, BAR = 820, 236, 44, 50, 17
PIXELS_PER_TIMES, LONGEST_BAR = 140, 420


@dataclass(frozen=True)
class Result:
    workload: str
    unit: str
    ours: str
    peer: str
    peer_name: str
    ratio: float


def read_table(table: str) -> list[Result]:
    lines = table.strip().splitlines()
    header, _, *body = ([cell.strip(" *`") for cell in line.split("|")[1:-1]] for line in lines)
    rows = {row[0]: row[1:] for row in body}
    if not header[0].endswith("s a step") or RATIO not in rows:
        return []
    results = []
    for i, workload in enumerate(header[1:]):
        if workload not in TITLES:
            sys.exit(f"{workload} needs a title in {__file__}")
        peers = [name for name, row in rows.items() if name not in NOT_PEERS and row[i]]
        _, fastest = min((float(rows[name][i]), name) for name in peers)
        ratio = float(rows[RATIO][i].rstrip(TIMES))
        unit = header[0].split()[0]
        results.append(Result(workload, unit, rows["dpar"][i], rows[fastest][i], fastest, ratio))
    return results


def read_results(page: str) -> list[Result]:
    tables = [block for block in page.split("\n\n") if block.startswith("|")]
    results = [result for table in tables for result in read_table(table)]
    return sorted(results, key=lambda result: list(TITLES).index(result.workload))


def text(x: int, y: int, words: str, style: str = "") -> str:
    return f'<text x="{x}" y="{y}"{style}>{words}</text>'


def bar(y: int, length: float, colour: str, label: str, style: str) -> list[str]:
    length = round(length)
    return [
        f'<rect x="{LEFT}" y="{y}" width="{length}" height="{BAR}" fill="{colour}"/>',
        text(LEFT + length + 8, y + BAR - 4, label, style),
    ]


def draw(results: list[Result], card: str) -> str:
    scale = min(PIXELS_PER_TIMES, LONGEST_BAR / max(result.ratio for result in results))
    bold, faint = ' font-weight="bold"', ' fill="#57606a" font-size="12"'
    height = TOP + ROW * len(results)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}"'
        ' font-family="sans-serif" font-size="13" fill="#1f2328">',
        f'<rect width="{WIDTH}" height="{height}" fill="#ffffff"/>',
        text(12, 24, f"Training speed on one {card}, relative to the fastest peer", bold),
    ]
    for i, result in enumerate(results):
        y = TOP + ROW * i
        title, detail = TITLES[result.workload]
        parts += [text(12, y + BAR - 4, title, bold), text(12, y + 2 * BAR - 2, detail, faint)]
        ours = f"dpar {result.ratio:.2f}{TIMES}, {result.ours} {result.unit}"
        parts += bar(y, scale * result.ratio, "#0969da", ours, bold)
        peer = f"{result.peer} {result.unit}: {result.peer_name}"
        parts += bar(y + BAR + 2, scale, "#afb8c1", peer, faint)
    return "\n".join([*parts, "</svg>\n"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true")
    check = parser.parse_args().check
    page = (DOCS / "performance.md").read_text(encoding="utf-8")
    chart = draw(read_results(page), re.findall(r"NVIDIA\s(\w+)", page)[0])
    path = DOCS / "speed.svg"
    if not check:
        path.write_text(chart, encoding="utf-8")
    elif path.read_text(encoding="utf-8") != chart:
        sys.exit(f"{path} is out of date: run {__file__}")


if __name__ == "__main__":
    main()
