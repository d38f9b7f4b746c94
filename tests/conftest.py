import os
import shutil
import subprocess
from pathlib import Path

import pytest
from jupyter_client import KernelManager

ROOT = Path(__file__).resolve().parent.parent
PATIENCE = 600  # seconds; only a hang takes this long


def pytest_addoption(parser):
    parser.addoption("--screenshots", metavar="DIR", type=Path, help="save the browser's views, light and dark")


@pytest.fixture(scope="session", autouse=True)
def fhelab(tmp_path_factory):
    """The binary ($FHELAB, or a new build), registered in a Jupyter folder of the tests' own."""
    folder = tmp_path_factory.mktemp("fhelab")
    binary = os.environ.get("FHELAB") or str(folder / "fhelab")
    if not os.environ.get("FHELAB"):
        subprocess.run(["go", "build", "-o", binary, "./cmd/fhelab"], cwd=ROOT, check=True)
    with pytest.MonkeyPatch.context() as patch:
        for name in ("DATA", "CONFIG", "RUNTIME"):
            patch.setenv(f"JUPYTER_{name}_DIR", str(folder / name.lower()))
        patch.setenv("JUPYTER_PREFER_ENV_PATH", "0")
        patch.setenv("FHELAB_GO_GRACE", "1h")  # an interrupt keeps Go's variables, however slow the machine
        subprocess.run([binary, "install"], check=True)
        yield binary


@pytest.fixture
def examples(tmp_path):
    """A copy of the example notebooks, which may write files beside themselves."""
    return shutil.copytree(ROOT / "notebooks", tmp_path / "notebooks")


@pytest.fixture
def kernel(request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # keeps the socket files' paths short
    transport = getattr(request, "param", "tcp")
    manager = KernelManager(kernel_name="fhelab", transport=transport, ip="k" if transport == "ipc" else "127.0.0.1")
    manager.start_kernel()
    client = manager.client()
    client.start_channels()
    client.wait_for_ready(PATIENCE)
    yield manager, client
    client.stop_channels()
    manager.shutdown_kernel()
