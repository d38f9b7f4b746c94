"""Times the launch and a trivial cell of fhelab's kernel, beside ipykernel's, in one run.

Usage: python scripts/kernel_latency.py PATH/TO/fhelab
"""

import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import zmq
from jupyter_client.connect import write_connection_file
from jupyter_client.session import Session

LAUNCHES = 10
CELLS = 1000


@dataclass
class Kernel:
    name: str
    command: list[str]
    trivial_cell: str
    launch_ms: list[float] = field(default_factory=list)
    cell_ms: list[float] = field(default_factory=list)


class Client:
    """Uses bare sockets: jupyter_client's own waits and event loop would hide a fast kernel."""

    def __init__(self, context: zmq.Context[zmq.Socket[bytes]], shell_port: int, iopub_port: int, key: bytes) -> None:
        self.session = Session(key=key)
        self.shell, self.iopub = context.socket(zmq.DEALER), context.socket(zmq.SUB)
        self.iopub.subscribe(b"")
        for socket, port in ((self.shell, shell_port), (self.iopub, iopub_port)):
            socket.setsockopt(zmq.RECONNECT_IVL, 2)
            socket.setsockopt(zmq.RCVTIMEO, 60_000)
            socket.connect(f"tcp://127.0.0.1:{port}")

    def ask(self, kind: str, content: dict[str, object]) -> bytes:
        """Waits for the reply, and gives the request's ID."""
        request = self.session.msg(kind, content)
        self.session.send(self.shell, request)
        _, reply = self.session.recv(self.shell, mode=0)
        if not reply or reply["content"]["status"] != "ok":
            raise RuntimeError(f"{kind} failed: {reply}")
        return str(request["header"]["msg_id"]).encode()

    def execute(self, code: str) -> None:
        request = self.ask("execute_request", {"code": code, "silent": False})
        while True:
            *_, parent, _, content = self.iopub.recv_multipart()
            if request in parent and b'"idle"' in content:
                return


@contextmanager
def launch(kernel: Kernel) -> Iterator[Client]:
    with tempfile.TemporaryDirectory() as folder:
        key = Session().key
        path, ports = write_connection_file(str(Path(folder) / "kernel.json"), ip="127.0.0.1", key=key)
        context: zmq.Context[zmq.Socket[bytes]] = zmq.Context()
        client = Client(context, ports["shell_port"], ports["iopub_port"], key)
        start = time.perf_counter()
        with subprocess.Popen([*kernel.command, path], stdout=subprocess.DEVNULL) as process:
            try:
                client.ask("kernel_info_request", {})
                kernel.launch_ms.append(1000 * (time.perf_counter() - start))
                while not client.iopub.poll(100):
                    client.ask("kernel_info_request", {})
                yield client
            finally:
                process.kill()
                context.destroy(linger=0)


def main(binary: str) -> None:
    kernels = [
        Kernel("fhelab", [binary, "kernel"], "%set x 1"),
        Kernel("ipykernel", [sys.executable, "-m", "ipykernel_launcher", "-f"], "x = 1"),
    ]
    for _ in range(LAUNCHES - 1):
        for kernel in kernels:
            with launch(kernel):
                pass
    with ExitStack() as stack:
        clients = [stack.enter_context(launch(kernel)) for kernel in kernels]
        for _ in range(CELLS):
            for kernel, client in zip(kernels, clients, strict=True):
                start = time.perf_counter()
                client.execute(kernel.trivial_cell)
                kernel.cell_ms.append(1000 * (time.perf_counter() - start))

    print("| kernel | launch to first reply, median ms | trivial cell, median ms | 99th percentile ms |")
    print("|---|---|---|---|")
    for k in kernels:
        launch_ms, cell_ms = statistics.median(k.launch_ms), statistics.median(k.cell_ms)
        print(f"| {k.name} | {launch_ms:.0f} | {cell_ms:.2f} | {statistics.quantiles(k.cell_ms, n=100)[98]:.2f} |")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
