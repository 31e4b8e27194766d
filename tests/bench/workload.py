"""A workload as `dpar-bench --list` describes it. It needs only the standard library."""

import json
from dataclasses import asdict, dataclass
from itertools import pairwise
from typing import Any


@dataclass(frozen=True)
class Workload:
    name: str
    device: str
    device_name: str
    precision: str
    batch: int
    learning_rate: float
    weight_decay: float
    widths: tuple[int, ...]
    # If there are channels, the input is a square grey image, and before the linear layers comes a
    # block for each count: a 3 x 3 convolution, BatchNorm, ReLU and 2 x 2 max pooling.
    side: int = 0
    channels: tuple[int, ...] = ()
    pause_us: int = 0  # before each step, and not timed
    serves: bool = False  # a step is one forward, from host memory to host memory

    @staticmethod
    def from_fields(fields: dict[str, Any]) -> "Workload":
        lists: dict[str, Any] = {name: tuple(fields[name]) for name in ("widths", "channels")}
        return Workload(**(fields | lists))

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @property
    def on_gpu(self) -> bool:
        return self.device != "cpu"

    @property
    def device_index(self) -> int:
        return int(self.device.partition(":")[2] or 0)

    @property
    def input_shape(self) -> tuple[int, ...]:
        return (1, self.side, self.side) if self.channels else self.widths[:1]

    @property
    def blocks(self) -> list[tuple[int, int]]:
        """The channels into and out of each."""
        return list(pairwise((1, *self.channels)))

    def __str__(self) -> str:
        widths = "-".join([*(f"conv{count}" for count in self.channels), *map(str, self.widths)])
        pause = f"after pauses of {self.pause_us} us, " if self.pause_us else ""
        return (
            f"{self.name}: {widths}, batch {self.batch}, {self.precision}, {pause}"
            f"on {self.device} ({self.device_name})"
        )
