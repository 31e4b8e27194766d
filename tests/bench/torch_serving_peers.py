"""PyTorch's ways to serve one row, from ordinary host memory to ordinary host memory.

Each goes through pinned buffers that NumPy fills and empties, which is quicker than Tensor.copy_.
"""

from abc import abstractmethod
from collections.abc import Callable

import numpy as np
import torch
from peer import Maker, Peer, Start, serve
from torch import Tensor
from torch.nn.functional import cross_entropy
from torch_peers import WARM_UP_STEPS, Step, captured, select_device
from workload import Workload


class Mapped:
    """Presents pinned memory as a GPU's, so that kernels reach it without a copy engine."""

    def __init__(self, pinned: Tensor) -> None:
        self.__cuda_array_interface__ = {
            "shape": tuple(pinned.shape),
            "typestr": pinned.numpy().dtype.str,
            "data": (pinned.data_ptr(), False),
            "version": 2,
        }


class HostToHost(Peer):
    """A step takes the inbox, through `row` on the device, to the outbox."""

    def __init__(self, workload: Workload, start: Start) -> None:
        self.device = select_device(workload)
        self.start = start
        shape, dtype = start.features.shape, torch.from_numpy(start.features).dtype
        self.inbox = torch.zeros(shape, dtype=dtype, pin_memory=workload.on_gpu)
        self.outbox = torch.zeros(workload.batch, workload.widths[-1], pin_memory=workload.on_gpu)
        self.row = torch.zeros(shape, dtype=dtype, device=self.device)
        self.logits = self.outbox.numpy().copy()
        stream = torch.cuda.current_stream() if workload.on_gpu else None
        self.wait: Step = stream.synchronize if stream else torch.cpu.synchronize

    @abstractmethod
    def make_step(self) -> Step: ...

    def start_serving(self) -> None:
        self.inbox.copy_(torch.from_numpy(self.start.features))
        self.step = self.make_step()
        self.run(WARM_UP_STEPS)

    def run(self, steps: int) -> None:
        features, inbox, outbox = self.start.features, self.inbox.numpy(), self.outbox.numpy()
        logits, step, wait = self.logits, self.step, self.wait
        for _ in range(steps):
            inbox[...] = features
            step()
            wait()
            logits[...] = outbox

    def step_with_loss(self) -> float:
        self.inbox.zero_()
        self.outbox.fill_(np.nan)
        self.run(1)
        return float(cross_entropy(torch.tensor(self.logits), torch.tensor(self.start.labels)))


class Eager(HostToHost):
    def __init__(self, workload: Workload, start: Start) -> None:
        super().__init__(workload, start)
        weights = [torch.tensor(array, device=self.device) for array in start.weights.values()]
        self.layers = list(zip(weights[::2], weights[1::2], strict=True))
        self.start_serving()

    def hidden(self, x: Tensor) -> Tensor:
        for weight, bias in self.layers[:-1]:
            x = torch._addmm_activation(bias, x, weight.T)  # the product, the bias and ReLU at once
        return x

    def forward(self) -> None:
        weight, bias = self.layers[-1]
        self.row.copy_(self.inbox, non_blocking=True)
        self.outbox.copy_(torch.addmm(bias, self.hidden(self.row), weight.T), non_blocking=True)

    def make_step(self) -> Step:
        return self.forward


class Graph(Eager):
    """The graph holds both copies."""

    def make_step(self) -> Step:
        return captured(self.forward)


class MappedGraph(Eager):
    """The graph holds only kernels: one fetches the row, and the last writes to the host."""

    def make_step(self) -> Step:
        inbox, outbox = (
            torch.as_tensor(Mapped(pinned), device=self.device)
            for pinned in (self.inbox, self.outbox)
        )
        forward = self.make_forward()

        def step() -> None:
            torch.mul(inbox, 1, out=self.row)
            forward(self.row, outbox)

        return captured(step)

    def make_forward(self) -> Callable[[Tensor, Tensor], object]:
        weight, bias = self.layers[-1]
        return lambda row, out: torch.addmm(bias, self.hidden(row), weight.T, out=out)


class CompiledMappedGraph(MappedGraph):
    """Written as sums, each layer becomes one kernel of the compiler's own."""

    def make_forward(self) -> Callable[[Tensor, Tensor], object]:
        def forward(x: Tensor, out: Tensor) -> None:
            for index, (weight, bias) in enumerate(self.layers):
                x = ((x.relu() if index > 0 else x).unsqueeze(1) * weight).sum(2) + bias
            out.copy_(x)

        return torch.compile(forward, fullgraph=True, dynamic=False)


MAKERS: dict[str, Maker] = {
    "eager": Eager,
    "graph": Graph,
    "graph+mapped": MappedGraph,
    "compile+graph+mapped": CompiledMappedGraph,
}

if __name__ == "__main__":
    serve(MAKERS, select_device, f"PyTorch {torch.__version__}")
