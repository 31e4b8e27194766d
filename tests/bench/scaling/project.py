"""Projects step time and efficiency on 2 to 64 GPUs from a timeline measured on one.

docs/scaling.md gives the model and what it assumes.
"""

import argparse
import json
import subprocess
import tempfile
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any

GPU_COUNTS = (2, 4, 8, 16, 32, 64)
# Published all-reduce bus bandwidths on 8 GPUs, in GB/s.
LINKS = {"NVSwitch": 370.0, "PCIe": 28.0}
LATENCY_US = 40.0


@dataclass(frozen=True)
class Piece:
    """Some compute, and the all-reduce that can start when it ends; 0 bytes for none."""

    compute_us: float
    reduced_bytes: int


def pieces_of_step(spans: list[dict[str, Any]]) -> list[Piece]:
    pieces = []
    compute = 0.0
    # The kernel that brings the batch in runs between the upload's span and the next.
    start = spans[0]["ts"]
    for span in spans[1:]:
        if span["name"] == "all-reduce":
            pieces.append(Piece(compute, span["args"]["bytes"]))
            compute = 0.0
        else:
            compute += span["dur"] + (span["ts"] - start if span is spans[1] else 0)
    return [*pieces, Piece(compute, 0)]


def typical_step(events: list[dict[str, Any]]) -> list[Piece]:
    """Each piece's median over the traced steps."""
    steps = defaultdict(list)
    for event in events:
        if event["ph"] == "X":
            steps[event["args"]["step"]].append(event)
    return [
        Piece(median(piece.compute_us for piece in same), same[0].reduced_bytes)
        for same in zip(*map(pieces_of_step, steps.values()), strict=True)
    ]


def no_faster_than(pieces: list[Piece], alone_us: float) -> list[Piece]:
    """A GPU that rests between spans may outrun one under steady load, so undo that."""
    factor = max(1.0, alone_us / sum(piece.compute_us for piece in pieces))
    return [Piece(piece.compute_us * factor, piece.reduced_bytes) for piece in pieces]


def step_us(pieces: list[Piece], gpus: int, gigabytes_per_second: float) -> float:
    """All-reduces take turns beside the compute, and the last piece waits for them all."""
    computed = reduced = 0.0
    for piece in pieces[:-1]:
        computed += piece.compute_us
        on_the_bus = piece.reduced_bytes * 2 * (gpus - 1) / gpus
        reduced = max(reduced, computed) + LATENCY_US + on_the_bus / (gigabytes_per_second * 1e3)
    return max(computed, reduced) + pieces[-1].compute_us


def report(case: str, alone_us: float, measured: list[Piece]) -> str:
    pieces = no_faster_than(measured, alone_us)
    timeline = ", ".join(
        f"{piece.compute_us:.0f} µs"
        + (f" then {piece.reduced_bytes / 2**20:.1f} MiB" if piece.reduced_bytes else "")
        for piece in measured
    )
    lines = [
        f"### {case}\n",
        f"Measured: {alone_us:.0f} µs a step on one GPU. As one of several: {timeline}.\n",
        "| GPUs | " + " | ".join(f"{link}, µs | Efficiency" for link in LINKS) + " |",
        "|---:" * (1 + 2 * len(LINKS)) + "|",
    ]
    for gpus in GPU_COUNTS:
        times = [step_us(pieces, gpus, bandwidth) for bandwidth in LINKS.values()]
        cells = " | ".join(f"{time:.0f} | {alone_us / time:.0%}" for time in times)
        lines.append(f"| {gpus} | {cells} |")
    return "\n".join(lines) + "\n"


def measure(program: str, case: str, device: str) -> tuple[float, list[Piece]]:
    with tempfile.TemporaryDirectory() as folder:
        trace = Path(folder, "trace.json")
        output = subprocess.check_output([program, case, device, trace])
        events = json.loads(trace.read_bytes())["traceEvents"]
    return json.loads(output)["step_us"], typical_step(events)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=["medium", "wide"], metavar="CASE")
    parser.add_argument("--program", default="build/bin/dpar-timeline")
    parser.add_argument("--device", default="cuda:0")
    arguments = parser.parse_args()
    try:
        for case in arguments.cases:
            print(report(case, *measure(arguments.program, case, arguments.device)))
    except (OSError, subprocess.CalledProcessError) as error:
        parser.exit(1, f"cannot measure the timeline: {error}\n")


if __name__ == "__main__":
    main()
