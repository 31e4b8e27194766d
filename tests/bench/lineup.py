"""Decides who competes on each workload, starts their processes, and gets them ready."""

import importlib.util
import json
import subprocess
import sys
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from contest import COMPILED, FLOOR, REFERENCE, Contender, Contest
from worker import Worker, WorkerError
from workload import NETWORK_SERVING, ONNX_FOLDER_VARIABLE, Workload

TORCH_SERVING = (REFERENCE, "graph", "graph+mapped", "compile+graph+mapped")
TORCH_ON_CPU = (REFERENCE, "eager-half-threads")
JAX_MODELS = ("mlp", "cnn", "residual-mlp")


def torch_processes(workload: Workload) -> list[Sequence[str]]:
    """PyTorch's peers, grouped by the process that they share.

    Only a plain MLP has a floor, which counts linear layers' products, and DataParallel, which is
    far behind. A compiled network of convolutions has its own process, so that the others can
    get ready meanwhile.
    """
    if workload.serves:
        peers = NETWORK_SERVING.get(workload.model, TORCH_SERVING)
        return [peers if workload.on_gpu else (REFERENCE,)]
    if not workload.on_gpu:
        return [(*TORCH_ON_CPU, FLOOR) if workload.model == "mlp" else TORCH_ON_CPU]
    # Their bars are the times of other cases of ours, so only the loss needs a peer.
    if workload.name == "gpt2-50257" or workload.is_imported:
        return [(REFERENCE,)]
    if workload.model == "mlp":
        return [(REFERENCE, "DataParallel", "graph", FLOOR, COMPILED)]
    if workload.model == "residual-mlp":
        return [(REFERENCE, "graph", COMPILED)]
    if workload.model == "seq2seq":  # torch.compile does not take nn.LSTM.
        return [(REFERENCE, "graph")]
    if workload.model in ("cnn", "bert"):
        return [(REFERENCE, "graph"), (COMPILED,)]
    # A graph holds its activations for good, so the card has no room for uncompiled ones too.
    return [(REFERENCE,), (COMPILED,)]


def jax_peers(workload: Workload) -> list[str]:
    """The bars for the CPU and for serving are set against PyTorch alone."""
    if workload.serves or workload.name == "small-cpu" or workload.model not in JAX_MODELS:
        return []
    return ["jax.jit", "jax.jit+rbg"] if workload.dropout else ["jax.jit"]


def missing_package(needed: Sequence[str]) -> str:
    missing = [name for name in needed if not importlib.util.find_spec(name)]
    return f"MISSING: {sys.executable} has no {missing[0]}" if missing else ""


def list_cases(bench: Sequence[str], names: str | None) -> dict[Workload, list[str]]:
    """In the order of dpar-bench's table, and with any case that checks a chosen one's loss."""
    command = [*bench, "--list", *(() if names is None else ("--cases", names))]
    listing = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True)
    entries = {entry["case"]: entry for entry in map(json.loads, listing.stdout.splitlines())}
    cases: dict[Workload, list[str]] = {}
    for entry in sorted(entries.values(), key=lambda entry: int(entry["order"])):
        cases.setdefault(Workload.from_fields(entry["workload"]), []).append(entry["case"])
    checks = {workload.without_dropout for workload in cases} - {"", *entries}
    return list_cases(bench, ",".join([*entries, *checks])) if checks else cases


