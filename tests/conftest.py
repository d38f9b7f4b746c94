import os
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent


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
        subprocess.run([binary, "install"], check=True)
        yield binary


@pytest.fixture
def examples(tmp_path):
    """A copy of the example notebooks, which may write files beside themselves."""
    return shutil.copytree(ROOT / "notebooks", tmp_path / "notebooks")
