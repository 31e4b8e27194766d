"""PyTorch as the first of $WORLD_SIZE ranks, on the modelled link. A process serves one peer.

All reduce their gradients in fp32, and keep their own BatchNorm statistics.
"""

import contextlib
import ctypes
import os
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import torch
import torch._dynamo
import torch._functorch.config
import torch._inductor
import torch.distributed as dist
from peer import Maker, Start, serve
from torch import Tensor, nn
from torch._C._distributed_c10d import HashStore
from torch._subclasses.fake_tensor import FakeTensor
from torch.distributed.device_mesh import DeviceMesh
from torch.distributed.fsdp import MixedPrecisionPolicy, fully_shard
from torch.nn.parallel import DistributedDataParallel
from torch_models import Network
from torch_peers import CompiledError, Eager, Loss, Stepper, mean_loss, select_device
from torch_transformers import Block
from workload import Workload

from scaling.torch_echo import join_echo

# DDP times its first ten steps by events, which a capture forbids.
STEPS_BEFORE_CAPTURE = 12
# NCCL's watchdog polls finished collectives every 0.1 s, and must have dropped them by then.
WATCHDOG_SECONDS = 0.3
TALLY = ("collectives", "modelled_ns", "late_ns")


def join_ranks(workload: Workload) -> None:
    device = select_device(workload)
    ranks = int(os.environ["WORLD_SIZE"])
    if not workload.on_gpu:
        join_echo(ranks)
        return
    if not hasattr(ctypes.CDLL(None), "modelled_link_switch"):
        raise RuntimeError("the modelled link is not preloaded, and NCCL would wait for ever")
    # DDP's hooks keep to the stream that they were made on, and the default one cannot be captured.
    torch.cuda.set_stream(torch.cuda.Stream())  # type: ignore[no-untyped-call]
    options = dist.ProcessGroupNCCL.Options(is_high_priority_stream=True)  # as dpar's is
    dist.init_process_group("nccl", store=HashStore(), rank=0, world_size=ranks, pg_options=options)
    trial = torch.ones(1, device=device)
    dist.all_reduce(trial)
    if trial.item() != ranks:
        raise RuntimeError(f"a trial all-reduce gave {trial.item()} in place of {ranks}")


class Rank(Stepper):
    def switch_link(self, link: str) -> dict[str, int]:
        switch = ctypes.CDLL(None).modelled_link_switch
        switch.restype = ctypes.c_bool
        tally = (ctypes.c_uint64 * len(TALLY))()
        if not switch(link.encode(), tally):
            raise RuntimeError("the link was refused")
        return dict(zip(TALLY, tally, strict=True))


class WithLoss(nn.Module):
    """So that the loss is compiled with the network, inside DDP's forward."""

    def __init__(self, network: nn.Module, loss_of: Loss) -> None:
        super().__init__()
        self.network = network
        self.loss_of = loss_of

    def forward(self, features: Tensor, labels: Tensor) -> Tensor:
        return self.loss_of(features, labels)


class Ddp(Eager, Rank):
    def make_loss(self) -> Loss:
        return self.distributed(super().make_loss())

    def distributed(self, loss_of: Loss) -> Loss:
        return DistributedDataParallel(
            WithLoss(self.network, loss_of), broadcast_buffers=False, gradient_as_bucket_view=True
        )


class CapturedDdp(Ddp):
    def __init__(self, workload: Workload, start: Start) -> None:
        self.capturable = workload.on_gpu
        super().__init__(workload, start)

    def first_step(self) -> None:
        self.step = partial(self.train, self.features)
        self.run(STEPS_BEFORE_CAPTURE)
        if self.capturable:
            time.sleep(WATCHDOG_SECONDS)
            graph = torch.cuda.CUDAGraph()
            stream = torch.cuda.current_stream()
            with torch.cuda.graph(graph, stream=stream, capture_error_mode="thread_local"):
                self.step()
            self.step = graph.replay


class CompiledDdp(CapturedDdp):
    cuts_at_buckets = True

    def distributed(self, loss_of: Loss) -> Loss:
        """Compiles forward and backward but runs neither, as compiled_ahead does without DDP."""
        mode = os.getenv("DPAR_TORCH_COMPILE_MODE", "default")
        options = torch._inductor.list_mode_options(mode)
        may_run = False

        def backend(graph: torch.fx.GraphModule, examples: list[Any]) -> Callable[..., object]:
            inner = torch._inductor.compile(graph, examples, options)

            def run(*arguments: Tensor) -> object:
                # Each piece is run on fake tensors, to find the next one's inputs.
                if not may_run and not any(isinstance(each, FakeTensor) for each in arguments):
                    raise CompiledError
                return inner(*arguments)

            return run

        torch._dynamo.config.optimize_ddp = self.cuts_at_buckets
        torch._functorch.config.force_non_lazy_backward_lowering = True
        compiled = torch.compile(loss_of, fullgraph=True, dynamic=False, backend=backend)
        distributed = super().distributed(compiled)
        with contextlib.suppress(CompiledError):
            distributed(self.features, self.labels)
        may_run = True
        return distributed


class WholeCompiledDdp(CompiledDdp):
    cuts_at_buckets = False


class Fsdp(Rank):
    """Each block is compiled and sharded by itself. Its weights are gathered once a step."""

    def __init__(self, workload: Workload, start: Start) -> None:
        super().__init__(workload)
        self.clip_norm = workload.clip_norm
        self.features = torch.tensor(start.features, device=self.device)
        self.labels = torch.tensor(start.labels, device=self.device)
        self.network = Network(workload, self.device)
        for parameter, array in zip(self.network.parameters(), start.weights.values(), strict=True):
            parameter.detach().copy_(torch.from_numpy(array))
        gathered = torch.bfloat16 if workload.precision == "bf16" else torch.float32
        shard = partial(
            fully_shard,
            mesh=DeviceMesh(self.device.type, list(range(dist.get_world_size()))),
            reshard_after_forward=False,
            mp_policy=MixedPrecisionPolicy(param_dtype=gathered, reduce_dtype=torch.float32),
        )
        for block in [each for each in self.network.modules() if isinstance(each, Block)]:
            compiled = torch.compile(block.forward, fullgraph=True, dynamic=False)
            block.forward = compiled  # type: ignore[method-assign]
            shard(block)
        shard(self.network)
        self.loss_of = torch.compile(mean_loss, fullgraph=True, dynamic=False)
        self.parameters = list(self.network.parameters())
        self.optimizer = torch.optim.AdamW(
            self.parameters, workload.learning_rate, weight_decay=workload.weight_decay, fused=True
        )
        self.step = self.train

    def train(self) -> Tensor:
        self.optimizer.zero_grad(set_to_none=True)
        loss = self.loss_of(self.network(self.features), self.labels)
        torch.autograd.backward(loss)
        if self.clip_norm:
            nn.utils.clip_grad_norm_(self.parameters, self.clip_norm, foreach=True)
        self.optimizer.step()
        return loss.detach()

    def step_with_loss(self) -> float:
        return float(self.train())


MAKERS: dict[str, Maker] = {
    "eager": Ddp,
    "graph": CapturedDdp,
    "compile+graph": CompiledDdp,
    "compile-whole+graph": WholeCompiledDdp,
    "FSDP2": Fsdp,
}

if __name__ == "__main__":
    serve(MAKERS, join_ranks, f"PyTorch {torch.__version__}")
