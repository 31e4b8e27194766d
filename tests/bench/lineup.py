"""Decides who competes on each workload, and starts their processes."""

import importlib.util
import json
import subprocess
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from contest import FLOOR, REFERENCE, Contender, Contest
from worker import Worker
from workload import Workload

TORCH_ON_GPU = (REFERENCE, "DataParallel", "graph", FLOOR, "compile+graph")
TORCH_SERVING = (REFERENCE, "graph", "graph+mapped", "compile+graph+mapped")
TORCH_ON_CPU = (REFERENCE, "eager-half-threads", FLOOR)

# Defaults, which the caller's environment overrides. The processes share the card and the cores.
ENVIRONMENT = {"XLA_PYTHON_CLIENT_PREALLOCATE": "false", "TORCHINDUCTOR_COMPILE_THREADS": "4"}


def torch_processes(workload: Workload) -> list[Sequence[str]]:
    """PyTorch's peers, grouped by the process that they share."""
    if workload.serves:
        return [TORCH_SERVING if workload.on_gpu else (REFERENCE,)]
    if not workload.channels:
        return [TORCH_ON_GPU if workload.on_gpu else TORCH_ON_CPU]
    # A CNN has no floor, which counts only linear layers' products, and no DataParallel, which is
    # far behind and has no bar. It is the slowest to set up, so its compilation starts at once.
    if workload.on_gpu:
        return [(REFERENCE, "graph"), ("compile+graph",)]
    return [(REFERENCE, "eager-half-threads")]


def list_cases(bench: Sequence[str]) -> dict[Workload, list[str]]:
    listing = subprocess.run([*bench, "--list"], stdout=subprocess.PIPE, text=True, check=True)
    cases: dict[Workload, list[str]] = {}
    for line in listing.stdout.splitlines():
        entry = json.loads(line)
        cases.setdefault(Workload.from_fields(entry["workload"]), []).append(entry["case"])
    return cases


class Lineup:
    """Starts every process at once, so that their imports overlap."""

    def __init__(self, starts: Path, timeout: float) -> None:
        self.starts = starts
        self.timeout = timeout
        self.workers: list[Worker] = []
        self.contests: list[Contest] = []

    def _start(self, command: Sequence[str]) -> Worker:
        self.workers.append(Worker(command, ENVIRONMENT, self.timeout))
        return self.workers[-1]

    def _add_peers(self, package: str, contests: Sequence[Contest], names: Sequence[str]) -> None:
        worker = None
        problem = f"MISSING: {sys.executable} has no {package}"
        if contests and importlib.util.find_spec(package):
            role = "serving_peers" if contests[0].workload.serves else "peers"
            script = Path(__file__).with_name(f"{package}_{role}.py")
            workloads = [contest.workload.to_json() for contest in contests]
            worker = self._start([sys.executable, str(script), str(self.starts), *workloads])
            problem = ""
        for contest in contests:
            contest.contenders += [
                Contender(name, True, worker, f"{contest.workload.name}/{name}", problem)
                for name in names
            ]

    def enter(self, bench: Sequence[str], cases: dict[Workload, list[str]]) -> None:
        for workload, names in cases.items():
            worker = self._start([*bench, "--cases", ",".join(names), "--serve"])
            contest = Contest(workload, [Contender(name, False, worker, name) for name in names])
            for peers in torch_processes(workload):
                self._add_peers("torch", [contest], peers)
            self.contests.append(contest)
        # Two processes only, since XLA times kernels as it compiles and many would disturb it.
        # The bars for the CPU and for serving are set against PyTorch alone.
        training = [each for each in self.contests if not each.workload.serves]
        with_jax = [each for each in training if each.workload.name != "small-cpu"]
        for images in (False, True):
            group = [each for each in with_jax if bool(each.workload.channels) == images]
            self._add_peers("jax", group, ["jax.jit"])

    def _prepare_all_of(self, worker: Worker) -> None:
        for contest in self.contests:
            for contender in contest.contenders:
                if contender.worker is worker:
                    contender.prepare()

    def prepare(self, together: bool) -> None:
        pool = ThreadPoolExecutor(len(self.workers) if together else 1)
        try:
            list(pool.map(self._prepare_all_of, self.workers))
        finally:
            pool.shutdown(wait=False, cancel_futures=True)  # After Ctrl-C, close() ends them.

    def close(self) -> None:
        for worker in self.workers:
            worker.close()
