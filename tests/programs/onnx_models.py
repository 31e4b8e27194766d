"""Checks real exports against ONNX Runtime's outputs and PyTorch's losses, to 1e-4 relative.

Each model is exported with and without the optimizer, and trained for five steps on 1 and 3
replicas. Its weights are then written back, and ONNX Runtime must give dpar's outputs. This needs
timm, transformers, onnxscript and onnxruntime, and downloads the weights into Hugging Face's cache,
so it is no part of ./run test.
"""

import argparse
import importlib
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch

sys.path.append(str(Path(__file__).parent.parent / "fixtures"))
cases = importlib.import_module("onnx_cases")

TOLERANCE = 1e-4
TRANSFORMER = "attention,layer norm,-softmax,-pow"


def from_timm(name: str, rate: float, pretrained: bool) -> Any:
    model = importlib.import_module("timm").create_model(name, pretrained=pretrained, drop_rate=0)
    return cases.Case(model, (torch.randn(5, 3, 128, 128),), "conv", learning_rate=rate)


def from_transformers(kind: str, name: str, rate: float, **config: Any) -> Any:
    loader = getattr(importlib.import_module("transformers"), kind)
    model = loader.from_pretrained(name, **config)
    is_text = hasattr(model.config, "vocab_size")
    inputs = (
        cases.padded_tokens(model.config.vocab_size, 12)
        if is_text
        else (torch.randn(3, 3, 224, 224),)
    )
    return cases.Case(
        cases.FirstOutput(model), inputs, TRANSFORMER, variable_length=is_text, learning_rate=rate
    )


MODELS: dict[str, Callable[[], Any]] = {
    "resnet18": lambda: from_timm("resnet18.a1_in1k", 1e-4, pretrained=True),
    "mobilenetv3": lambda: from_timm("mobilenetv3_small_100", 2e-3, pretrained=False),
    "vit": lambda: from_transformers(
        "ViTForImageClassification", "google/vit-base-patch16-224", 1e-3
    ),
    "minilm": lambda: from_transformers(
        "BertModel", "sentence-transformers/all-MiniLM-L6-v2", 1e-2, add_pooling_layer=False
    ),
    "lstm": lambda: cases.Case(cases.Recurrent(1000, 127), (torch.randint(1000, (5, 35)),), "lstm"),
    "distilgpt2": lambda: from_transformers(
        "GPT2LMHeadModel", "distilbert/distilgpt2", 1e-4, use_cache=False
    ),
}


def check(name: str, suite: str, placement: str, folder: Path) -> bool:
    torch.manual_seed(0)
    case = MODELS[name]()
    cases.write_case(name, case, folder)
    environment = os.environ | {"DPAR_ONNX_CASES": str(folder)}
    if subprocess.run([suite, placement], env=environment, check=False).returncode != 0:
        return False
    expected = np.fromfile(folder / f"{name}.outputs", dtype=np.float32)
    actual = cases.run_onnx_runtime(folder / f"{name}.trained", case.inputs).ravel()
    gap = float(np.abs(actual - expected).max() / np.abs(expected).max())
    print(f"{name}: with the weights written back, ONNX Runtime differs by {gap:.1e}", flush=True)
    return gap <= TOLERANCE


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", help="the path of tests/bin/test_onnx_exports")
    parser.add_argument("--models", nargs="+", choices=MODELS, default=list(MODELS))
    parser.add_argument("--placement", choices=("cpu", "gpu", "multi_gpu"), default="cpu")
    parser.add_argument("--keep", type=Path, help="a folder in which to leave the files")
    arguments = parser.parse_args()
    failed = []
    for name in arguments.models:
        with tempfile.TemporaryDirectory() as scratch:
            folder = (arguments.keep or Path(scratch)) / name
            folder.mkdir(parents=True, exist_ok=True)
            if not check(name, arguments.suite, arguments.placement, folder):
                failed.append(name)
    print("failed: " + ", ".join(failed) if failed else "all match")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
