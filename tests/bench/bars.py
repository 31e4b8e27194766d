"""The figures that dpar is meant to reach, and how a run measures up."""

from collections.abc import Sequence
from dataclasses import dataclass

from contest import REFERENCE, Contender, Contest

FASTEST = "the fastest peer"

# How far a contender's loss may stray from eager PyTorch's; see Contest.loss_gap.
LOSS_TOLERANCE = 0.02
# With dropout, each has masks of its own. The same model without it must then pass too.
LOSS_TOLERANCE_WITH_DROPOUT = 0.1


@dataclass(frozen=True)
class Bar:
    case: str
    against: str
    measure: str  # "speed" must reach the limit; "time" and "memory" must stay within it
    limit: float
    aim: float | None = None


BARS = (
    Bar("gpt2", FASTEST, "speed", 1.05, aim=1.25),
    Bar("gpt2", FASTEST, "memory", 1.0),
    Bar("gpt2-50257", "gpt2", "time", 1.03),
    Bar("gpt2-onnx", "gpt2-50257", "time", 1.05),
    Bar("resnet50-onnx", "resnet50", "time", 1.05),
    Bar("pool-resnet18-onnx", FASTEST, "speed", 1.0, aim=1.5),
    Bar("pool-minilm-onnx", FASTEST, "speed", 1.0, aim=1.5),
    Bar("vit-small", FASTEST, "speed", 1.0, aim=1.2),
    Bar("smollm2", FASTEST, "speed", 1.0, aim=1.2),
    Bar("bert", FASTEST, "speed", 1.2, aim=2.0),
    Bar("resnet50", FASTEST, "speed", 1.05, aim=1.3),
    Bar("resnet50", FASTEST, "memory", 1.0),
    Bar("resnet18", FASTEST, "speed", 1.05, aim=1.3),
    Bar("mobilenet", FASTEST, "speed", 1.0, aim=1.3),
    Bar("resnet50-b32", FASTEST, "speed", 1.0),
    Bar("vgg", FASTEST, "speed", 1.0),
    Bar("residual-mlp", FASTEST, "speed", 1.15),
    Bar("lstm-seq2seq", FASTEST, "speed", 1.0),
    Bar("resnet50-mapped", "resnet50", "time", 1.05),
    Bar("small-host", "small", "time", 1.5),
    Bar("small", FASTEST, "speed", 2.0, aim=3.0),
    Bar("medium", FASTEST, "speed", 1.3, aim=2.0),
    Bar("wide", FASTEST, "speed", 1.08, aim=1.2),
    Bar("awkward", FASTEST, "speed", 1.0),
    Bar("cnn", FASTEST, "speed", 1.0),
    Bar("small-x2", "DataParallel", "speed", 25.0),
    Bar("wide-x2", "wide", "time", 1.2),
    Bar("small-unfused", REFERENCE, "speed", 5.0),
    Bar("wide-pinned", "wide", "time", 1.1),
    Bar("small-epochs", "small", "time", 1.3),
    Bar("wide", REFERENCE, "memory", 1.0),
    Bar("pool", "graph", "speed", 1.8, aim=3.0),
    Bar("pool-16", "pool", "speed", 4.0),
    Bar("pool-paced", FASTEST, "speed", 1.2),
    Bar("forward-paced", FASTEST, "speed", 1.2),
    Bar("forward", "pool", "time", 1.2),
    Bar("small-cpu", FASTEST, "speed", 1.2),
)


@dataclass(frozen=True)
class Outcome:
    bar: Bar
    against: str
    ratio: float | None
    verdict: str


def figure(contender: Contender | None, measure: str) -> float | None:
    if contender is None:
        return None
    return contender.costs.get("peak_memory_bytes") if measure == "memory" else contender.step_us


def fastest_rival(contest: Contest) -> Contender | None:
    timed = [(each.step_us, each) for each in contest.rivals() if each.step_us is not None]
    return min(timed, key=lambda pair: pair[0])[1] if timed else None


def strays(contest: Contest, contender: Contender) -> bool:
    tolerance = LOSS_TOLERANCE_WITH_DROPOUT if contest.workload.dropout else LOSS_TOLERANCE
    return (contest.loss_gap(contender) or 0) > tolerance


def loss_checks(
    contests: Sequence[Contest], contest: Contest, ours: Contender
) -> list[tuple[Contest, Contender | None]]:
    """The runs whose loss vouches for ours."""
    twin = contest.workload.without_dropout
    if not twin:
        return [(contest, ours)]
    holder = next((each for each in contests if each.find(twin)), contest)
    return [(contest, ours), (holder, holder.find(twin))]


def judge(bar: Bar, contests: Sequence[Contest], contest: Contest, ours: Contender) -> Outcome:
    other = fastest_rival(contest) if bar.against == FASTEST else contest.find(bar.against)
    if other is None:  # A case of ours may have another workload.
        found = (each.find(bar.against) for each in contests)
        other = next((each for each in found if each and not each.is_peer), None)
    our_figure = figure(ours, bar.measure)
    their_figure = figure(other, bar.measure)
    if other is None or our_figure is None or their_figure is None:
        return Outcome(bar, bar.against, None, "NOT MEASURED")
    ratio = their_figure / our_figure if bar.measure == "speed" else our_figure / their_figure
    absent = [each.name for each in contest.rivals() if each.step_us is None]
    checks = loss_checks(contests, contest, ours)
    if any(run and strays(holder, run) for holder, run in checks):
        verdict = "VOID: the loss strays"
    elif ratio < bar.limit if bar.measure == "speed" else ratio > bar.limit:
        verdict = "MISSED"
    elif absent and bar.against == FASTEST:
        verdict = f"UNDECIDED without {', '.join(absent)}"
    elif any(run is None or holder.loss_gap(run) is None for holder, run in checks[1:]):
        verdict = f"UNDECIDED without {contest.workload.without_dropout}"
    else:
        verdict = "met"
    return Outcome(bar, other.name, ratio, verdict)


def judge_all(contests: Sequence[Contest]) -> list[Outcome]:
    """All but the CPU's own bar are set for GPUs, and all for the workloads' own sizes."""
    return [
        judge(bar, contests, contest, ours)
        for bar in BARS
        for contest in contests
        if not contest.workload.altered
        if (ours := contest.find(bar.case)) and (contest.workload.on_gpu or bar.case == "small-cpu")
    ]
