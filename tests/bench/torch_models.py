"""The workloads' networks in PyTorch. Their weights come in the order of dpar's, in models.c."""

import importlib
from collections.abc import Callable
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn.functional import dropout, gelu
from torch_seq2seq import Seq2Seq
from torch_transformers import Bert, LanguageModel, Vit
from workload import RESIDUAL_BLOCKS, Workload

# Each block's channels and stride.
MOBILENET = (
    *((64, 1), (128, 2), (128, 1), (256, 2), (256, 1), (512, 2)),
    *5 * [(512, 1)],
    *((1024, 2), (1024, 1)),
)


def unit(into: int, out: int, kernel: int, stride: int = 1, groups: int = 1) -> nn.Module:
    convolution = nn.Conv2d(into, out, kernel, stride, kernel // 2, groups=groups, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(out), nn.ReLU(inplace=True))


def mlp(workload: Workload) -> nn.Module:
    layers: list[nn.Module] = []
    for into, out in pairwise(workload.widths):
        layers += [nn.Linear(into, out), nn.ReLU(inplace=True)]
    return nn.Sequential(*layers[:-1])


class FlattenChannelsLast(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return x.permute(0, 2, 3, 1).flatten(1)  # a view; read_start orders the next weight to suit


def cnn(workload: Workload) -> nn.Module:
    layers: list[nn.Module] = []
    for into, out in pairwise((1, *workload.channels)):
        layers += [unit(into, out, 3), nn.MaxPool2d(2)]
    return nn.Sequential(*layers, FlattenChannelsLast(), mlp(workload))


class ResidualBlock(nn.Module):
    def __init__(self, width: int, hidden: int, probability: float) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.up = nn.Linear(width, hidden)
        self.down = nn.Linear(hidden, width)
        self.probability = probability

    def forward(self, x: Tensor) -> Tensor:
        return x + dropout(self.down(gelu(self.up(self.norm(x)))), self.probability)


def residual_mlp(workload: Workload) -> nn.Module:
    features, width, hidden, classes = workload.widths
    blocks = [ResidualBlock(width, hidden, workload.dropout) for _ in range(RESIDUAL_BLOCKS)]
    return nn.Sequential(
        nn.Linear(features, width), *blocks, nn.LayerNorm(width), nn.Linear(width, classes)
    )


def resnet(workload: Workload) -> nn.Module:
    """torchvision's own, which only these workloads need."""
    models = importlib.import_module("torchvision.models")
    network: nn.Module = models.get_model(workload.model, num_classes=workload.widths[0])
    return network


def with_pooled_head(layers: list[nn.Module], channels: int, classes: int) -> nn.Module:
    head = [nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(channels, classes)]
    return nn.Sequential(*layers, *head)


def mobilenet(workload: Workload) -> nn.Module:
    into = 32
    layers = [unit(3, into, 3, stride=2)]
    for out, stride in MOBILENET:
        layers += [unit(into, into, 3, stride, groups=into), unit(into, out, 1)]
        into = out
    return with_pooled_head(layers, into, workload.widths[0])


def vgg(workload: Workload) -> nn.Module:
    layers: list[nn.Module] = []
    for into, out in pairwise((3, *workload.channels)):
        layers += [unit(into, out, 3), unit(out, out, 3), nn.MaxPool2d(2)]
    return with_pooled_head(layers, workload.channels[-1], workload.widths[0])


MODELS: dict[str, Callable[[Workload], nn.Module]] = {
    "mlp": mlp,
    "cnn": cnn,
    "residual-mlp": residual_mlp,
    "resnet18": resnet,
    "resnet50": resnet,
    "mobilenet": mobilenet,
    "vgg": vgg,
    "seq2seq": Seq2Seq,
    "gpt2": LanguageModel,
    "llama": LanguageModel,
    "bert": Bert,
    "vit": Vit,
}


def channels_last(tensor: Tensor) -> Tensor:
    """Not .to(memory_format=...), which leaves a single channel's layout ambiguous."""
    if tensor.dim() != 4:
        return tensor
    count, channels, height, width = tensor.shape
    return tensor.new_empty(count, height, width, channels).permute(0, 3, 1, 2).copy_(tensor)


class Network(nn.Module):
    """Autocast is entered here because DataParallel's threads do not inherit its type."""

    def __init__(self, workload: Workload, device: torch.device) -> None:
        super().__init__()
        self.device_type = device.type
        self.bf16 = workload.precision == "bf16"
        self.model = MODELS[workload.model](workload).to(device)
        for module in self.model.modules():
            if isinstance(module, nn.Conv2d):
                module.weight = nn.Parameter(channels_last(module.weight.detach()))

    def forward(self, x: Tensor) -> Tensor:
        # The cache would keep bf16 copies of the weights, which a captured graph must remake.
        with torch.autocast(self.device_type, torch.bfloat16, self.bf16, cache_enabled=False):
            logits: Tensor = self.model(x)
        return logits
