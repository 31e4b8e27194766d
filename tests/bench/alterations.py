"""The flags that change the workloads, which every mode of ./run bench hands on to dpar-bench."""

import argparse

FLAGS = {
    "batch": "rows in place of each workload's own",
    "side": "of the colour images, in place of 224",
    "length": "of a language model's rows, in place of 1024",
    "widths": "separated by commas, in place of each workload's own",
    "precision": "fp32, tf32 or bf16, in place of each workload's own",
}


def add_alterations(parser: argparse.ArgumentParser) -> None:
    for flag, text in FLAGS.items():
        parser.add_argument(f"--{flag}", help=text)


def forwarded_flags(arguments: argparse.Namespace) -> list[str]:
    """Those that were given, and --devices."""
    flags = []
    for flag in ("devices", *FLAGS):
        if getattr(arguments, flag) is not None:
            flags += [f"--{flag}", getattr(arguments, flag)]
    return flags
