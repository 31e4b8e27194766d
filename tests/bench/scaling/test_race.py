"""The modelled link's races, verdicts and report, on contenders whose times are given."""

import json
import unittest
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, cast

from contest import Contender
from worker import Worker, WorkerError
from workload import Workload

from scaling import report
from scaling.bars import judge_all
from scaling.entries import Entries
from scaling.links import LINKS
from scaling.race import Programme, Race
from scaling.results import CONTENDERS, OURS, OWN, WHOLE_BATCH, Results, Setting

MEDIUM = Workload("medium", "cuda:0", "a card", "bf16", 8, 1e-4, 0, (4, 4))

# In µs, on NVSwitch and on PCIe.
TIMES = {
    "alone": (200, 200),
    "default": (500, 3400),
    "sharded": (480, 3000),
    "sharded+bf16": (400, 3100),
    "eager": (2000, 4000),
    "graph": (700, 3300),
    "compile+graph": (600, 3500),
    "compile-whole+graph": (650, 3600),
    "FSDP2": (100, 100),
}


class Scripted:
    """A worker."""

    def __init__(self, name: str, flaw: str) -> None:
        self.times = TIMES[name]
        self.flaw = flaw
        self.link = 0
        self.loss = 10.0
        self.alive = True

    def ask(self, verb: str, _: str, steps: int | str = 1) -> dict[str, Any]:
        if not self.alive or self.flaw == verb:
            raise WorkerError("scripted")
        if verb == "link":
            self.link = [link.text(8) for link in LINKS].index(str(steps))
            count = 0 if self.flaw == "unlinked" else 5
            late = 30 if self.flaw == "late" else 0
            return {"collectives": count, "modelled_ns": 20 * count, "late_ns": late}
        if verb == "loss":
            self.loss -= {"idle": 0, "nan": float("nan")}.get(self.flaw, 0.1)
            return {"loss": str(self.loss)}
        return {"step_us": self.times[self.link]} if verb == "time" else {}

    def kill(self) -> None:
        self.alive = False


class ScriptedEntries:
    def __init__(self, flaws: dict[str, str]) -> None:
        self.flaws = flaws
        self.workers: dict[str, Scripted] = {}
        self.in_the_final: list[str] = []

    def enter(self, name: str, is_peer: bool) -> Contender:
        self.workers[name] = Scripted(name, self.flaws.get(name, ""))
        return Contender(name, is_peer, cast(Worker, self.workers[name]), name)

    def ours(self, _: Workload, name: str, *__: object) -> Contender:
        contender = self.enter(name, False)
        self.in_the_final = [name for name, worker in self.workers.items() if worker.alive]
        return contender

    def peer(self, _: Workload, name: str, __: int) -> Contender:
        return self.enter(name, True)


def run(
    entries: ScriptedEntries, workload: Workload = MEDIUM, contenders: Sequence[str] = CONTENDERS
) -> Results:
    results = Results()
    programme = Programme([8], LINKS, contenders, [WHOLE_BATCH, OWN], 3, 0.01)
    Race(workload, programme, cast(Entries, entries), results, lambda _: None).run()
    return results


def verdicts(results: Results) -> list[str]:
    return [outcome.verdict for outcome in judge_all(results)]


class Races(unittest.TestCase):
    def test_the_best_optimizer_meets_the_fastest_ddp(self) -> None:
        results = run(ScriptedEntries({}))
        outcomes = [(each.ours, each.other, each.ratio) for each in judge_all(results)]
        self.assertEqual(
            outcomes, [("sharded+bf16", "compile+graph", 1.5), ("sharded", "graph", 1.1)]
        )
        self.assertEqual(verdicts(results), ["met", "MISSED"])
        self.assertFalse(results.failed)
        self.assertIn(
            "| medium | 8 | NVSwitch | 0.2 | 0.5 | 0.48 | 0.4 | 0.6 (compile+graph) |  "
            "| 1.200x | 1.250x | 1.500x | 50.0% | 0.0% |",
            report.as_text(results),
        )
        self.assertEqual(json.loads(report.as_json(results))["bars"][1]["verdict"], "MISSED")

    def test_only_a_peer_that_leads_somewhere_keeps_its_memory(self) -> None:
        entries = ScriptedEntries({})
        run(entries)
        self.assertEqual(entries.in_the_final, ["graph", "compile+graph", *OURS])
        self.assertFalse(any(worker.alive for worker in entries.workers.values()))

    def test_a_flawed_contender_fails_the_run_and_loses_only_its_own_figures(self) -> None:
        flaws = ["prepare", "time", "link", "unlinked", "nan", "idle"]
        for name, flaw in [(name, flaw) for name in ("default", "graph") for flaw in flaws]:
            with self.subTest(name=name, flaw=flaw):
                results = run(ScriptedEntries({name: flaw}))
                row = results.rows[Setting("medium", "", 8, "PCIe")]
                self.assertTrue(results.failed)
                self.assertEqual(set(CONTENDERS) - set(row), {name, "FSDP2"})
                self.assertIn("FAILED", report.as_text(results))

    def test_a_sharded_loss_need_only_be_finite(self) -> None:
        for name in ("sharded", "sharded+bf16"):
            self.assertFalse(run(ScriptedEntries({name: "idle"})).failed)
            self.assertTrue(run(ScriptedEntries({name: "nan"})).failed)

    def test_an_absent_contender_leaves_a_bar_undecided(self) -> None:
        results = run(ScriptedEntries({"eager": "prepare"}))
        self.assertEqual(verdicts(results), ["UNDECIDED without eager", "MISSED"])
        results = run(ScriptedEntries({"sharded+bf16": "prepare"}))
        self.assertEqual(verdicts(results), 2 * ["UNDECIDED without sharded+bf16"])
        results = run(ScriptedEntries({}), contenders=["alone", "default"])
        self.assertEqual(verdicts(results), 2 * ["NOT MEASURED"])

    def test_gpt2_is_also_held_to_its_own_speed_and_never_to_fsdp(self) -> None:
        results = run(ScriptedEntries({}), replace(MEDIUM, name="gpt2", model="gpt2"))
        outcomes = [(each.other, each.verdict) for each in judge_all(results)]
        self.assertEqual(
            outcomes, [("compile+graph", "met"), ("alone", "MISSED"), ("graph", "met")]
        )
        self.assertIn("(graph) | 0.1 |", report.as_text(results))

    def test_batch_norm_has_a_row_for_each_kind_of_statistics(self) -> None:
        results = run(ScriptedEntries({}), replace(MEDIUM, name="resnet50", side=224))
        self.assertEqual([each.statistics for each in results.rows], 2 * [WHOLE_BATCH] + 2 * [OWN])
        self.assertEqual(verdicts(results), ["met", "met", "met"])

    def test_a_link_that_outlasts_its_model_is_reported(self) -> None:
        text = report.as_text(run(ScriptedEntries({"graph": "late"})))
        self.assertIn("for graph, the link took 30% longer", text)
        self.assertNotIn("for default", text)


if __name__ == "__main__":
    unittest.main()
