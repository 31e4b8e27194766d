"""PyTorch's ways to serve one row of a real network; torch_serving_peers.py has those for an MLP.

All have BatchNorm folded into the convolutions, or packed projections and fused attention. A peer's
name lists what else it uses.
"""

import os
from collections.abc import Callable
from functools import partial

import torch
import torch._inductor
import torch._inductor.config
from peer import Maker, Start, serve
from torch import Tensor, nn
from torch.fx.experimental.optimization import fuse
from torch_models import MODELS
from torch_peers import Step, captured, select_device
from torch_serving_peers import HostToHost, Mapped
from workload import NETWORK_SERVING, Workload


def frozen_network(workload: Workload, start: Start) -> nn.Module:
    network = MODELS[workload.model](workload).eval().requires_grad_(False)
    for parameter, array in zip(network.parameters(), start.weights.values(), strict=True):
        parameter.copy_(torch.from_numpy(array))
    return network if workload.is_transformer else fuse(network).requires_grad_(False)


class Served(HostToHost):
    def __init__(self, name: str, workload: Workload, start: Start) -> None:
        super().__init__(workload, start)
        self.uses = name.split("+")
        dtype = torch.bfloat16 if workload.precision == "bf16" else torch.float32
        self.network = frozen_network(workload, start).to(self.device, dtype)
        self.row = self.row.to(dtype) if self.row.is_floating_point() else self.row
        if "channels-last" in self.uses:
            self.network.to(memory_format=torch.channels_last)
            self.row = self.row.contiguous(memory_format=torch.channels_last)

    def make_forward(self) -> Callable[[Tensor], Tensor]:
        if "compile" not in self.uses:
            return self.network
        torch._inductor.config.freezing = True  # The compiler may then fold and reorder weights.
        options = torch._inductor.list_mode_options(os.getenv("DPAR_TORCH_COMPILE_MODE", "default"))
        return torch.compile(self.network, fullgraph=True, dynamic=False, options=options)

    def make_step(self) -> Step:
        forward = self.make_forward()

        def with_copies() -> None:
            self.row.copy_(self.inbox, non_blocking=True)
            self.outbox.copy_(forward(self.row), non_blocking=True)

        step = with_copies
        if "mapped" in self.uses:
            inbox, outbox = (
                torch.as_tensor(Mapped(pinned), device=self.device)
                for pinned in (self.inbox, self.outbox)
            )

            def with_kernels() -> None:
                torch.mul(inbox, 1, out=self.row)
                torch.mul(forward(self.row), 1, out=outbox)

            step = with_kernels
        return captured(step) if "graph" in self.uses else step

    def first_step(self) -> None:
        """Kernels are chosen by timing here, when the card is free."""
        self.start_serving()


MAKERS: dict[str, Maker] = {
    name: partial(Served, name) for names in NETWORK_SERVING.values() for name in names
}

if __name__ == "__main__":
    torch.set_grad_enabled(False)
    serve(MAKERS, select_device, f"PyTorch {torch.__version__}")
