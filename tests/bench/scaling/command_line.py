"""The flags that `./run bench --link` and `./run bench --host` share."""

import argparse
from collections.abc import Callable, Sequence
from pathlib import Path

from alterations import add_alterations, forwarded_flags
from lineup import list_cases
from workload import Workload

from scaling.links import Build

WORKLOADS = "medium,wide,resnet50,gpt2"


def names_among(known: Sequence[str]) -> Callable[[str], list[str]]:
    def parse(text: str) -> list[str]:
        by_lower_case = {name.lower(): name for name in known}
        chosen = list(dict.fromkeys(text.lower().split(",")))
        if not set(chosen) <= set(by_lower_case):
            raise argparse.ArgumentTypeError(f"'{text}' must be some of {','.join(known)}")
        return [by_lower_case[name] for name in chosen]

    return parse


def positive(text: str) -> float:
    if not 0 < float(text) < 1e6:
        raise argparse.ArgumentTypeError(f"'{text}' must be positive")
    return float(text)


def make_parser(mode: str, description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog=f"./run bench {mode}", description=description)
    add = parser.add_argument
    add("--build", required=True, type=lambda text: Build(Path(text)), help="./run gives it")
    add("--devices", help="one device; on a CPU nothing is modelled (the first of auto)")
    add("--cases", default=WORKLOADS, help="workloads separated by commas (%(default)s)")
    add_alterations(parser)
    add("--timeout", type=positive, default=300, help="seconds for one command (%(default)s)")
    return parser


def bench_command(arguments: argparse.Namespace) -> list[str]:
    return [str(arguments.build.bench), *forwarded_flags(arguments)]


def choose_workloads(
    parser: argparse.ArgumentParser, arguments: argparse.Namespace
) -> list[Workload]:
    cases = list_cases(bench_command(arguments), arguments.cases)
    for workload, names in cases.items():
        if names != [workload.name] or workload.serves or workload.dropout or workload.shortest:
            parser.error(f"{names[-1]} is not a training step on one batch, without dropout")
        if workload.on_gpu and not arguments.build.modelled_link.exists():
            parser.error("the modelled link needs a build with NCCL, and without sanitizers")
    return list(cases)
