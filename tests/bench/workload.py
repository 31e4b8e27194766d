"""A workload as `dpar-bench --list` describes it. It needs only the standard library."""

import json
from dataclasses import asdict, dataclass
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

    @staticmethod
    def from_fields(fields: dict[str, Any]) -> "Workload":
        return Workload(**{**fields, "widths": tuple(fields["widths"])})

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @property
    def on_gpu(self) -> bool:
        return self.device != "cpu"

    @property
    def device_index(self) -> int:
        return int(self.device.partition(":")[2] or 0)

    def __str__(self) -> str:
        widths = "-".join(map(str, self.widths))
        return (
            f"{self.name}: {widths}, batch {self.batch}, {self.precision}, "
            f"on {self.device} ({self.device_name})"
        )
