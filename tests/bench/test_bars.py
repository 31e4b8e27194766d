"""The verdicts, on made-up figures. It needs neither a GPU nor the peers."""

import math
import unittest
from dataclasses import replace

from bars import judge_all
from contest import Contender, Contest
from workload import Workload

FALLING = [2.0, 1.5, 1.0]
ANY = Workload("any", "cuda:0", "", "tf32", 1, 0, 0, (1, 1))


def verdicts(
    ours: dict[str, float], peers: dict[str, float | None], our_losses: list[float] = FALLING
) -> dict[tuple[str, str], tuple[float | None, str]]:
    contenders = [
        Contender(name, False, None, name, losses=our_losses, rounds_us=[time, time, 9 * time])
        for name, time in ours.items()
    ]
    for name, time in peers.items():
        peer = Contender(name, True, None, name, losses=FALLING, rounds_us=[time or 0])
        peer.problem = "" if time else "MISSING"
        contenders.append(peer)
    contest = Contest(ANY, contenders)
    return {
        (each.bar.case, each.bar.measure): (each.ratio, each.verdict)
        for each in judge_all([contest])
    }


class Verdicts(unittest.TestCase):
    def test_the_fastest_peer_counts_and_the_floor_does_not(self) -> None:
        result = verdicts({"small": 50}, {"eager": 900, "graph": 100, "products": 40})
        self.assertEqual(result["small", "speed"], (2.0, "met"))

    def test_just_short_is_missed(self) -> None:
        result = verdicts({"small": 50}, {"eager": 900, "graph": 99})
        self.assertEqual(result["small", "speed"], (1.98, "MISSED"))

    def test_a_cost_must_stay_under_its_limit(self) -> None:
        result = verdicts({"wide": 100, "wide-x2": 119, "wide-pinned": 111}, {"eager": 200})
        self.assertEqual(result["wide-x2", "time"], (1.19, "met"))
        self.assertEqual(result["wide-pinned", "time"], (1.11, "MISSED"))
        self.assertEqual(result["wide", "memory"], (None, "NOT MEASURED"))

    def test_a_missing_peer_leaves_the_bar_open(self) -> None:
        result = verdicts({"small": 50}, {"eager": 900, "jax.jit": None})
        self.assertEqual(result["small", "speed"], (18.0, "UNDECIDED without jax.jit"))

    def test_speed_counts_for_nothing_if_the_loss_strays(self) -> None:
        for losses in ([2.0, 2.0, 2.0], [2.0, 1.53, 1.0], [2.0, math.nan, 1.0]):
            result = verdicts({"small": 50}, {"eager": 900}, losses)
            self.assertEqual(result["small", "speed"][1], "VOID: the loss strays")

    def test_with_dropout_the_model_without_it_must_follow_closely(self) -> None:
        def contest(workload: Workload, losses: list[float]) -> Contest:
            ours = Contender(workload.name, False, None, "", losses=losses, rounds_us=[50])
            peer = Contender("eager", True, None, "", losses=FALLING, rounds_us=[100])
            return Contest(workload, [ours, peer])

        plain = replace(ANY, name="plain")
        dropping = replace(ANY, name="residual-mlp", dropout=0.1, without_dropout="plain")
        near, far = [2.0, 1.55, 1.0], [2.0, 1.7, 1.0]
        for contests, verdict in (
            ([contest(dropping, near), contest(plain, FALLING)], "met"),
            ([contest(dropping, near), contest(plain, near)], "VOID: the loss strays"),
            ([contest(dropping, far), contest(plain, FALLING)], "VOID: the loss strays"),
            ([contest(dropping, near), contest(plain, [])], "UNDECIDED without plain"),
            ([contest(dropping, near)], "UNDECIDED without plain"),
        ):
            self.assertEqual([each.verdict for each in judge_all(contests)], [verdict])

    def test_memory_is_held_against_the_fastest_peer(self) -> None:
        contenders = [
            Contender(name, name != "resnet50", None, "", losses=FALLING, rounds_us=[time])
            for name, time in (("resnet50", 30), ("eager", 60), ("compile+graph", 40))
        ]
        for each, peak in zip(contenders, (12, 22, 10), strict=True):
            each.costs["peak_memory_bytes"] = peak
        speed, memory = judge_all([Contest(ANY, contenders)])
        self.assertEqual((speed.verdict, memory.ratio, memory.verdict), ("met", 1.2, "MISSED"))
        self.assertEqual(judge_all([Contest(replace(ANY, altered=True), contenders)]), [])


if __name__ == "__main__":
    unittest.main()
