"""PyTorch's ways to take the step. All use fused AdamW, and TF32 or autocast as the workload says.

A process serves one workload, since TF32 is a process-wide setting.
"""

import contextlib
import os
from collections.abc import Callable
from functools import partial
from itertools import pairwise
from typing import Any

import torch
import torch._dynamo
import torch._functorch.config
import torch._inductor
from peer import Maker, Peer, Start, serve
from torch import Tensor, nn
from torch.nn.functional import cross_entropy
from torch_models import Network, channels_last
from torch_seq2seq import LOSS_SCALE
from torch_transformers import batches_of
from workload import Workload

WARM_UP_STEPS = 3
ADAM_EPSILON = 1e-8
Step = Callable[[], object]
Loss = Callable[[Tensor, Tensor], Tensor]


def select_device(workload: Workload) -> torch.device:
    device = torch.device(workload.device)
    if workload.on_gpu:
        torch.cuda.set_device(device)
        torch.backends.cudnn.benchmark = True
        torch.backends.cudnn.allow_tf32 = workload.precision == "tf32"
        torch.set_float32_matmul_precision("high" if workload.precision == "tf32" else "highest")
        torch.ones(1, device=device).item()  # starts the device, which no first step is timed with
    return device


def mean_loss(logits: Tensor, labels: Tensor) -> Tensor:
    if labels.dim() > 1:
        logits, labels = logits.flatten(0, 1), labels.flatten()
    return cross_entropy(logits, labels)


def captured(step: Step) -> Step:
    """Warms the step up on a side stream, as capture demands, and records it as a CUDA graph."""
    stream = torch.cuda.Stream()  # type: ignore[no-untyped-call]
    torch.cuda.synchronize()
    with torch.cuda.stream(stream):
        for _ in range(WARM_UP_STEPS):
            step()
    torch.cuda.synchronize()
    torch.cuda.reset_peak_memory_stats()  # so that the peak is the captured step's
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, stream=stream):
        step()
    return graph.replay


class CompiledError(Exception):
    """Ends a call between its compilation and its first kernel."""


def compiled_ahead(loss_of: Loss, features: Tensor, labels: Tensor) -> Loss:
    """torch.compile, with forward and backward compiled now but neither run.

    Their first run chooses kernels by timing, so it must wait until the card is free.
    """
    options = torch._inductor.list_mode_options(os.getenv("DPAR_TORCH_COMPILE_MODE", "default"))
    may_run = False

    def backend(graph: torch.fx.GraphModule, examples: list[Any]) -> Callable[..., object]:
        inner = torch._inductor.compile(graph, examples, options)

        def run(*arguments: Tensor) -> object:
            if not may_run:
                raise CompiledError
            return inner(*arguments)

        return run

    torch._functorch.config.force_non_lazy_backward_lowering = True
    compiled = torch.compile(loss_of, fullgraph=True, dynamic=False, backend=backend)
    with contextlib.suppress(CompiledError):
        compiled(features, labels)
    may_run = True
    return compiled


class Stepper(Peer):
    step: Step

    def __init__(self, workload: Workload) -> None:
        self.device = select_device(workload)

    def run(self, steps: int) -> None:
        step = self.step
        for _ in range(steps):
            step()
        if self.device.type == "cuda":
            torch.cuda.synchronize()


