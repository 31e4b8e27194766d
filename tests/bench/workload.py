"""A workload as `dpar-bench --list` describes it. It needs only the standard library."""

import json
from dataclasses import asdict, dataclass
from typing import Any

RESIDUAL_BLOCKS = 4  # as in models.c
ONNX_FOLDER_VARIABLE = "DPAR_BENCH_ONNX"  # as in imported.h

# The peers that serve each real network on a GPU. The compiler chooses a layout itself.
SERVING = ("eager", "graph", "graph+mapped", "compile+graph+copies", "compile+graph+mapped")
NETWORK_SERVING = {"bert": SERVING, "resnet18": (*SERVING, "graph+channels-last")}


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
    model: str = "mlp"  # models.h says what the widths and channels mean to each
    side: int = 0  # of an image
    length: int = 0  # of a row of tokens
    shortest: int = 0  # if not 0, the length changes at every step
    channels: tuple[int, ...] = ()
    clip_norm: float = 0
    dropout: float = 0
    without_dropout: str = ""  # the case that checks the loss closely
    altered: bool = False  # so no bar applies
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
    def is_imported(self) -> bool:
        return self.name.endswith("-onnx")

    @property
    def is_transformer(self) -> bool:
        return self.model in ("gpt2", "llama", "bert", "vit")

    @property
    def label_shape(self) -> tuple[int, ...]:
        return (self.length,) if self.model in ("gpt2", "llama", "seq2seq") else ()

    @property
    def input_shape(self) -> tuple[int, ...]:
        if self.length:
            return (self.length,)
        if not self.side:
            return self.widths[:1]
        return (1 if self.model == "cnn" else 3, self.side, self.side)

    def __str__(self) -> str:
        sizes = "-".join([*(f"conv{count}" for count in self.channels), *map(str, self.widths)])
        details = (
            f"{self.model} {sizes}",
            self.side and f"{self.side} x {self.side}",
            self.length and f"{self.length} tokens",
            self.shortest and f"or as few as {self.shortest}",
            f"batch {self.batch}",
            self.precision,
            self.dropout and f"dropout {self.dropout:g}",
            self.clip_norm and f"clipped at {self.clip_norm:g}",
            self.pause_us and f"after pauses of {self.pause_us} us",
            f"on {self.device} ({self.device_name})",
        )
        return f"{self.name}: {', '.join(str(detail) for detail in details if detail)}"