class Lineup:
    """Starts every process at once, so that their imports overlap."""

    def __init__(self, folder: Path, timeout: float) -> None:
        self.folder = folder
        self.timeout = timeout
        self.workers: list[Worker] = []
        self.contests: list[Contest] = []
        self.exporters: dict[Worker, list[Contender]] = {}  # and who needs the file
        self.card = threading.Lock()
        # Defaults, which the caller's environment overrides. The processes share the card and the
        # cores. The compiler's cache starts empty, or past runs would shorten a first step.
        self.environment = {
            "XLA_PYTHON_CLIENT_PREALLOCATE": "false",
            "TORCHINDUCTOR_COMPILE_THREADS": "4",
            "TORCHINDUCTOR_CACHE_DIR": str(folder / "compiled"),
            ONNX_FOLDER_VARIABLE: str(folder),
        }

    def _start(self, command: Sequence[str]) -> Worker:
        self.workers.append(Worker(command, self.environment, self.timeout))
        return self.workers[-1]

    def _add_peers(self, package: str, entries: Sequence[tuple[Contest, Sequence[str]]]) -> None:
        """Starts one process for all the contests' peers of these names."""
        if not entries:
            return
        workloads = [contest.workload for contest, _ in entries]
        needed = [package, *(["torchvision"] if workloads[0].model.startswith("resnet") else [])]
        problem = missing_package(needed)
        worker = None
        if not problem:
            serving = "network_serving" if workloads[0].model in NETWORK_SERVING else "serving"
            role = f"{serving}_peers" if workloads[0].serves else "peers"
            script = Path(__file__).with_name(f"{package}_{role}.py")
            described = [workload.to_json() for workload in workloads]
            worker = self._start([sys.executable, str(script), str(self.folder), *described])
        for contest, names in entries:
            contest.contenders += [
                Contender(name, True, worker, f"{contest.workload.name}/{name}", problem)
                for name in names
            ]

    def _add_exporter(self, workload: Workload, ours: list[Contender]) -> None:
        source = "transformers" if workload.is_transformer else "torchvision"
        if problem := missing_package(["torch", "onnxscript", source]):
            for each in ours:
                each.worker, each.problem = None, problem
            return
        script = Path(__file__).with_name("torch_exports.py")
        command = [sys.executable, str(script), str(self.folder), workload.to_json()]
        self.exporters[self._start(command)] = ours

    def _export(self, worker: Worker) -> None:
        try:
            worker.ask("export", "start")
        except WorkerError as error:
            for each in self.exporters[worker]:
                each.problem = f"FAILED: {error}"

    def enter(self, bench: Sequence[str], cases: dict[Workload, list[str]]) -> None:
        for workload, names in cases.items():
            worker = self._start([*bench, "--cases", ",".join(names), "--serve"])
            contest = Contest(workload, [Contender(name, False, worker, name) for name in names])
            if workload.is_imported:
                self._add_exporter(workload, list(contest.contenders))
            for peers in torch_processes(workload):
                self._add_peers("torch", [(contest, peers)])
            self.contests.append(contest)
        # One process, since XLA times kernels as it compiles, and so needs the card throughout.
        with_jax = [(each, jax_peers(each.workload)) for each in self.contests]
        self._add_peers("jax", [(contest, names) for contest, names in with_jax if names])

    def _prepare_peers_of(self, worker: Worker, on_ready: Callable[[Contender], None]) -> None:
        if worker in self.exporters:
            self._export(worker)
        everyone = [each for contest in self.contests for each in contest.contenders]
        peers = [each for each in everyone if each.is_peer and each.worker is worker]
        for peer in peers:
            peer.ask("build" if peer.name == COMPILED else "greet")
        late = [each for c in self.contests for each in c.contenders if c.prepares_late(each)]
        for peer in peers:
            if any(peer is each for each in late):
                continue
            with self.card:
                peer.prepare()
                on_ready(peer)

    def prepare_peers(self, together: bool, on_ready: Callable[[Contender], None]) -> None:
        """They import and compile side by side, but take their first steps one at a time.

        Those steps choose cuDNN's and Triton's kernels by timing them, so a busy card would
        leave a peer with slower ones.
        """
        pool = ThreadPoolExecutor(len(self.workers) if together else 1)
        try:
            list(pool.map(lambda worker: self._prepare_peers_of(worker, on_ready), self.workers))
        finally:
            pool.shutdown(wait=False, cancel_futures=True)  # After Ctrl-C, close() ends them.

    def release(self, finished: Contest) -> None:
        """Ends the processes that no later contest needs, which frees their memory."""
        later = self.contests[self.contests.index(finished) + 1 :]
        needed = [each.worker for contest in later for each in contest.contenders]
        for each in finished.contenders:
            if each.worker is not None and each.worker not in needed:
                each.worker.kill()

    def close(self) -> None:
        for worker in self.workers:
            worker.close()
