"""Checks that dpar-resnet's logits are timm's, to 1e-4, for a pretrained ResNet in fp32.

It needs timm, and downloads the weights into Hugging Face's cache, so it is no part of ./run test.
"""

import argparse
import importlib
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import torch
from torch.nn.functional import interpolate

TOLERANCE = 1e-4


def pictures(count: int, side: int) -> torch.Tensor:
    """Seeded colour images of bytes, with detail at every scale as a photograph has."""
    generator = torch.Generator().manual_seed(0)
    layers = [torch.randn(count, 3, size, size, generator=generator) for size in (3, 7, 28, side)]
    summed = torch.stack([interpolate(layer, side, mode="bilinear") for layer in layers]).sum(0)
    return (128 + 40 * summed).clamp(0, 255).to(torch.uint8)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="the path of dpar-resnet")
    parser.add_argument("--depth", choices=("18", "50"), default="18")
    parser.add_argument("--devices", default="cpu")
    arguments = parser.parse_args()
    name = f"resnet{arguments.depth}.a1_in1k"
    hub = importlib.import_module("huggingface_hub")
    weights = hub.hf_hub_download(f"timm/{name}", "model.safetensors")
    model = importlib.import_module("timm").create_model(name, pretrained=True).eval()

    images = pictures(8, 224)
    mean, std = (torch.tensor(model.pretrained_cfg[key]).view(3, 1, 1) for key in ("mean", "std"))
    with torch.no_grad():
        expected = model((images / 255 - mean) / std).numpy()
    with tempfile.TemporaryDirectory() as folder:
        data, logits = Path(folder, "images.npy"), Path(folder, "logits.npy")
        np.save(data, images.numpy())
        command = [arguments.program, "--depth", arguments.depth, "--devices", arguments.devices]
        command += ["--init", weights, "--data", data, "--logits", logits]
        subprocess.run(command, check=True)
        gap = float(np.abs(np.load(logits) - expected).max())
    print(f"{name}: logits of up to {np.abs(expected).max():.1f} differ by at most {gap:.1e}")
    return 0 if gap <= TOLERANCE else 1


if __name__ == "__main__":
    sys.exit(main())
