"""A process that takes steps on command: `dpar-bench --serve`, or a file of peers.

A command is a line "VERB NAME STEPS", and its reply is a line of JSON. Between commands the process
is idle, so whoever is being timed has the machine to itself.

    prepare   sets NAME up at the start          {"version": ..., "first_step_seconds": ...}, or {}
    loss      steps, and gives the last's loss   {"loss": "2.3"}
    time      steps, and waits for the device    {"step_us": ...}
    costs     memory and host time, if known     {"peak_memory_bytes": ..., ...}
    link      moves to the modelled link that is given in place of STEPS, and replies with the
              tally since the last move; scaling/link/control.h describes both

Only peers take these, whose reply is {}:

    greet     replies once the process has made its imports
    build     the part of `prepare` that takes no step: making the model, and compiling it
    rest      gives back cached memory

After a failure the reply is {"failed": true}, and the cause is on standard error.
"""

import contextlib
import json
import os
import queue
import signal
import subprocess
import tempfile
import threading
from collections.abc import Mapping, Sequence
from typing import Any


class WorkerError(Exception):
    pass


class Worker:
    def __init__(
        self, command: Sequence[str], environment: Mapping[str, str], timeout: float
    ) -> None:
        self.timeout = timeout
        self.log = tempfile.TemporaryFile()  # noqa: SIM115  (close() closes it)
        self.replies: queue.Queue[str | None] = queue.Queue()
        self.process = subprocess.Popen(
            command,
            env={**environment, **os.environ},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self.log,
            text=True,
            start_new_session=True,
        )
        threading.Thread(target=self._read_replies, daemon=True).start()

    def _read_replies(self) -> None:
        assert self.process.stdout
        for line in self.process.stdout:
            if line.startswith("{"):  # Libraries print here too.
                self.replies.put(line)
        self.replies.put(None)

    def _error(self, summary: str) -> WorkerError:
        size = os.fstat(self.log.fileno()).st_size
        tail = os.pread(self.log.fileno(), 2000, max(0, size - 2000))
        return WorkerError(f"{summary}\n{tail.decode(errors='replace')}".strip())

    def ask(self, verb: str, name: str, steps: int | str = 1) -> dict[str, Any]:
        assert self.process.stdin
        if self.process.returncode is not None:
            raise WorkerError("its process had ended")
        with contextlib.suppress(BrokenPipeError):  # The missing reply reports it.
            os.write(self.process.stdin.fileno(), f"{verb} {name} {steps}\n".encode())
        try:
            line = self.replies.get(timeout=self.timeout)
        except queue.Empty:
            self.kill()
            raise self._error(f"'{verb}' took more than {self.timeout:g} s") from None
        if line is None:
            self.kill()
            raise self._error(f"its process ended in '{verb}', status {self.process.returncode}")
        reply: dict[str, Any] = json.loads(line)
        if reply.get("failed"):
            raise self._error(f"'{verb}' failed")
        return reply

    def kill(self) -> None:
        """Ends the process's whole group, with any compilers that it started."""
        if self.process.returncode is None:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()

    def close(self) -> None:
        self.kill()
        self.log.close()
