"""Times one rank of many on a modelled link: dpar, beside PyTorch's DDP and FSDP2.

docs/scaling.md describes the model. The exit status is 1 if a contender failed, skipped an update
or strayed from the loss. A missed bar or a peer that is not installed is reported, and is no error.
"""

import argparse
import contextlib
import signal
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from contest import Contender
from workload import Workload

from scaling import report
from scaling.command_line import (
    bench_command,
    choose_workloads,
    make_parser,
    names_among,
    positive,
)
from scaling.entries import Entries
from scaling.links import LINKS
from scaling.race import Programme, Race
from scaling.results import COMPILED, CONTENDERS, OWN, WHOLE_BATCH, Results

STATISTICS = {"whole": WHOLE_BATCH, "own": OWN}
MOST_RANKS = 128  # as in echo.h


def rank_counts(text: str) -> list[int]:
    counts = list(dict.fromkeys(map(int, text.split(","))))
    if not all(2 <= count <= MOST_RANKS for count in counts):
        raise argparse.ArgumentTypeError(f"each of '{text}' must be 2 to {MOST_RANKS}")
    return counts


def save(results: Results, path: Path | None) -> None:
    """The file is whole at any moment, however the run ends."""
    if path is not None:
        draft = path.with_name(f"{path.name}.new")
        draft.write_text(report.as_json(results) + "\n", encoding="utf-8")
        draft.replace(path)


def parse_arguments() -> tuple[argparse.Namespace, list[Workload]]:
    parser = make_parser("--link", __doc__)
    add = parser.add_argument
    add("--ranks", type=rank_counts, default="8,2,64", help="(%(default)s)")
    for flag, known in [
        ("--links", [link.name for link in LINKS]),
        ("--contenders", list(CONTENDERS)),
        ("--statistics", list(STATISTICS)),
    ]:
        add(flag, type=names_among(known), default=known, help=f"some of {','.join(known)}")
    add("--rounds", type=int, default=3, help="timed rounds (%(default)s)")
    add("--seconds", type=positive, default=0.05, help="the shortest round (%(default)s)")
    add("--serial", action="store_true", help="compile one by one, on a host with few cores")
    add("--json", action="store_true", help="print one JSON object")
    add("--output", type=Path, help="a file for that object, rewritten as each result comes")
    arguments = parser.parse_args()
    if arguments.rounds < 1:
        parser.error("--rounds must be positive")
    try:
        save(Results(), arguments.output)
    except OSError as error:
        parser.error(f"cannot write {arguments.output}: {error.strerror}")
    return arguments, choose_workloads(parser, arguments)


def compile_peers(peers: list[Contender], serial: bool) -> None:
    """Side by side, and before anything is timed, since timing needs the cores too."""
    pool = ThreadPoolExecutor(1 if serial else max(1, len(peers)))
    try:
        list(pool.map(lambda peer: peer.ask("build" if peer.name in COMPILED else "greet"), peers))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)  # After Ctrl-C, Entries.close ends them.


def run_races(arguments: argparse.Namespace, workloads: list[Workload], results: Results) -> None:
    began = time.monotonic()

    def announce(text: str) -> None:
        print(f"[{time.monotonic() - began:5.1f} s] {text}", file=sys.stderr, flush=True)
        save(results, arguments.output)

    links = [link for link in LINKS if link.name in arguments.links]
    statistics = [STATISTICS[name] for name in arguments.statistics]
    programme = Programme(
        arguments.ranks,
        links,
        arguments.contenders,
        statistics,
        arguments.rounds,
        arguments.seconds,
    )
    bench = bench_command(arguments)
    with (
        tempfile.TemporaryDirectory(prefix="dpar-bench-", ignore_cleanup_errors=True) as starts,
        contextlib.closing(
            Entries(arguments.build, bench, links, Path(starts), arguments.timeout)
        ) as entries,
    ):
        races = [Race(each, programme, entries, results, announce) for each in workloads]
        peers = [peer for race in races for peer in (*race.ddp, *race.fsdp.values())]
        if any(peer.worker for peer in peers):
            subprocess.run([*bench, "--cases", arguments.cases, "--export", starts], check=True)
            announce("compiling")
            compile_peers(peers, arguments.serial)
        announce("timing, one at a time")
        for race in races:
            race.run()
        announce("done")


def main() -> int:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the workers are ended
    try:
        arguments, workloads = parse_arguments()
    except subprocess.CalledProcessError as error:  # dpar-bench has said why.
        return error.returncode
    first = workloads[0]
    results = Results(
        judged=first.on_gpu and not any(each.altered for each in workloads),
        machine=f"modelled on {first.device_name}" if first.on_gpu else "on a CPU, with NO LINK",
    )
    try:
        run_races(arguments, workloads, results)
        status = int(results.failed)
    except subprocess.CalledProcessError as error:
        status = error.returncode
    except KeyboardInterrupt:  # What has been measured is still printed.
        status = 130
    print(report.as_json(results) if arguments.json else report.as_text(results))
    return status


if __name__ == "__main__":
    sys.exit(main())