class Eager(Stepper):
    capturable = False

    def __init__(self, workload: Workload, start: Start) -> None:
        super().__init__(workload)
        self.workload = workload
        self.weights = start.weights
        allocated = self.allocated()
        self.features = channels_last(torch.tensor(start.features, device=self.device))
        self.batches = batches_of(workload, self.features)
        self.cycle = len(self.batches)
        self.turn = 0
        self.labels = torch.tensor(start.labels, device=self.device)
        self.network = Network(workload, self.device)
        self.parameters = list(self.network.parameters())
        self.scale = LOSS_SCALE if workload.model == "seq2seq" else 1
        self.optimizer = torch.optim.AdamW(
            self.parameters,
            lr=workload.learning_rate,
            weight_decay=workload.weight_decay,
            eps=ADAM_EPSILON * self.scale,
            fused=True,
            capturable=self.capturable,
        )
        self.built_bytes = self.allocated() - allocated
        self.loss_of = self.make_loss()

    def allocated(self) -> int:
        return torch.cuda.memory_allocated() if self.workload.on_gpu else 0

    def make_loss(self) -> Loss:
        return self.loss_through(self.network)

    def loss_through(self, network: nn.Module) -> Loss:
        return lambda features, labels: mean_loss(network(features), labels)

    def train(self, features: Tensor) -> None:
        self.optimizer.zero_grad(set_to_none=True)
        loss = self.loss_of(features, self.labels)
        torch.autograd.backward(loss if self.scale == 1 else loss * self.scale)
        if self.workload.clip_norm:
            limit = self.workload.clip_norm * self.scale
            nn.utils.clip_grad_norm_(self.parameters, limit, foreach=True)
        self.optimizer.step()

    def first_step(self) -> None:
        self.others_bytes = self.allocated() - self.built_bytes  # of the process's other peers
        steps: list[Step] = [partial(self.train, features) for features in self.batches]
        self.steps = [captured(step) for step in steps] if self.capturable else steps
        self.step = self.steps[0] if self.cycle == 1 else self.take_turn
        self.run(1)

    def take_turn(self) -> None:
        self.steps[self.turn]()
        self.turn = (self.turn + 1) % self.cycle

    def warm_up(self) -> None:
        if self.workload.on_gpu and not self.capturable:
            torch.cuda.reset_peak_memory_stats()  # The search for kernels is no part of a step.
        self.run(WARM_UP_STEPS)
        self.peak_bytes = torch.cuda.max_memory_allocated() if self.workload.on_gpu else 0
        self.go_back_to_start()

    def go_back_to_start(self) -> None:
        """Undoes the warm-up in place, where a captured graph expects the tensors."""
        self.turn = 0
        for parameter, (name, array) in zip(self.parameters, self.weights.items(), strict=True):
            if parameter.shape != array.shape:
                raise ValueError(f"dpar's {name} is {array.shape}, not {tuple(parameter.shape)}")
            parameter.detach().copy_(torch.from_numpy(array))
            for state in self.optimizer.state[parameter].values():
                state.zero_()

    def rest(self) -> None:
        if self.workload.on_gpu:
            torch.cuda.empty_cache()

    def costs(self) -> dict[str, float]:
        return {"peak_memory_bytes": self.peak_bytes - self.others_bytes} if self.peak_bytes else {}

    def step_with_loss(self) -> float:
        # With bf16 logits the step's own loss is rounded too coarsely to compare.
        with torch.no_grad():
            loss = float(mean_loss(self.network(self.batches[self.turn]).float(), self.labels))
        self.run(1)
        return loss


class HalfThreads(Eager):
    """Small products can run faster on fewer cores."""

    def run(self, steps: int) -> None:
        threads = torch.get_num_threads()
        torch.set_num_threads(max(1, threads // 2))
        super().run(steps)
        torch.set_num_threads(threads)


class DataParallel(Eager):
    def make_loss(self) -> Loss:
        return self.loss_through(nn.DataParallel(self.network, 2 * [self.device.index]))


class Graph(Eager):
    capturable = True


class CompiledGraph(Graph):
    def make_loss(self) -> Loss:
        if self.cycle > 1:  # One compilation serves all lengths, and each gets a graph of its own.
            for features in self.batches:
                torch._dynamo.maybe_mark_dynamic(features, 1)
        longest = max(self.batches, key=Tensor.numel)
        return compiled_ahead(super().make_loss(), longest, self.labels)


class Products(Stepper):
    """The step's matrix products and nothing else, on random operands."""

    def __init__(self, workload: Workload, _: Start) -> None:
        super().__init__(workload)
        dtype = torch.bfloat16 if workload.precision == "bf16" else torch.float32

        def matrix(rows: int, columns: int) -> Tensor:
            return torch.randn(rows, columns, dtype=dtype, device=self.device)

        self.operands: list[tuple[Tensor, Tensor]] = []
        for index, (into, out) in enumerate(pairwise(workload.widths)):
            x = matrix(workload.batch, into).relu_()  # Zeros draw less power, as in a real step.
            weight = matrix(out, into)
            gradient = matrix(workload.batch, out)
            self.operands += [(x, weight.T), (gradient.T, x)]
            if index > 0:
                self.operands.append((gradient, weight))
        self.step = captured(self.multiply) if workload.on_gpu else self.multiply

    def multiply(self) -> None:
        for left, right in self.operands:
            torch.mm(left, right)


MAKERS: dict[str, Maker] = {
    "eager": Eager,
    "eager-half-threads": HalfThreads,
    "DataParallel": DataParallel,
    "graph": Graph,
    "compile+graph": CompiledGraph,
    "products": Products,
}

if __name__ == "__main__":
    serve(MAKERS, select_device, f"PyTorch {torch.__version__}")
