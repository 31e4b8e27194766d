"""A process group for rehearsals on a CPU. It gives the modelled link's values at once."""

from typing import Any

import torch
import torch.distributed as dist
from torch import Tensor
from torch._C._distributed_c10d import HashStore, _create_work_from_future
from torch.distributed.distributed_c10d import GroupName, _world


def finished(tensors: list[Tensor]) -> dist.Work:
    future = torch.futures.Future[list[Tensor]]()
    future.set_result(tensors)
    return _create_work_from_future(future)


class EchoGroup(dist.ProcessGroup):
    """The methods have the names by which PyTorch's C++ calls them."""

    def factor(self, options: Any) -> int:
        return self.size() if options.reduceOp == dist.ReduceOp.SUM else 1

    def getBackendName(self) -> str:
        return "echo"

    @property
    def group_name(self) -> GroupName:
        """The base class keeps it in its back ends, and this has none."""
        return _world.pg_names[self]

    def allreduce(self, tensors: list[Tensor], options: Any) -> dist.Work:  # type: ignore[override]
        return finished([each.mul_(self.factor(options)) for each in tensors])

    def broadcast(self, tensors: list[Tensor], _: Any) -> dist.Work:  # type: ignore[override]
        return finished(tensors)

    def allgather(self, outputs: list[list[Tensor]], own: list[Tensor], _: Any) -> dist.Work:  # type: ignore[override]
        return finished([each.copy_(own[0]) for each in outputs[0]])

    def _allgather_base(self, whole: Tensor, own: Tensor, _: Any) -> dist.Work:  # type: ignore[override]
        return finished([whole.copy_(own.repeat(self.size()))])

    def _reduce_scatter_base(self, own: Tensor, whole: Tensor, options: Any) -> dist.Work:
        return finished([own.copy_(whole[: len(own)] * self.factor(options))])


def join_echo(ranks: int) -> None:
    dist.Backend.register_backend(
        "echo", lambda _, rank, size, __: EchoGroup(rank, size), devices=["cpu"]
    )
    dist.init_process_group("echo", store=HashStore(), rank=0, world_size=ranks)
