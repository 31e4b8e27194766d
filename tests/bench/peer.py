"""What the peers' processes share: the start that dpar exported, and their side of the protocol.

worker.py describes the protocol. A peer is named WORKLOAD/PEER in it.
"""

import argparse
import json
import math
import sys
import time
import traceback
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from workload import Workload

Floats = NDArray[np.float32]

MOST_PACED_STEPS = 100  # as in measure.c


@dataclass(frozen=True)
class Start:
    labels: NDArray[np.int64]
    features: Floats
    blocks: list[tuple[Floats, Floats, Floats]]  # a kernel [out, in, 3, 3], a scale and a shift
    layers: list[tuple[Floats, Floats]]  # a weight [out, in] and a bias each


def read_start(workload: Workload, folder: Path) -> Start:
    with (folder / f"{workload.name}.bin").open("rb") as file:

        def floats(*shape: int) -> Floats:
            return np.fromfile(file, np.float32, math.prod(shape)).reshape(shape)

        labels = np.fromfile(file, np.int64, workload.batch)
        features = floats(workload.batch, *workload.input_shape)
        blocks = [
            (floats(out, into, 3, 3), floats(out), floats(out)) for into, out in workload.blocks
        ]
        layers = [(floats(out, into), floats(out)) for into, out in pairwise(workload.widths)]
    if workload.channels:
        # The peers keep channels last and flatten in that order, which saves them a transposition.
        weight, bias = layers[0]
        by_channel = weight.reshape(len(bias), workload.channels[-1], -1)
        layers[0] = (by_channel.swapaxes(1, 2).reshape(weight.shape), bias)
    return Start(labels, features, blocks, layers)


class Peer(ABC):
    """Once made, it is compiled and warm, and stands at the start."""

    @abstractmethod
    def run(self, steps: int) -> None:
        """Takes the steps and waits for the device."""

    def step_with_loss(self) -> float:
        """Takes a step, and returns the loss before its update."""
        raise NotImplementedError

    def costs(self) -> dict[str, float]:
        return {}


Maker = Callable[[Workload, Start], Peer]


def step_us(peer: Peer, steps: int) -> float:
    began = time.perf_counter()
    peer.run(steps)
    return 1e6 * (time.perf_counter() - began) / steps


def paced_step_us(peer: Peer, steps: int, pause_us: int) -> float:
    times = []
    for _ in range(min(steps, MOST_PACED_STEPS)):
        time.sleep(1e-6 * pause_us)
        times.append(step_us(peer, 1))
    return sum(times) / len(times)


def answer(peer: Peer, verb: str, steps: int, pause_us: int) -> Mapping[str, object]:
    if verb == "time":
        return {
            "step_us": paced_step_us(peer, steps, pause_us) if pause_us else step_us(peer, steps)
        }
    if verb == "loss":
        peer.run(steps - 1)
        return {"loss": repr(peer.step_with_loss())}
    if verb == "costs":
        return peer.costs()
    raise ValueError(f"unknown command {verb!r}")


def serve(makers: Mapping[str, Maker], version: str) -> None:
    parser = argparse.ArgumentParser(description="Times peers for compare.py, which starts it.")
    parser.add_argument("starts", type=Path)
    parser.add_argument("workloads", nargs="+", type=json.loads)
    arguments = parser.parse_args()
    workloads = {fields["name"]: Workload.from_fields(fields) for fields in arguments.workloads}
    peers: dict[str, Peer] = {}
    for line in sys.stdin:
        reply: Mapping[str, object]
        try:
            verb, name, steps = line.split()
            workload_name, kind = name.split("/")
            workload = workloads[workload_name]
            if verb == "prepare":
                peers[name] = makers[kind](workload, read_start(workload, arguments.starts))
                reply = {"version": version}
            else:
                reply = answer(peers[name], verb, int(steps), workload.pause_us)
        except Exception:  # The process's other peers may still work.
            traceback.print_exc()
            sys.stderr.flush()
            reply = {"failed": True}
        print(json.dumps(reply), flush=True)
