"""Exports torchvision's and transformers' own networks to ONNX, with a workload's initial weights.

compare.py starts it. It answers one command, in the protocol of worker.py, when the start has been
written, and leaves WORKLOAD.onnx in $DPAR_BENCH_ONNX.
"""

import importlib
import json
import os
import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from peer import Floats, read_start
from torch import Tensor, nn
from torch_models import resnet
from torch_transformers import Sizes
from workload import ONNX_FOLDER_VARIABLE, Workload

Weights = dict[str, Floats]  # by the network's own names


class Logits(nn.Module):
    """A model of transformers, from tokens to logits. With `masks`, token 0 is padding."""

    def __init__(self, model: nn.Module, masks: bool) -> None:
        super().__init__()
        self.model = model
        self.masks = masks

    def forward(self, tokens: Tensor) -> Tensor:
        logits: Tensor = self.model(tokens, attention_mask=tokens != 0 if self.masks else None)[0]
        return logits


def gpt2(workload: Workload, start: Weights) -> tuple[nn.Module, Weights]:
    hf = importlib.import_module("transformers")
    sizes = Sizes(*workload.widths)
    config = hf.GPT2Config(
        vocab_size=sizes.vocabulary,
        n_positions=workload.length,
        n_embd=sizes.width,
        n_layer=sizes.layers,
        n_head=sizes.heads,
        n_inner=sizes.hidden,
        use_cache=False,
        **dict.fromkeys(("resid_pdrop", "embd_pdrop", "attn_pdrop"), workload.dropout),
    )
    # Its Conv1D layers, c_attn, c_fc and c_proj, have weights of [in, out].
    weights = {f"model.{name}": x.T if ".c_" in name else x for name, x in start.items()}
    return Logits(hf.GPT2LMHeadModel(config), masks=False), weights


def bert(workload: Workload, start: Weights) -> tuple[nn.Module, Weights]:
    hf = importlib.import_module("transformers")
    sizes = Sizes(*workload.widths)
    config = hf.BertConfig(
        vocab_size=sizes.vocabulary,
        max_position_embeddings=workload.length,
        hidden_size=sizes.width,
        num_hidden_layers=sizes.layers,
        num_attention_heads=sizes.heads,
        intermediate_size=sizes.hidden,
        num_labels=sizes.classes,
    )
    weights = {}
    for name, x in start.items():
        own = f"model.{name}" if name.startswith("classifier") else f"model.bert.{name}"
        parts = ("query", "key", "value") if "qkv_proj" in name else ("",)
        for part, rows in zip(parts, np.split(x, len(parts)), strict=True):
            weights[own.replace("qkv_proj", part)] = rows
    return Logits(hf.BertForSequenceClassification(config), masks=True), weights


NETWORKS: dict[str, Callable[[Workload, Weights], tuple[nn.Module, Weights]]] = {
    "resnet18": lambda workload, start: (resnet(workload), start),
    "resnet50": lambda workload, start: (resnet(workload), start),
    "gpt2": gpt2,
    "bert": bert,
}


def export(workload: Workload, starts: Path, folder: Path) -> None:
    """By the manual's line for training, and with PyTorch's defaults for serving."""
    start = read_start(workload, starts)
    network, weights = NETWORKS[workload.model](workload, start.weights)
    for name, parameter in network.named_parameters():
        parameter.detach().copy_(torch.from_numpy(weights[name]))
    row = torch.from_numpy(start.features[:1])
    torch.onnx.export(
        network.train(not workload.serves),
        (torch.cat([row, row]),),
        folder / f"{workload.name}.onnx",
        optimize=workload.serves,
        dynamic_shapes=({0: "batch", 1: "length"} if workload.model == "bert" else {0: "batch"},),
        verbose=False,
    )


if __name__ == "__main__":
    sys.stdin.readline()
    described = Workload.from_fields(json.loads(sys.argv[2]))
    export(described, Path(sys.argv[1]), Path(os.environ[ONNX_FOLDER_VARIABLE]))
    print("{}", flush=True)
