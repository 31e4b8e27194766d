"""The transformers in PyTorch, with packed projections and fused attention. See transformers.h."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import gelu, linear, scaled_dot_product_attention, silu
from workload import Workload

PATCH = 16
ROTARY_BASE = 1e5
EPSILONS = {"gpt2": 1e-5, "llama": 1e-5, "bert": 1e-12, "vit": 1e-6}
LENGTH_STEP, STRIDE = 16, 7  # as in lengths_route.c


class Sizes(NamedTuple):
    vocabulary: int
    layers: int
    width: int
    hidden: int
    heads: int
    key_heads: int
    classes: int = 0


def batches_of(workload: Workload, features: Tensor) -> list[Tensor]:
    """What the steps take in turn: the one batch, or its padded starts of each length."""
    if not workload.shortest:
        return [features]
    count = (workload.length - workload.shortest) // LENGTH_STEP + 1
    rows = torch.arange(len(features), device=features.device)[:, None]
    batches = []
    for index in range(count):
        length = workload.shortest + index * STRIDE % count * LENGTH_STEP
        kept = torch.arange(length, device=features.device) < length - rows % 8 * length // 16
        batches.append((features[:, :length] * kept).contiguous())
    return batches


def make_norm(kind: str, width: int) -> nn.Module:
    return (nn.RMSNorm if kind == "llama" else nn.LayerNorm)(width, EPSILONS[kind])


def rotated(x: Tensor, turns: Tensor) -> Tensor:
    first, second = x.chunk(2, -1)
    cos, sin = turns[0], turns[1]
    return torch.cat([first * cos - second * sin, second * cos + first * sin], -1).to(x.dtype)


class Block(nn.Module):
    def __init__(self, kind: str, sizes: Sizes) -> None:
        super().__init__()
        self.kind = kind
        self.heads = [sizes.heads, sizes.key_heads, sizes.key_heads]
        self.head_size = sizes.width // sizes.heads
        bias = kind != "llama"
        # BERT's norms come after their branches, and so do their weights.
        if kind != "bert":
            self.first_norm = make_norm(kind, sizes.width)
        self.qkv = nn.Linear(sizes.width, sum(self.heads) * self.head_size, bias)
        self.out = nn.Linear(sizes.width, sizes.width, bias)
        self.middle_norm = make_norm(kind, sizes.width)
        self.up = nn.Linear(sizes.width, sizes.hidden * (2 if kind == "llama" else 1), bias)
        self.down = nn.Linear(sizes.hidden, sizes.width, bias)
        if kind == "bert":
            self.last_norm = make_norm(kind, sizes.width)

    def attend(self, x: Tensor, mask: Tensor | None, turns: Tensor | None) -> Tensor:
        q, k, v = torch.split(self.qkv(x).unflatten(2, (-1, self.head_size)), self.heads, 2)
        if turns is not None:
            q, k = rotated(q, turns), rotated(k, turns)
        heads = scaled_dot_product_attention(
            q.transpose(1, 2),
            k.transpose(1, 2),
            v.transpose(1, 2),
            mask,
            is_causal=self.kind in ("gpt2", "llama"),
            enable_gqa=self.heads[0] != self.heads[1],
        )
        result: Tensor = self.out(heads.transpose(1, 2).flatten(2))
        return result

    def feed_forward(self, x: Tensor) -> Tensor:
        if self.kind == "llama":
            gate, value = self.up(x).chunk(2, -1)
            hidden = silu(gate) * value
        else:
            hidden = gelu(self.up(x), approximate="tanh" if self.kind == "gpt2" else "none")
        result: Tensor = self.down(hidden)
        return result

    def forward(self, x: Tensor, mask: Tensor | None = None, turns: Tensor | None = None) -> Tensor:
        if self.kind == "bert":
            x = self.middle_norm(x + self.attend(x, mask, turns))
            result: Tensor = self.last_norm(x + self.feed_forward(x))
            return result
        x = x + self.attend(self.first_norm(x), mask, turns)
        return x + self.feed_forward(self.middle_norm(x))


def make_blocks(kind: str, sizes: Sizes) -> nn.ModuleList:
    return nn.ModuleList(Block(kind, sizes) for _ in range(sizes.layers))


class LanguageModel(nn.Module):
    turns: Tensor | None

    def __init__(self, workload: Workload) -> None:
        super().__init__()
        sizes = Sizes(*workload.widths)
        self.tokens = nn.Embedding(sizes.vocabulary, sizes.width)
        turns = None
        if workload.model == "gpt2":
            self.places = nn.Embedding(workload.length, sizes.width)
        else:
            pairs = sizes.width // sizes.heads // 2
            rates = ROTARY_BASE ** -(torch.arange(pairs) / pairs)
            angles = torch.arange(workload.length)[:, None, None] * rates
            turns = torch.stack([angles.cos(), angles.sin()])
        self.register_buffer("turns", turns)
        self.blocks = make_blocks(workload.model, sizes)
        self.norm = make_norm(workload.model, sizes.width)

    def forward(self, tokens: Tensor) -> Tensor:
        x = self.tokens(tokens)
        if self.turns is None:
            x = x + self.places.weight
        for block in self.blocks:
            x = block(x, turns=self.turns)
        return linear(self.norm(x), self.tokens.weight)


class Bert(nn.Module):
    def __init__(self, workload: Workload) -> None:
        super().__init__()
        sizes = Sizes(*workload.widths)
        self.tokens = nn.Embedding(sizes.vocabulary, sizes.width)
        self.places = nn.Embedding(workload.length, sizes.width)
        self.types = nn.Embedding(2, sizes.width)
        self.norm = make_norm("bert", sizes.width)
        self.blocks = make_blocks("bert", sizes)
        self.pooler = nn.Linear(sizes.width, sizes.width)
        self.classifier = nn.Linear(sizes.width, sizes.classes)

    def forward(self, tokens: Tensor) -> Tensor:
        places = self.places(torch.arange(tokens.shape[1], device=tokens.device))
        x = self.norm(self.tokens(tokens) + (places + self.types.weight[0]))
        mask = (tokens != 0)[:, None, None]
        for block in self.blocks:
            x = block(x, mask)
        logits: Tensor = self.classifier(self.pooler(x[:, 0]).tanh())
        return logits


class Vit(nn.Module):
    def __init__(self, workload: Workload) -> None:
        super().__init__()
        sizes = Sizes(*workload.widths)
        self.first = nn.Parameter(torch.zeros(1, 1, sizes.width))
        self.places = nn.Parameter(torch.zeros(1, 1 + (workload.side // PATCH) ** 2, sizes.width))
        self.patches = nn.Conv2d(3, sizes.width, PATCH, PATCH)
        self.blocks = make_blocks("vit", sizes)
        self.norm = make_norm("vit", sizes.width)
        self.head = nn.Linear(sizes.width, sizes.vocabulary)

    def forward(self, images: Tensor) -> Tensor:
        x = self.patches(images).flatten(2).transpose(1, 2)
        x = torch.cat([self.first.expand(len(x), -1, -1), x], 1) + self.places
        for block in self.blocks:
            x = block(x)
        logits: Tensor = self.head(self.norm(x[:, 0]))
        return logits
