"""Starts the contenders' processes on the modelled link, and ends them."""

import importlib.util
import sys
from collections.abc import Sequence
from pathlib import Path

from contest import Contender
from worker import Worker
from workload import Workload

from scaling.links import Build, Link, preloading
from scaling.results import ALONE, BF16_WEIGHTS, OWN, SHARDED

FLAGS = {SHARDED: ["--shard-optimizer"], BF16_WEIGHTS: ["--shard-optimizer", "--bf16-weights"]}


class Entries:
    """Each contender has a process of its own, so that its failure costs no other's figures."""

    def __init__(
        self, build: Build, bench: list[str], links: Sequence[Link], folder: Path, timeout: float
    ) -> None:
        self.build = build
        self.bench = bench
        self.links = links
        self.folder = folder
        self.timeout = timeout
        self.workers: list[Worker] = []
        # Defaults, which the caller's environment overrides.
        self.environment = {
            "TORCHINDUCTOR_COMPILE_THREADS": "4",
            "TORCHINDUCTOR_CACHE_DIR": str(folder / "compiled"),
            "TORCH_NCCL_ASYNC_ERROR_HANDLING": "0",  # as PyTorch asks of captured collectives
        }

    def _start(self, workload: Workload, ranks: int, command: list[str]) -> Worker:
        if workload.on_gpu and ranks > 1:
            command = [*preloading([self.build.modelled_link], self.links, ranks), *command]
        self.workers.append(Worker(command, self.environment, self.timeout))
        return self.workers[-1]

    def ours(
        self, workload: Workload, name: str, ranks: int = 1, statistics: str = ""
    ) -> Contender:
        command = [*self.bench, "--cases", workload.name, "--serve"]
        command += [] if name == ALONE else ["--ranks", str(ranks)]
        command += FLAGS.get(name, [])
        command += ["--local-batch-norm"] if statistics == OWN else []
        return Contender(name, False, self._start(workload, ranks, command), workload.name)

    def peer(self, workload: Workload, name: str, ranks: int) -> Contender:
        address = f"{workload.name}/{name}"
        for package in ["torch", *(["torchvision"] if workload.model.startswith("resnet") else [])]:
            if not importlib.util.find_spec(package):
                problem = f"MISSING: {sys.executable} has no {package}"
                return Contender(name, True, None, address, problem)
        command = ["env", f"WORLD_SIZE={ranks}", sys.executable, "-m", "scaling.torch_ranks"]
        command += [str(self.folder), workload.to_json()]
        return Contender(name, True, self._start(workload, ranks, command), address)

    def close(self) -> None:
        for worker in self.workers:
            worker.close()
