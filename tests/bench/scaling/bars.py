"""The speeds that one rank of eight is meant to reach, and how a run measures up."""

from dataclasses import dataclass

from scaling.links import NVSWITCH, PCIE, Link
from scaling.results import (
    ALONE,
    DDP,
    OPTIMIZERS,
    OWN,
    WHOLE_BATCH,
    Figure,
    Results,
    Setting,
    fastest,
    speed,
)

RANKS = 8


@dataclass(frozen=True)
class Bar:
    setting: Setting
    limit: float
    against: tuple[str, ...]  # the fastest of these


def bar(
    workload: str, link: Link, limit: float, statistics: str = "", against: tuple[str, ...] = DDP
) -> Bar:
    return Bar(Setting(workload, statistics, RANKS, link.name), limit, against)


BARS = (
    bar("medium", NVSWITCH, 1.4),
    bar("medium", PCIE, 1.25),
    bar("wide", NVSWITCH, 1.12),
    bar("wide", PCIE, 1.25),
    bar("gpt2", NVSWITCH, 1.05),
    bar("gpt2", NVSWITCH, 0.97, against=(ALONE,)),
    bar("gpt2", PCIE, 1.1),
    bar("resnet50", NVSWITCH, 0.97, WHOLE_BATCH),
    bar("resnet50", NVSWITCH, 1.05, OWN),
    bar("resnet50", PCIE, 1.05, OWN),
)


@dataclass(frozen=True)
class Outcome:
    bar: Bar
    ours: str | None
    other: str | None
    ratio: float | None
    verdict: str


def judge(bar: Bar, row: dict[str, Figure]) -> Outcome:
    """The best of dpar's optimizers counts. An absent one might have turned the verdict."""
    ours = fastest(row, OPTIMIZERS)
    other = fastest(row, bar.against)
    ratio = speed(row, ours, other)
    if ratio is None:
        return Outcome(bar, ours, other, None, "NOT MEASURED")
    met = ratio >= bar.limit
    needed = (*bar.against, ALONE) if met else OPTIMIZERS  # alone vouches for the loss
    absent = [name for name in dict.fromkeys(needed) if name not in row]
    verdict = f"UNDECIDED without {', '.join(absent)}" if absent else "met" if met else "MISSED"
    return Outcome(bar, ours, other, ratio, verdict)


def judge_all(results: Results) -> list[Outcome]:
    rows = results.rows if results.judged else {}
    return [judge(bar, rows[bar.setting]) for bar in BARS if bar.setting in rows]
