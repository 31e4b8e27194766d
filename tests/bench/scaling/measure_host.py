"""Reports what a step of 8 replicas costs the host, with one GPU.

"Call" is the time in dp_train_step when the queue has room, which ends once every replica's work is
queued. "CPU" is that of all the threads, polling included. The counts are a step's, in the process.
"""

import contextlib
import signal
import subprocess
import sys
from dataclasses import dataclass

from contest import Contender
from worker import Worker
from workload import Workload

from scaling.command_line import bench_command, choose_workloads, make_parser
from scaling.links import NVSWITCH, Build, preloading
from scaling.report import table

REPLICAS = 8
WARM_STEPS = 4
SECONDS = 0.3  # for each figure
FEWEST_STEPS = 10


@dataclass(frozen=True)
class Layout:
    name: str
    prefix: list[str]  # of the command
    flags: list[str]
    linked: bool


def layouts_of(workload: Workload, build: Build) -> list[Layout]:
    """The replicas of one process divide the workload's batch, so that one card holds them."""
    repeated = ["--devices", ",".join(REPLICAS * [workload.device])]
    ranks = ["--ranks", str(REPLICAS)]
    preloads = [build.call_counter, build.modelled_link]
    prefix = preloading(preloads, [NVSWITCH], REPLICAS) if workload.on_gpu else []
    layouts = [
        Layout(f"1 of {REPLICAS} processes", prefix, ranks, workload.on_gpu),
        Layout(f"{REPLICAS} on one device, by copies", prefix, repeated, False),
    ]
    if workload.on_gpu and build.virtual_gpus.exists():
        prefix = preloading([*preloads, build.virtual_gpus], [NVSWITCH], REPLICAS)
        prefix.append(f"VGPU_COUNT={REPLICAS}")
        layouts.append(Layout(f"{REPLICAS} virtual GPUs", prefix, ["--devices", "all"], True))
    return layouts


def measure(contender: Contender, linked: bool) -> dict[str, float]:
    contender.ask("prepare")
    contender.time(WARM_STEPS)
    link = NVSWITCH.text(REPLICAS)
    if linked:
        contender.ask("link", link)
    steps = max(FEWEST_STEPS, int(1e6 * SECONDS / contender.time(WARM_STEPS)))
    tally = contender.ask("link", link) if linked else {}
    counts = {"collectives": tally["collectives"] / WARM_STEPS} if tally else {}
    return contender.ask("costs", steps) | counts


COLUMNS = {
    "Call, us": "host_call_us",
    "CPU, us": "host_cpu_us",
    "Graph launches": "graph_launches",
    "CUDA calls": "cuda_calls",
    "Collectives": "collectives",
}


def main() -> int:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the worker is ended
    parser = make_parser("--host", __doc__)
    for flag in ("--shard-optimizer", "--bf16-weights", "--local-batch-norm"):
        parser.add_argument(
            flag, dest="flags", action="append_const", const=flag, help="as for dpar-bench"
        )
    arguments = parser.parse_args()
    failed = False
    workloads = choose_workloads(parser, arguments)
    print(f"Host time a step, beside {workloads[0].device_name}\n")
    print(table(["Workload", "Replicas", *COLUMNS], []), flush=True)
    for workload in workloads:
        for layout in layouts_of(workload, arguments.build):
            command = [*layout.prefix, *bench_command(arguments), *layout.flags]
            command += [*(arguments.flags or []), "--cases", workload.name, "--serve"]
            with contextlib.closing(Worker(command, {}, arguments.timeout)) as worker:
                contender = Contender(layout.name, False, worker, workload.name)
                costs = measure(contender, layout.linked)
            cells = [f"{costs[key]:.0f}" if key in costs else "" for key in COLUMNS.values()]
            print(f"| {' | '.join([workload.name, layout.name, *cells])} |", flush=True)
            if contender.failed:
                print(f"{workload.name}, {layout.name}: {contender.problem}", file=sys.stderr)
                failed = True
    return failed


if __name__ == "__main__":
    try:
        sys.exit(main())
    except subprocess.CalledProcessError as error:  # dpar-bench has said why.
        sys.exit(error.returncode)
    except KeyboardInterrupt:
        sys.exit(130)
