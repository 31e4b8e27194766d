"""One workload's contenders, and the fair way to time them."""

import math
import statistics
from dataclasses import dataclass, field
from typing import Any

from worker import Worker, WorkerError
from workload import Workload

LOSS_STEPS = 20
FEWEST_STEPS = 5
FLOOR = "products"
REFERENCE = "eager"
COMPILED = "compile+graph"


@dataclass
class Contender:
    name: str
    is_peer: bool
    worker: Worker | None  # None if its package is not installed
    address: str  # its name in the worker's protocol
    problem: str = ""  # why it has no figures
    version: str = ""
    losses: list[float] = field(default_factory=list)
    rounds_us: list[float] = field(default_factory=list)
    costs: dict[str, float] = field(default_factory=dict)
    steps: int = FEWEST_STEPS  # in a round

    @property
    def failed(self) -> bool:
        return bool(self.problem) and self.worker is not None

    @property
    def step_us(self) -> float | None:
        return statistics.median(self.rounds_us) if self.rounds_us and not self.problem else None

    def ask(self, verb: str, steps: int | str = 1) -> dict[str, Any]:
        """The reply, which is empty once anything has failed."""
        if self.worker is None or self.problem:
            return {}
        try:
            return self.worker.ask(verb, self.address, steps)
        except WorkerError as error:
            self.problem = f"FAILED: {error}"
            return {}

    def prepare(self) -> None:
        prepared = self.ask("prepare")
        self.version = prepared.pop("version", "")
        self.costs |= prepared
        if self.name != FLOOR:
            replies = [self.ask("loss") for _ in range(LOSS_STEPS)]
            self.losses = [float(reply["loss"]) for reply in replies if reply]
        if self.is_peer:
            self.ask("rest")

    def time(self, steps: int) -> float:
        return float(self.ask("time", steps).get("step_us", math.inf))

    def estimate(self, seconds: float) -> float:
        """A step's time in µs. The first few, after a pause, can take many times as long."""
        return self.time(max(FEWEST_STEPS, int(1e6 * seconds / self.time(FEWEST_STEPS))))


def take_turns(contenders: list[Contender], rounds: int, round_seconds: float) -> None:
    """Adds to each one's times. Each round starts one contender later.

    A card at its power limit slows as it heats, so nobody may always follow the same load or a
    pause. Each turn starts with untimed steps, which let the clocks settle to its own load.
    """
    estimates = [each.estimate(round_seconds / 4) for each in contenders]
    # Long steps get longer rounds: the power limit acts over tenths of a second.
    round_us = max(1e6 * round_seconds, min(40 * min(estimates), 4e6 * round_seconds))
    for each, estimate in zip(contenders, estimates, strict=True):
        each.steps = max(FEWEST_STEPS, int(round_us / estimate))
    for number in range(rounds):
        order = contenders[:: -1 if number % 2 else 1]
        first = number % len(order)
        for each in order[first:] + order[:first]:
            each.time(max(1, each.steps // 3))
            each.rounds_us.append(each.time(each.steps))


def loss_gap(losses: list[float], reference: list[float], unit: float) -> float:
    gaps = [abs(a - b) for a, b in zip(losses, reference, strict=True)]
    return max(gaps) / unit if unit > 0 and all(map(math.isfinite, gaps)) else math.inf


@dataclass(eq=False)
class Contest:
    workload: Workload
    contenders: list[Contender]

    def prepares_late(self, contender: Contender) -> bool:
        """Whether it gets ready only in this contest's turn.

        A card cannot hold all the real models' graphs at once. dpar chooses nothing by timing, so
        it gains nothing from an earlier start.
        """
        holds_images = bool(self.workload.side) and contender.name == COMPILED
        return not contender.is_peer or self.workload.is_transformer or holds_images

    def find(self, name: str) -> Contender | None:
        return next((each for each in self.contenders if each.name == name), None)

    def rivals(self) -> list[Contender]:
        return [each for each in self.contenders if each.is_peer and each.name != FLOOR]

    def run(self, rounds: int, round_seconds: float) -> None:
        for each in self.contenders:
            if self.prepares_late(each):
                each.prepare()
        take_turns(self.contenders, rounds, round_seconds)
        for each in self.contenders:
            each.costs |= each.ask("costs", each.steps)

    def loss_gap(self, contender: Contender) -> float | None:
        """The furthest it strays from eager PyTorch's loss, as a part of how far that loss falls.

        So a contender that does not learn is at 1, however little the loss moves. In serving, where
        nothing is learnt, the unit is a thousandth of the loss.
        """
        reference = self.find(REFERENCE)
        if reference is None or any(e.problem or not e.losses for e in (reference, contender)):
            return None
        fall = reference.losses[0] - reference.losses[-1]
        if self.workload.serves:
            fall = reference.losses[0] / 1000
        return loss_gap(contender.losses, reference.losses, fall)
