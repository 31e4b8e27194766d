"""Trains the workload gpt2 on real text, with dpar-lm and eager PyTorch, from the same weights.

The text is the bytes of this project's manual and runtime. It fails if the mean loss of any ten
steps strays from PyTorch's by 2% of how far that falls.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import torch
from bars import LOSS_TOLERANCE
from lineup import list_cases
from peer import read_start
from torch_peers import Eager
from torch_transformers import Sizes
from workload import Workload

WINDOW = 10


def our_losses(program: Path, workload: Workload, folder: Path, steps: int) -> list[float]:
    """A parameter starts the same in any program, as only the seed and its name decide."""
    sizes = Sizes(*workload.widths)
    config = {"model_type": "gpt2", "vocab_size": sizes.vocabulary, "n_positions": workload.length}
    dropouts = dict.fromkeys(("embd_pdrop", "attn_pdrop", "resid_pdrop"), 0)
    (folder / "config.json").write_text(json.dumps(config | dropouts))
    options = {
        "model": folder,
        "text": folder / "text",
        "holdout": 0,
        "steps": steps,
        "batch": workload.batch,
        "length": workload.length,
        "lr": workload.learning_rate,
        "weight-decay": workload.weight_decay,
        "clip": workload.clip_norm,
        "precision": workload.precision,
        "devices": workload.device,
    }
    flags = [f"--{name}={value}" for name, value in options.items()]
    lines = subprocess.check_output([program, "--no-shuffle", "--json", *flags]).splitlines()
    return [json.loads(line)["loss"] for line in lines]


def their_losses(workload: Workload, folder: Path, steps: int) -> list[float]:
    peer = Eager(workload, read_start(workload, folder))
    peer.first_step()
    peer.go_back_to_start()
    text = torch.tensor(list((folder / "text").read_bytes()), device=peer.device)
    rows = text.unfold(0, workload.length + 1, workload.length)
    losses = []
    for step in range(steps):
        batch = rows[(step * workload.batch + torch.arange(workload.batch)) % len(rows)]
        peer.features.copy_(batch[:, :-1])
        peer.labels.copy_(batch[:, 1:])
        losses.append(peer.step_with_loss())
    return losses


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", type=Path, help="the build's folder bin")
    parser.add_argument("--steps", type=int, default=300, help="rounded down to tens")
    parser.add_argument("--batch", default="8")
    parser.add_argument("--length", default="1024")
    parser.add_argument("--device", default="auto")
    arguments = parser.parse_args()
    steps = max(1, arguments.steps // WINDOW) * WINDOW
    bench = [str(arguments.programs / "dpar-bench"), "--devices", arguments.device]
    bench += ["--batch", arguments.batch, "--length", arguments.length]
    (workload,) = list_cases(bench, "gpt2")
    root = Path(__file__).parents[2]
    sources = sorted([*root.glob("docs/*.md"), *root.glob("runtime/**/*.[ch]")])
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "text").write_bytes(b"".join(path.read_bytes() for path in sources))
        subprocess.run([*bench, "gpt2", "--export", folder], check=True)
        ours = torch.tensor(our_losses(arguments.programs / "dpar-lm", workload, folder, steps))
        theirs = torch.tensor(their_losses(workload, folder, steps))
    our_means, their_means = (losses.view(-1, WINDOW).mean(1) for losses in (ours, theirs))
    for index, (our_mean, their_mean) in enumerate(zip(our_means, their_means, strict=True)):
        print(f"to step {(index + 1) * WINDOW}: dpar {our_mean:.4f}, PyTorch {their_mean:.4f}")
    gap = float((our_means - their_means).abs().max() / (theirs[0] - their_means[-1]))
    print(f"they are at most {gap:.2%} of the fall apart")
    return 0 if 0 <= gap <= LOSS_TOLERANCE else 1


if __name__ == "__main__":
    sys.exit(main())
