"""Says how much of each replica's collectives lies under its compute, in a trace.

Make the trace with `dpar-train --trace FILE`.
"""

import argparse
import json
from collections import defaultdict
from pathlib import Path
from typing import Any

Span = tuple[float, float]


def merged(spans: list[Span]) -> list[Span]:
    result: list[Span] = []
    for start, end in sorted(spans):
        if result and start <= result[-1][1]:
            result[-1] = (result[-1][0], max(end, result[-1][1]))
        else:
            result.append((start, end))
    return result


def length(spans: list[Span]) -> float:
    return sum(end - start for start, end in merged(spans))


def overlaps(events: list[dict[str, Any]]) -> list[tuple[str, float, float]]:
    """For each device: its name, its microseconds in collectives, and those under compute."""
    names = {
        (each["pid"], each.get("tid")): each["args"]["name"] for each in events if each["ph"] == "M"
    }
    spans: dict[tuple[int, str], list[Span]] = defaultdict(list)
    for each in events:
        if each["ph"] == "X":
            track = names[each["pid"], each["tid"]]
            spans[each["pid"], track].append((each["ts"], each["ts"] + each["dur"]))
    rows = []
    for (device, track), name in names.items():
        if track is None:
            compute, collectives = spans[device, "compute"], spans[device, "collectives"]
            both = length(compute) + length(collectives) - length(compute + collectives)
            rows.append((name, length(collectives), max(both, 0.0)))
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trace", type=Path)
    try:
        events = json.loads(parser.parse_args().trace.read_bytes())["traceEvents"]
    except (OSError, ValueError, KeyError) as error:
        parser.error(f"cannot read the trace: {error}")
    for name, total, hidden in overlaps(events):
        share = f"{hidden / total:.1%} under compute" if total > 0 else "nothing to hide"
        print(f"{name}: {total:.0f} us in collectives, {share}")


if __name__ == "__main__":
    main()
