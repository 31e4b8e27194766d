"""PyTorch's ways to take the step. All use fused AdamW, and TF32 or autocast as the workload says.

A process serves one workload, since TF32 is a process-wide setting and so is the memory count.
"""

import os
from collections.abc import Callable
from itertools import pairwise

import torch
from peer import Maker, Peer, Start, serve
from torch import Tensor, nn
from torch.nn.functional import cross_entropy
from workload import Workload

WARM_UP_STEPS = 3
Step = Callable[[], object]


def select_device(workload: Workload) -> torch.device:
    device = torch.device(workload.device)
    if workload.on_gpu:
        torch.cuda.set_device(device)
        torch.backends.cudnn.benchmark = True
        torch.backends.cudnn.allow_tf32 = workload.precision == "tf32"
        torch.set_float32_matmul_precision("high" if workload.precision == "tf32" else "highest")
    return device


def captured(step: Step) -> Step:
    """Warms the step up on a side stream, as capture demands, and records it as a CUDA graph."""
    stream = torch.cuda.Stream()  # type: ignore[no-untyped-call]
    torch.cuda.synchronize()
    with torch.cuda.stream(stream):
        for _ in range(WARM_UP_STEPS):
            step()
    torch.cuda.synchronize()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, stream=stream):
        step()
    return graph.replay


def block(into: int, out: int, device: torch.device) -> nn.Module:
    convolution = nn.Conv2d(into, out, 3, padding=1, bias=False, device=device)
    # Not .to(memory_format=...), which leaves a single input channel's layout ambiguous.
    channels_last = torch.empty(out, 3, 3, into, device=device).permute(0, 3, 1, 2)
    convolution.weight = nn.Parameter(channels_last.copy_(convolution.weight.detach()))
    normalisation = nn.BatchNorm2d(out, device=device)
    return nn.Sequential(convolution, normalisation, nn.ReLU(inplace=True), nn.MaxPool2d(2))


class Network(nn.Module):
    """Autocast is entered here because DataParallel's threads do not inherit its type."""

    def __init__(self, workload: Workload, device: torch.device) -> None:
        super().__init__()
        self.device_type = device.type
        self.bf16 = workload.precision == "bf16"
        self.blocks = nn.ModuleList(block(into, out, device) for into, out in workload.blocks)
        self.layers = nn.ModuleList(
            nn.Linear(into, out, device=device) for into, out in pairwise(workload.widths)
        )

    def forward(self, x: Tensor) -> Tensor:
        # The cache would keep bf16 copies of the weights, which a captured graph must remake.
        with torch.autocast(self.device_type, torch.bfloat16, self.bf16, cache_enabled=False):
            for stage in self.blocks:
                x = stage(x)
            if self.blocks:
                x = x.permute(0, 2, 3, 1).flatten(1)  # a view, since the channels are last
            for index, layer in enumerate(self.layers):
                x = layer(x.relu_() if index > 0 else x)
        return x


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
        self.features = torch.tensor(start.features, device=self.device)
        self.labels = torch.tensor(start.labels, device=self.device)
        self.network = Network(workload, self.device)
        self.optimizer = torch.optim.AdamW(
            self.network.parameters(),
            lr=workload.learning_rate,
            weight_decay=workload.weight_decay,
            fused=True,
            capturable=self.capturable,
        )
        self.step = self.make_step()
        self.run(WARM_UP_STEPS)
        self.peak_memory = torch.cuda.max_memory_allocated() if workload.on_gpu else None
        self.go_back_to(start)

    def make_step(self) -> Step:
        return self.training_step(self.loss_through(self.network))

    def loss_through(self, network: nn.Module) -> Callable[[Tensor, Tensor], Tensor]:
        return lambda features, labels: cross_entropy(network(features), labels)

    def training_step(self, loss_of: Callable[[Tensor, Tensor], Tensor]) -> Step:
        def step() -> None:
            self.optimizer.zero_grad(set_to_none=True)
            torch.autograd.backward(loss_of(self.features, self.labels))
            self.optimizer.step()

        # A captured graph holds only addresses, so whatever it uses must stay referenced.
        self.uncaptured_step = step
        return step

    def go_back_to(self, start: Start) -> None:
        """Undoes the warm-up in place, where a captured graph expects the tensors."""
        arrays = [array for layer in (*start.blocks, *start.layers) for array in layer]
        for parameter, array in zip(self.network.parameters(), arrays, strict=True):
            parameter.detach().copy_(torch.from_numpy(array))
            for state in self.optimizer.state[parameter].values():
                state.zero_()

    def step_with_loss(self) -> float:
        # With bf16 logits the step's own loss is rounded too coarsely to compare.
        with torch.no_grad():
            loss = float(cross_entropy(self.network(self.features).float(), self.labels))
        self.run(1)
        return loss


class EagerWithMemory(Eager):
    """It must be the first peer that its process makes, so that the count is its alone."""

    def costs(self) -> dict[str, float]:
        return {} if self.peak_memory is None else {"peak_memory_bytes": self.peak_memory}


class HalfThreads(Eager):
    """Small products can run faster on fewer cores."""

    def run(self, steps: int) -> None:
        threads = torch.get_num_threads()
        torch.set_num_threads(max(1, threads // 2))
        super().run(steps)
        torch.set_num_threads(threads)


class DataParallel(Eager):
    def make_step(self) -> Step:
        twice = [self.device.index, self.device.index]
        return self.training_step(self.loss_through(nn.DataParallel(self.network, twice)))


class Graph(Eager):
    capturable = True

    def make_step(self) -> Step:
        return captured(super().make_step())


class CompiledGraph(Eager):
    capturable = True

    def make_step(self) -> Step:
        mode = os.environ.get("DPAR_TORCH_COMPILE_MODE", "default")
        loss_of = self.loss_through(self.network)
        compiled = torch.compile(loss_of, fullgraph=True, dynamic=False, mode=mode)
        return captured(self.training_step(compiled))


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
    "eager": EagerWithMemory,
    "eager-half-threads": HalfThreads,
    "DataParallel": DataParallel,
    "graph": Graph,
    "compile+graph": CompiledGraph,
    "products": Products,
}

if __name__ == "__main__":
    serve(MAKERS, f"PyTorch {torch.__version__}")
