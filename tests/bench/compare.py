"""Times dpar beside PyTorch and JAX, and checks that all follow PyTorch's loss from one start.

The exit status is 1 if a contender failed or its loss strayed. A missed bar or a peer that is not
installed is reported, and is no error. Set DPAR_TORCH_COMPILE_MODE=max-autotune-no-cudagraphs for
torch.compile's long search, and TORCHINDUCTOR_CACHE_DIR to keep what it compiles for the next run.

With --link or --host as its first argument, ./run bench measures several replicas instead.
"""

import argparse
import contextlib
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import report
from alterations import add_alterations, forwarded_flags
from bars import judge_all, strays
from contest import Contender, Contest
from lineup import Lineup, list_cases


def save_results(contests: list[Contest], path: Path | None) -> None:
    """The file is whole at any moment, however the run ends."""
    if path is not None:
        draft = path.with_name(f"{path.name}.new")
        draft.write_text(report.as_json(contests, judge_all(contests)) + "\n", encoding="utf-8")
        draft.replace(path)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./run bench", description=__doc__)
    add = parser.add_argument
    add("--program", required=True, help="the path of dpar-bench; ./run gives it")
    add("--devices", help="dpar's list; the peers run on its first device (the first of auto)")
    add("--cases", help="names separated by commas, as for dpar-bench (all)")
    add_alterations(parser)
    add("--rounds", type=int, default=5, help="timed rounds (%(default)s)")
    add("--seconds", type=float, default=0.05, help="the shortest round (%(default)s)")
    add("--timeout", type=float, default=600, help="seconds for one compilation (%(default)s)")
    add("--serial", action="store_true", help="compile one by one, on a host with few cores")
    add("--json", action="store_true", help="print one JSON object")
    add("--output", type=Path, help="a file for that object, rewritten as each result comes")
    arguments = parser.parse_args()
    if not (arguments.rounds > 0 and 0 < arguments.seconds < 3600 and arguments.timeout > 0):
        parser.error("--rounds, --seconds and --timeout must be positive")
    try:
        save_results([], arguments.output)
    except OSError as error:
        parser.error(f"cannot write {arguments.output}: {error.strerror}")
    return arguments


def run_contests(arguments: argparse.Namespace) -> list[Contest]:
    began = time.monotonic()

    def progress(text: str) -> None:
        print(f"[{time.monotonic() - began:5.1f} s] {text}", file=sys.stderr, flush=True)

    bench = [arguments.program, *forwarded_flags(arguments)]
    cases = list_cases(bench, arguments.cases)
    with (
        tempfile.TemporaryDirectory(prefix="dpar-bench-", ignore_cleanup_errors=True) as starts,
        contextlib.closing(Lineup(Path(starts), arguments.timeout)) as lineup,
    ):

        def on_ready(peer: Contender) -> None:
            progress(f"{peer.address}: {peer.problem or 'ready'}")
            save_results(lineup.contests, arguments.output)

        lineup.enter(bench, cases)
        names = ",".join(group[0] for group in cases.values())
        subprocess.run([*bench, "--cases", names, "--export", starts], check=True)
        progress("setting up and compiling")
        lineup.prepare_peers(not arguments.serial, on_ready)
        progress("timing, one at a time")
        for contest in lineup.contests:
            contest.run(arguments.rounds, arguments.seconds)
            lineup.release(contest)
            save_results(lineup.contests, arguments.output)
            if not arguments.json:
                report.print_contest(contest)
        progress("done")
        return lineup.contests


def main() -> int:
    arguments = parse_arguments()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the workers are ended
    try:
        contests = run_contests(arguments)
    except subprocess.CalledProcessError as error:  # dpar-bench has said why.
        return error.returncode
    except KeyboardInterrupt:
        return 130
    if arguments.json:
        print(report.as_json(contests, judge_all(contests)))
    else:
        report.print_summary(contests, judge_all(contests))
    return any(
        each.failed or strays(contest, each) for contest in contests for each in contest.contenders
    )


if __name__ == "__main__":
    sys.exit(main())
