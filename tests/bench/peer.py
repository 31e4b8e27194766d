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
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from workload import Workload

Floats = NDArray[np.float32]

MOST_PACED_STEPS = 100  # as in measure.c


@dataclass(frozen=True)
class Start:
    labels: NDArray[np.int64]
    features: NDArray[Any]  # floats, or tokens
    weights: dict[str, Floats]  # in PyTorch's shapes, and in the order of the layers


def read_start(workload: Workload, folder: Path) -> Start:
    with (folder / f"{workload.name}.bin").open("rb") as file:

        def floats(*shape: int) -> Floats:
            return np.fromfile(file, np.float32, math.prod(shape)).reshape(shape)

        def integers(*shape: int) -> NDArray[np.int64]:
            return np.fromfile(file, np.int64, math.prod(shape)).reshape(shape)

        shapes = json.loads(file.readline())
        labels = integers(workload.batch, *workload.label_shape)
        features = (integers if workload.length else floats)(workload.batch, *workload.input_shape)
        weights = {name: floats(*shape) for name, shape in shapes.items()}
    if workload.model == "cnn":
        # The peers keep channels last and flatten in that order, which saves them a transposition.
        weight = weights["0.weight"]
        by_channel = weight.reshape(len(weight), workload.channels[-1], -1)
        weights["0.weight"] = by_channel.swapaxes(1, 2).reshape(weight.shape)
    return Start(labels, features, weights)


class Peer(ABC):
    cycle = 1  # the batches that take turns; only whole cycles are timed

    def first_step(self) -> None:
        self.run(1)

    def warm_up(self) -> None:  # noqa: B027  (serving changes nothing, so it has nothing to undo)
        """Follows the first step, and leaves the peer warm and at the start again."""

    def rest(self) -> None:  # noqa: B027
        """Gives back what memory it can."""

    @abstractmethod
    def run(self, steps: int) -> None:
        """Takes the steps and waits for the device."""

    def step_with_loss(self) -> float:
        """Takes a step, and returns the loss before its update."""
        raise NotImplementedError

    def costs(self) -> dict[str, float]:
        return {}

    def switch_link(self, link: str) -> dict[str, int]:
        raise NotImplementedError


Maker = Callable[[Workload, Start], Peer]


def step_us(peer: Peer, steps: int) -> float:
    steps += -steps % peer.cycle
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
    if verb == "rest":
        peer.rest()
        return {}
    if verb == "costs":
        return peer.costs()
    raise ValueError(f"unknown command {verb!r}")


class Server:
    def __init__(
        self, makers: Mapping[str, Maker], start_device: Callable[[Workload], object], version: str
    ) -> None:
        parser = argparse.ArgumentParser(description="Times peers for compare.py, which starts it.")
        parser.add_argument("starts", type=Path)
        parser.add_argument("workloads", nargs="+", type=json.loads)
        arguments = parser.parse_args()
        self.starts = arguments.starts
        self.workloads = {each["name"]: Workload.from_fields(each) for each in arguments.workloads}
        self.makers = makers
        self.start_device = start_device
        self.version = version
        self.peers: dict[str, Peer] = {}
        self.build_seconds: dict[str, float] = {}

    def build(self, name: str, workload: Workload, maker: Maker) -> None:
        start = read_start(workload, self.starts)
        self.start_device(workload)
        began = time.perf_counter()
        self.peers[name] = maker(workload, start)
        self.build_seconds[name] = time.perf_counter() - began

    def prepare(self, name: str) -> Mapping[str, object]:
        began = time.perf_counter()
        self.peers[name].first_step()
        seconds = self.build_seconds[name] + time.perf_counter() - began
        self.peers[name].warm_up()
        return {"version": self.version, "first_step_seconds": seconds}

    def reply(self, line: str) -> Mapping[str, object]:
        verb, name, steps = line.split()
        workload_name, kind = name.split("/")
        workload = self.workloads[workload_name]
        if verb in ("build", "prepare") and name not in self.peers:
            self.build(name, workload, self.makers[kind])
        if verb in ("greet", "build"):
            return {}
        if verb == "prepare":
            return self.prepare(name)
        if verb == "link":
            return self.peers[name].switch_link(steps)
        return answer(self.peers[name], verb, int(steps), workload.pause_us)


def serve(
    makers: Mapping[str, Maker], start_device: Callable[[Workload], object], version: str
) -> None:
    server = Server(makers, start_device, version)
    for line in sys.stdin:
        try:
            reply = server.reply(line)
        except Exception:  # The process's other peers may still work.
            traceback.print_exc()
            sys.stderr.flush()
            reply = {"failed": True}
        print(json.dumps(reply), flush=True)
