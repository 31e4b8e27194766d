"""One workload's contenders on every link and number of ranks.

A card cannot hold them all. So each peer runs a heat by itself, and only those that are the fastest
somewhere stay for the finals, where they take turns with dpar.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from bars import LOSS_TOLERANCE
from contest import Contender, loss_gap, take_turns
from workload import Workload

from scaling.entries import Entries
from scaling.links import Link
from scaling.results import (
    ALONE,
    BF16_WEIGHTS,
    DDP,
    FSDP,
    OPTIMIZERS,
    OWN,
    SHARDED,
    WHOLE_BATCH,
    Figure,
    Results,
    Setting,
    fastest,
)

# dpar alone is the reference, and each of the two may stray from eager PyTorch.
TOLERANCE = 2 * LOSS_TOLERANCE


@dataclass(frozen=True)
class Programme:
    ranks: Sequence[int]
    links: Sequence[Link]
    contenders: Sequence[str]
    statistics: Sequence[str]
    rounds: int
    round_seconds: float


def loss_problem(contender: Contender, reference: list[float]) -> str:
    """All ranks have one batch, so the loss is that of dpar alone, unless weights are sharded."""
    if not all(map(math.isfinite, contender.losses)):
        return "FAILED: its loss is not finite"
    if contender.name in (SHARDED, BF16_WEIGHTS, FSDP) or not reference:
        return ""
    gap = loss_gap(contender.losses, reference, reference[0] - reference[-1])
    return f"FAILED: its loss strays by {gap:.1%} of the fall" if gap > TOLERANCE else ""


def take_figure(contender: Contender, tally: dict[str, int] | None) -> Figure | None:
    """`tally` is None for a contender that has no link."""
    if tally and tally["collectives"] == 0:
        contender.problem = "FAILED: no collective went over the modelled link"
    step_us = contender.step_us
    if step_us is None:
        return None
    spread = (max(contender.rounds_us) - min(contender.rounds_us)) / step_us
    return Figure(step_us, spread, tally["late_ns"] / tally["modelled_ns"] if tally else 0)


class Race:
    def __init__(
        self,
        workload: Workload,
        programme: Programme,
        entries: Entries,
        results: Results,
        announce: Callable[[str], None],
    ) -> None:
        """Starts the peers' processes. DDP does the same work for any number of ranks."""
        self.workload = workload
        self.programme = programme
        self.entries = entries
        self.results = results
        self.announce = announce
        self.reference: list[float] = []
        has_batch_norm = workload.side > 0 and not workload.is_transformer
        chosen = [each for each in (WHOLE_BATCH, OWN) if each in programme.statistics]
        self.statistics = chosen if has_batch_norm else [""]
        self.ddp = [
            entries.peer(workload, name, programme.ranks[0])
            for name in DDP
            if name in programme.contenders
        ]
        self.fsdp = {
            ranks: entries.peer(workload, FSDP, ranks)
            for ranks in programme.ranks
            if FSDP in programme.contenders and workload.model == "gpt2"
        }
        self.rows = {
            Setting(workload.name, statistics, ranks, link.name): dict[str, Figure]()
            for statistics in self.statistics
            for ranks in programme.ranks
            for link in programme.links
        }
        results.rows |= self.rows

    def row(self, statistics: str, ranks: int, link: Link) -> dict[str, Figure]:
        return self.rows[Setting(self.workload.name, statistics, ranks, link.name)]

    def prepare(self, contender: Contender) -> Contender:
        contender.prepare()
        contender.problem = contender.problem or loss_problem(contender, self.reference)
        self.results.peer_version = contender.version or self.results.peer_version
        return contender

    def retire(self, contender: Contender, *where: object) -> None:
        """Frees its memory, and says what became of it."""
        if contender.worker is not None:
            contender.worker.kill()
        if contender.problem:
            name = ", ".join(str(part) for part in (self.workload.name, contender.name, *where))
            self.results.problems[name] = contender.problem
            self.results.failed |= contender.failed
            self.announce(f"{name}: {contender.problem}")

    def time(
        self, contenders: list[Contender], ranks: int, link: Link, rounds: int
    ) -> dict[str, Figure]:
        def switch_link(contender: Contender) -> dict[str, int] | None:
            linked = self.workload.on_gpu and contender.name != ALONE
            return contender.ask("link", link.text(ranks)) if linked else None

        contenders = [each for each in contenders if not each.problem]
        for each in contenders:
            each.rounds_us = []
            switch_link(each)
        if contenders:
            take_turns(contenders, rounds, self.programme.round_seconds)
        figures = {each.name: take_figure(each, switch_link(each)) for each in contenders}
        return {name: figure for name, figure in figures.items() if figure is not None}

    def record(self, figures: dict[str, Figure], ranks: int, link: Link, *statistics: str) -> None:
        for each in statistics:
            self.row(each, ranks, link).update(figures)
        if figures:
            times = ", ".join(f"{name} {each.step_us:.0f} us" for name, each in figures.items())
            self.announce(f"{self.workload.name}, {ranks} ranks, {link.name}: {times}")

    def run_heat(self, peer: Contender, rank_counts: Sequence[int], rounds: int) -> None:
        self.prepare(peer)
        for ranks in rank_counts:
            for link in self.programme.links:
                self.record(self.time([peer], ranks, link, rounds), ranks, link, *self.statistics)
        peer.ask("rest")

    def run_heats(self) -> list[Contender]:
        """Returns the finalists. The others keep the times of their heats."""
        for ranks, peer in self.fsdp.items():
            self.run_heat(peer, [ranks], self.programme.rounds)
            self.retire(peer, f"{ranks} ranks")
        finalists: list[Contender] = []
        for peer in self.ddp:
            self.run_heat(peer, self.programme.ranks, 1)
            leaders = {fastest(row, DDP) for row in self.rows.values()}
            entered = [*finalists, peer]
            finalists = [each for each in entered if each.name in leaders and not each.problem]
            for each in entered:
                if each not in finalists:
                    self.retire(each)
        return finalists

    def run_final(self, others: list[Contender], statistics: str, ranks: int) -> None:
        names = [name for name in OPTIMIZERS if name in self.programme.contenders]
        ours = [self.entries.ours(self.workload, name, ranks, statistics) for name in names]
        for each in ours:
            self.prepare(each)
        for link in self.programme.links:
            figures = self.time([*ours, *others], ranks, link, self.programme.rounds)
            self.record(figures, ranks, link, statistics)
        for each in ours:
            self.retire(each, f"{ranks} ranks", *filter(None, [statistics]))

    def run(self) -> None:
        alone = []
        if ALONE in self.programme.contenders:
            alone = [self.prepare(self.entries.ours(self.workload, ALONE))]
            self.reference = [] if alone[0].problem else alone[0].losses
        others = [*alone, *self.run_heats()]
        for statistics in self.statistics:
            for ranks in self.programme.ranks:
                self.run_final(others, statistics, ranks)
        for each in others:
            self.retire(each)
