"""The modelled link's results as Markdown, which docs/scaling.md can take as it is, or as JSON."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict

from scaling.bars import Outcome, judge_all
from scaling.results import (
    ALONE,
    DDP,
    FSDP,
    OPTIMIZERS,
    OURS,
    Figure,
    Results,
    Setting,
    fastest,
    speed,
)

MOST_LATE = 0.02


def table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [headings, len(headings) * ["---"], *rows]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def milliseconds(figure: Figure | None) -> str:
    return "" if figure is None else f"{figure.step_us / 1000:.4g}"


def times(ratio: float | None) -> str:
    return "" if ratio is None else f"{ratio:.3f}x"


def cells_of(setting: Setting, row: dict[str, Figure]) -> list[str]:
    peer = fastest(row, DDP)
    efficiency = speed(row, fastest(row, OPTIMIZERS), ALONE)
    return [
        *(setting.title, str(setting.ranks), setting.link),
        *(milliseconds(row.get(name)) for name in OURS),
        f"{milliseconds(row[peer])} ({peer})" if peer else "",
        milliseconds(row.get(FSDP)),
        *(times(speed(row, name, peer)) for name in OPTIMIZERS),
        "" if efficiency is None else f"{efficiency:.1%}",
        f"{max(figure.spread for figure in row.values()):.1%}" if row else "",
    ]


def verdict_line(outcome: Outcome) -> str:
    setting = outcome.bar.setting
    line = f"- {setting.title}, {setting.link}: {outcome.verdict}; needs {outcome.bar.limit:g}x"
    if outcome.ratio is None:
        return line
    return f"{line}, and {outcome.ours} has {times(outcome.ratio)} against {outcome.other}"


def late_lines(results: Results) -> list[str]:
    return [
        f"- {setting.title}, {setting.ranks} ranks, {setting.link}: for {name}, the link took "
        f"{figure.late:.0%} longer than its model"
        for setting, row in results.rows.items()
        for name, figure in row.items()
        if figure.late > MOST_LATE
    ]


def as_text(results: Results) -> str:
    headings = ["Workload", "Ranks", "Link", *OURS, "DDP", FSDP]
    headings += [*(f"{name} against DDP" for name in OPTIMIZERS), "Efficiency", "Widest spread"]
    parts = [
        ", ".join(filter(None, ["ms a step", results.machine, results.peer_version])),
        table(headings, (cells_of(*entry) for entry in results.rows.items())),
        "\n".join(map(verdict_line, judge_all(results))),
        "\n".join(late_lines(results)),
        "\n".join(f"{name}: {problem}" for name, problem in results.problems.items()),
    ]
    return "\n\n".join(part for part in parts if part)


def as_json(results: Results) -> str:
    rows = [
        asdict(setting) | {"contenders": {name: asdict(figure) for name, figure in row.items()}}
        for setting, row in results.rows.items()
    ]
    bars = [asdict(outcome) for outcome in judge_all(results)]
    return json.dumps(vars(results) | {"rows": rows, "bars": bars}, indent=1)
