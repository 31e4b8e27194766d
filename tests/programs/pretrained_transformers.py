"""Checks real models against transformers in fp32, to 1e-4: their outputs, dpar-lm's losses over
five steps on one and three replicas, and what transformers makes of the folder that it saves.

It downloads the weights into Hugging Face's cache, so it is no part of ./run test.
"""

import argparse
import importlib
import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch
from transformers_reference import train, transformers, write_case

MODELS = (
    "distilbert/distilgpt2",
    "HuggingFaceTB/SmolLM2-135M-Instruct",
    "sentence-transformers/all-MiniLM-L6-v2",
)
TOLERANCE = 1e-4
BATCH, LENGTH, STEPS, RATE = 4, 32, 5, 1e-4
Gaps = Iterator[tuple[str, float]]


def column(key: str, *command: object) -> list[float]:
    lines = subprocess.run(list(map(str, command)), stdout=subprocess.PIPE, check=True).stdout
    return [json.loads(line)[key] for line in lines.splitlines()]


def without_dropout(name: str, folder: Path) -> None:
    """Links to the model's files, since each framework draws masks of its own."""
    wanted = ["config.json", "model.safetensors", "tokenizer*", "vocab*", "merges.txt"]
    hub = importlib.import_module("huggingface_hub")
    source = Path(hub.snapshot_download(name, allow_patterns=wanted))
    for path in source.iterdir():
        if path.name != "config.json":
            (folder / path.name).symlink_to(path)
    config = json.loads((source / "config.json").read_text())
    config |= {key: 0.0 for key in config if key.endswith("_pdrop")}
    (folder / "config.json").write_text(json.dumps(config))


def check_training(model: Any, tokens: torch.Tensor, folder: Path, lm: Path, device: str) -> Gaps:
    np.save(folder / "tokens.npy", tokens.numpy())
    expected = np.array(train(model, tokens, BATCH, LENGTH, STEPS, RATE))
    command = [lm, "--model", folder, "--tokens", folder / "tokens.npy", "--no-shuffle", "--json"]
    sizes = ["--batch", BATCH, "--length", LENGTH, "--steps", STEPS, "--lr", RATE, "--holdout", 0]
    for replicas, saving in ((1, ["--save", folder / "saved"]), (3, [])):
        devices = ",".join(replicas * [device])
        losses = column("loss", *command, *sizes, *saving, "--devices", devices)
        yield f"losses on {devices}", float(np.abs(losses / expected - 1).max())
    saved, report = transformers.AutoModelForCausalLM.from_pretrained(
        folder / "saved", output_loading_info=True
    )
    assert not any(report.values()), report
    transformers.AutoTokenizer.from_pretrained(folder / "saved")
    rows = tokens[-LENGTH:][None]
    with torch.no_grad():
        ours, theirs = (each.eval()(rows, labels=rows).loss for each in (saved, model))
    yield "the saved model's loss", abs(float(ours / theirs) - 1)


def check(folder: Path, programs: Path, device: str) -> Gaps:
    text = (Path(__file__).parents[2] / "docs" / "architecture.md").read_text()
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    tokens = torch.tensor(tokenizer(text, verbose=False).input_ids)
    is_encoder = transformers.AutoConfig.from_pretrained(folder).model_type == "bert"
    kind = transformers.AutoModel if is_encoder else transformers.AutoModelForCausalLM
    model = kind.from_pretrained(folder, dtype=torch.float32)
    lengths = torch.tensor([80, 7, 65]) if is_encoder else None
    write_case(model, tokens[: 3 * 80].view(3, 80), folder / "case", lengths)
    command = [programs / "dpar-transformer-outputs", "--model", folder, "--case", folder / "case"]
    yield "outputs", column("gap", *command, "--devices", device)[0]
    if not is_encoder:
        yield from check_training(model, tokens, folder, programs / "dpar-lm", device)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", type=Path, help="the build's folder bin")
    parser.add_argument("--models", nargs="+", default=MODELS)
    parser.add_argument("--device", default="cpu")
    arguments = parser.parse_args()
    passed = True
    for name in arguments.models:
        with tempfile.TemporaryDirectory() as folder:
            without_dropout(name, Path(folder))
            for subject, gap in check(Path(folder), arguments.programs, arguments.device):
                print(f"{name}: {subject}: {gap:.1e} apart", flush=True)
                passed &= gap <= TOLERANCE
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
