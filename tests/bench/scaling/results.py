"""What a run on the modelled link has measured."""

from dataclasses import dataclass, field

ALONE = "alone"
DEFAULT = "default"
SHARDED = "sharded"
BF16_WEIGHTS = "sharded+bf16"
OPTIMIZERS = (DEFAULT, SHARDED, BF16_WEIGHTS)
OURS = (ALONE, *OPTIMIZERS)

# `compile` is cut at DDP's buckets, so that they overlap backward. `compile-whole` fuses more.
UNCOMPILED = ("eager", "graph")
COMPILED = ("compile+graph", "compile-whole+graph")
DDP = (*UNCOMPILED, *COMPILED)
FSDP = "FSDP2"
CONTENDERS = (*OURS, *DDP, FSDP)

# Of dpar's BatchNorm. DDP's are always each replica's own.
WHOLE_BATCH = "whole batch"
OWN = "own"


@dataclass(frozen=True)
class Setting:
    workload: str
    statistics: str  # empty with no BatchNorm
    ranks: int
    link: str

    @property
    def title(self) -> str:
        return f"{self.workload}, {self.statistics}" if self.statistics else self.workload


@dataclass
class Figure:
    step_us: float
    spread: float = 0  # the rounds' range, as a part of that
    late: float = 0  # by how much the link outlasted its model, as a part of the model's time


@dataclass
class Results:
    rows: dict[Setting, dict[str, Figure]] = field(default_factory=dict)
    problems: dict[str, str] = field(default_factory=dict)  # why contenders have no figures
    failed: bool = False
    judged: bool = True  # only GPUs and the workloads' own sizes have bars
    machine: str = ""
    peer_version: str = ""


def fastest(row: dict[str, Figure], names: tuple[str, ...]) -> str | None:
    timed = [name for name in names if name in row]
    return min(timed, key=lambda name: row[name].step_us, default=None)


def speed(row: dict[str, Figure], ours: str | None, other: str | None) -> float | None:
    """How many times as fast as the other."""
    if ours is None or other is None or ours not in row or other not in row:
        return None
    return row[other].step_us / row[ours].step_us
