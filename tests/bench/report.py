"""Prints a comparison, as tables or as JSON."""

import json
import math
import textwrap
from collections.abc import Sequence
from dataclasses import asdict

from bars import LOSS_TOLERANCE, LOSS_TOLERANCE_WITH_DROPOUT, Outcome, fastest_rival, strays
from contest import LOSS_STEPS, REFERENCE, Contender, Contest

COLUMNS = "  {:<28} {:>9} {:>7} {:>8} {:>9} {:>8} {:>9} {:>8} {:>9}  {}"


def cell(value: float | None, form: str, scale: float = 1) -> str:
    return "-" if value is None else form.format(value * scale)


def contender_row(contest: Contest, contender: Contender) -> str:
    name = contender.name if contender.is_peer else f"dpar {contender.name}"
    step_us = contender.step_us
    if step_us is None:
        return f"  {name:<28} {textwrap.indent(contender.problem, ' ' * 6).lstrip()}"
    fastest = fastest_rival(contest)
    return COLUMNS.format(
        name,
        f"{step_us:.1f}",
        f"{(max(contender.rounds_us) - min(contender.rounds_us)) / step_us:.1%}",
        cell(fastest.step_us if fastest else None, "{:.2f}x", 1 / step_us),
        cell(contender.costs.get("peak_memory_bytes"), "{:.1f}", 2**-20),
        cell(contender.costs.get("first_step_seconds"), "{:.2f}"),
        cell(contender.costs.get("host_call_us"), "{:.1f}"),
        cell(contender.costs.get("host_cpu_us"), "{:.1f}"),
        cell(contest.loss_gap(contender), "{:.2%}"),
        "STRAYS" if strays(contest, contender) else "",
    ).rstrip()


def print_contest(contest: Contest) -> None:
    print(f"\n{contest.workload}")
    headings = (
        "step us",
        "spread",
        "speed",
        "peak MiB",
        "first s",
        "call us",
        "CPU us",
        "loss gap",
    )
    print(COLUMNS.format("", *headings, "").rstrip())
    for contender in contest.contenders:
        print(contender_row(contest, contender))
    for contender in contest.contenders:
        if not contender.problem and (contender.name == REFERENCE or strays(contest, contender)):
            losses = contender.losses[::4] + contender.losses[-1:]
            print(f"  loss of {contender.name}:", *(f"{loss:.4f}" for loss in losses))
    print(end="", flush=True)


def print_summary(contests: Sequence[Contest], outcomes: Sequence[Outcome]) -> None:
    versions = {each.version for contest in contests for each in contest.contenders}
    print(f"\nPeers: {', '.join(sorted(versions - {''})) or 'none ran'}.")
    legend = (
        "speed: against the fastest peer. first: from building the model to the end of its first "
        "step. call, CPU: dpar's host time for a step, on the calling thread and on all threads "
        f"with their polling. loss gap: the furthest from eager PyTorch's loss in {LOSS_STEPS} "
        f"steps from one start, as a part of that loss's fall; at most {LOSS_TOLERANCE:.0%}, or "
        f"{LOSS_TOLERANCE_WITH_DROPOUT:.0%} with dropout."
    )
    print(textwrap.fill(legend, 100), end="\n\n")
    for outcome in outcomes:
        bar = outcome.bar
        subject = f"{bar.case}: {bar.measure} against {outcome.against}"
        wanted = f"at {'least' if bar.measure == 'speed' else 'most'} {bar.limit:g}x"
        aim = f", aim {bar.aim:g}x" if bar.aim else ""
        ratio = cell(outcome.ratio, "{:.3f}x")
        print(f"{subject:<50} {ratio:>8}  {wanted + aim:<25} {outcome.verdict}")


def contender_fields(contest: Contest, contender: Contender) -> dict[str, object]:
    gap = contest.loss_gap(contender)
    return {
        "name": contender.name,
        "is_peer": contender.is_peer,
        "version": contender.version,
        "problem": contender.problem or None,
        "step_us": contender.step_us,
        "rounds_us": [] if contender.problem else contender.rounds_us,
        "losses": [loss if math.isfinite(loss) else None for loss in contender.losses],
        "loss_gap": gap if gap is not None and math.isfinite(gap) else None,
        "loss_strays": strays(contest, contender),
        **contender.costs,
    }


def as_json(contests: Sequence[Contest], outcomes: Sequence[Outcome]) -> str:
    workloads = [
        {
            **asdict(contest.workload),
            "contenders": [contender_fields(contest, each) for each in contest.contenders],
        }
        for contest in contests
    ]
    return json.dumps({"workloads": workloads, "bars": [asdict(each) for each in outcomes]})
