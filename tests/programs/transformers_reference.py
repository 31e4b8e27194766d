"""What Hugging Face's transformers computes, for dpar-lm's results to be compared with."""

import importlib
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import save_file
from torch import Tensor
from torch.nn.functional import cross_entropy

transformers: Any = importlib.import_module("transformers")


def write_case(model: Any, tokens: Tensor, path: Path, lengths: Tensor | None = None) -> None:
    """For dpar-transformer-outputs: the logits, or an encoder's last states."""
    case = {"inputs": tokens.clone()}
    mask = None
    if lengths is not None:
        case["lengths"] = lengths
        mask = (torch.arange(tokens.shape[1]) < lengths[:, None]).long()
    with torch.no_grad():
        case["outputs"] = model.eval()(tokens, attention_mask=mask)[0].contiguous()
    save_file(case, path)


def train(
    model: Any, tokens: Tensor, batch: int, length: int, steps: int, rate: float
) -> list[float]:
    """The losses of `dpar-lm --no-shuffle`, for a model without dropout."""
    optimizer = torch.optim.AdamW(model.train().parameters(), lr=rate, weight_decay=0)
    losses = []
    for step in range(steps):
        run = tokens[step * batch * length :][: batch * length + 1]
        logits = model(run[:-1].view(batch, length)).logits
        loss = cross_entropy(logits.flatten(0, 1), run[1:])
        optimizer.zero_grad()
        torch.autograd.backward(loss)
        optimizer.step()
        losses.append(loss.item())
    return losses
