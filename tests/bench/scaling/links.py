"""The modelled links, and how a process is started on one."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Link:
    name: str
    bandwidth: float  # of the bus, in GB/s
    latency_us: float
    blocks: int

    def text(self, ranks: int) -> str:
        """As link/control.h takes it."""
        return f"{ranks},{self.bandwidth:g},{self.latency_us:g},{self.blocks}"


NVSWITCH = Link("NVSwitch", 370, 20, 16)
PCIE = Link("PCIe", 28, 30, 4)
LINKS = (NVSWITCH, PCIE)


@dataclass(frozen=True)
class Build:
    folder: Path

    @property
    def bench(self) -> Path:
        return self.folder / "bin/dpar-bench"

    @property
    def modelled_link(self) -> Path:
        return self.folder / "tests/bench/scaling/libmodelled_link.so"

    @property
    def call_counter(self) -> Path:
        return self.folder / "tests/bench/scaling/libcall_counter.so"

    @property
    def virtual_gpus(self) -> Path:
        return self.folder / "tests/virtual_gpus/libvirtual_gpus.so"


def preloading(libraries: Sequence[Path], links: Sequence[Link], ranks: int) -> list[str]:
    """The start of a command. Its first link must be the one with the most blocks."""
    paths = [*(str(path.absolute()) for path in libraries), os.getenv("LD_PRELOAD", "")]
    first = max(links, key=lambda link: link.blocks)
    return [
        "env",
        f"LD_PRELOAD={' '.join(paths).strip()}",
        f"MODELLED_LINK={first.text(ranks)}",
        "NCCL_GRAPH_REGISTER=0",  # The echoed ranks count as other hosts; see docs/clusters.md.
    ]
