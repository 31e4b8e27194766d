"""The projection's arithmetic, on timelines small enough to work out on paper."""

import unittest
from typing import Any

from scaling.project import LATENCY_US, Piece, no_faster_than, step_us, typical_step


def span(name: str, step: int, start: float, length: float, size: int = 0) -> dict[str, Any]:
    arguments = {"step": step, "bytes": size}
    return {"ph": "X", "name": name, "ts": start, "dur": length, "args": arguments}


class Projection(unittest.TestCase):
    def test_an_early_bucket_hides_under_compute(self) -> None:
        pieces = [Piece(100, 10**6), Piece(500, 10**6), Piece(50, 0)]
        self.assertAlmostEqual(step_us(pieces, 2, 10), 600 + LATENCY_US + 100 + 50)

    def test_buckets_queue_on_a_slow_link(self) -> None:
        pieces = [Piece(100, 10**6), Piece(500, 10**6), Piece(50, 0)]
        self.assertAlmostEqual(step_us(pieces, 4, 1), 100 + 2 * (LATENCY_US + 1500) + 50)

    def test_a_trace_gives_medians_and_leaves_out_the_mirror_s_time(self) -> None:
        events = []
        for step, backward in enumerate([10, 900, 12]):
            events += [
                span("upload", step, 0, 1),
                span("forward and backward", step, 3, backward),
                span("all-reduce", step, 1000, 5000, 64),
                span("gate and update", step, 6000, 7),
            ]
        self.assertEqual(typical_step(events), [Piece(15, 64), Piece(7, 0)])

    def test_compute_is_only_ever_slowed(self) -> None:
        pieces = [Piece(30, 8), Piece(10, 0)]
        self.assertEqual(no_faster_than(pieces, 80), [Piece(60, 8), Piece(20, 0)])
        self.assertEqual(no_faster_than(pieces, 20), pieces)


if __name__ == "__main__":
    unittest.main()
