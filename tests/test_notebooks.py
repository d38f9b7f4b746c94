"""The example notebooks, under every program that runs notebooks."""

import subprocess
import sys

import nbformat
import pytest
from conftest import PATIENCE, ROOT
from nbclient import NotebookClient

TOUR = "01-tour.ipynb"
NAMES = sorted({TOUR, *(path.name for path in (ROOT / "notebooks").glob("*.ipynb"))})


def run(*command, cwd=None, status=0):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, timeout=2 * PATIENCE)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout + done.stderr


def read(path):
    notebook = nbformat.read(path, as_version=4)
    nbformat.validate(notebook)
    return notebook


@pytest.mark.parametrize("name", NAMES)
def test_stored_outputs_hold(fhelab, examples, name):
    run(fhelab, "run", "--check", examples / name, "-o", examples / "out.ipynb", "--html", examples / "out.html")
    assert [cell.id for cell in read(examples / "out.ipynb").cells] == [cell.id for cell in read(examples / name).cells]


@pytest.mark.parametrize("name", NAMES)
def test_nbclient(examples, name):
    notebook = read(examples / name)
    waits = dict.fromkeys(["timeout", "iopub_timeout", "startup_timeout"], PATIENCE)
    NotebookClient(notebook, resources={"metadata": {"path": examples}}, **waits).execute()
    nbformat.validate(notebook)
    shown = [output.data for cell in notebook.cells for output in cell.get("outputs", []) if output.get("data")]
    assert shown and all("text/plain" in data for data in shown)


def test_what_nbconvert_stores_passes_the_check(fhelab, examples):
    options = ["--execute", "--to=notebook", "--output=out", f"--ExecutePreprocessor.iopub_timeout={PATIENCE}"]
    run(sys.executable, "-m", "nbconvert", *options, TOUR, cwd=examples)
    run(fhelab, "run", "--check", examples / "out.ipynb")


def test_parameters(fhelab, examples):
    cells = [
        nbformat.v4.new_code_cell("%set X 2", metadata={"tags": ["parameters"]}),
        nbformat.v4.new_code_cell("func.func @f(%x: i32) -> i32 {\n %0 = arith.muli %x, %x : i32\n return %0 : i32\n}"),
        nbformat.v4.new_code_cell("%args [${X}]\n%eval"),
    ]
    nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata=read(examples / TOUR).metadata), examples / "p.ipynb")
    run(sys.executable, "-m", "papermill", "-l", "python", "-p", "X", "111", "p.ipynb", "out.ipynb", cwd=examples)
    assert "12321" in str(read(examples / "out.ipynb").cells[-1].outputs)
    run(fhelab, "run", "--check", "out.ipynb", cwd=examples)
    assert "12321" in run(fhelab, "run", "p.ipynb", "-p", "X=111", cwd=examples)
    assert "differ" in run(fhelab, "run", "--check", "out.ipynb", "-p", "X=112", cwd=examples, status=1)


def test_papermill_runs_the_tour(fhelab, examples):
    run(sys.executable, "-m", "papermill", TOUR, "out.ipynb", cwd=examples)
    run(fhelab, "run", "--check", examples / "out.ipynb")


def test_the_tour_needs_no_clone(fhelab, tmp_path):
    assert "built-in example" in run(fhelab, "run", "--check", f"notebooks/{TOUR}", cwd=tmp_path)
    assert not list(tmp_path.iterdir())
    run(fhelab, "run", f"elsewhere/{TOUR}", cwd=tmp_path, status=1)
