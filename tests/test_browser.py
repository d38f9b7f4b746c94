"""Real JupyterLab and the HTML report, in Chromium. `--screenshots DIR` saves what the tests see."""

import json
import os
import re
import secrets
import shutil
import subprocess
import sys
import time
from pathlib import Path

import nbformat
import pytest
from conftest import PATIENCE
from playwright.sync_api import expect, sync_playwright

NOTEBOOK = "jupyterapp.shell.currentWidget"
expect.set_options(timeout=PATIENCE * 1000)


@pytest.fixture
def page():
    names = [os.environ.get("CHROMIUM", "chromium"), "chromium-browser", "google-chrome"]
    chromium = next(filter(None, map(shutil.which, names)), None)
    assert chromium, "install Chromium, or name it in $CHROMIUM"
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        page = browser.new_page(viewport={"width": 1360, "height": 1260})
        page.set_default_timeout(PATIENCE * 1000)
        yield page
        browser.close()


@pytest.fixture
def screenshots(request, page):
    def save(name, set_theme):
        if folder := request.config.getoption("--screenshots"):
            for theme in ("dark", "light"):
                set_theme(theme)
                page.screenshot(path=folder / f"{name}-{theme}.png")

    return save


@pytest.fixture
def lab_url(fhelab, tmp_path):
    """`fhelab lab` as a new user runs it: an empty home, and no clone."""
    environment = {k: v for k, v in os.environ.items() if not k.startswith(("JUPYTER", "XDG_"))} | {
        "HOME": str(tmp_path),
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "JUPYTER_RUNTIME_DIR": str(tmp_path / "runtime"),
        "JUPYTER_TOKEN": secrets.token_hex(),
    }
    settings = tmp_path / ".jupyter/lab/user-settings/@jupyterlab"
    for name, values in {
        "notebook-extension/tracker": {"windowingMode": "none"},  # keeps every cell in the page
        "completer-extension/manager": {"providerTimeout": PATIENCE * 1000},
        "apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
    }.items():
        (settings / name).parent.mkdir(parents=True)
        (settings / f"{name}.jupyterlab-settings").write_text(json.dumps(values))
    options = ["--no-browser", "--ip=127.0.0.1", "--port=0", "--expose-app-in-browser"]
    command = [fhelab, "lab", *options, "--LabApp.extension_manager=readonly"]
    log = tmp_path / "lab.log"
    with log.open("w") as out, subprocess.Popen(command, cwd=tmp_path, env=environment, stdout=out, stderr=out) as lab:
        try:
            deadline = time.monotonic() + PATIENCE
            while not (address := re.search(r"(http://127\.0\.0\.1:[1-9]\d*/\S*)\?token=", log.read_text())):
                assert lab.poll() is None and time.monotonic() < deadline, log.read_text()
                time.sleep(0.2)
            yield f"{address[1]}?token={environment['JUPYTER_TOKEN']}"
        finally:
            lab.terminate()


def test_jupyterlab(page, lab_url, screenshots):
    def command(name, **arguments):
        page.evaluate("async ([name, args]) => { await jupyterapp.commands.execute(name, args) }", [name, arguments])

    def new_cell(text):
        command("notebook:insert-cell-below")
        cell = page.locator(".jp-Cell.jp-mod-active")
        cell.locator(".cm-content").click()
        page.keyboard.insert_text(text)
        return cell

    def set_theme(theme):
        command("apputils:change-theme", theme=f"JupyterLab {theme.title()}")
        expect(page.locator("body")).to_have_attribute("data-jp-theme-name", f"JupyterLab {theme.title()}")
        expect(page.locator("#jupyterlab-splash")).to_have_count(0)

    page.goto(lab_url)
    page.wait_for_function(f"window.jupyterapp && {NOTEBOOK}?.sessionContext?.session?.kernel?.status == 'idle'")
    assert page.evaluate(f"{NOTEBOOK}.context.path") == "01-tour.ipynb"
    command("notebook:clear-all-cell-outputs")
    expect(page.locator(".jp-OutputArea-output")).to_have_count(0)
    command("notebook:run-all-cells")
    cells = [cell for cell in page.evaluate(f"{NOTEBOOK}.model.toJSON().cells") if cell["cell_type"] == "code"]
    assert all(cell["execution_count"] for cell in cells if cell["source"])
    for cell in cells:
        failed = any(output["output_type"] == "error" for output in cell["outputs"])
        assert failed == ("raises-exception" in cell["metadata"].get("tags", [])), cell
    answer = page.locator(".jp-CodeCell", has=page.locator(".cm-content", has_text="%eval")).last
    expect(answer.locator(".jp-OutputArea table").first).to_be_visible()
    answer.evaluate("cell => cell.scrollIntoView({block: 'end'})")
    screenshots("lab", set_theme)

    cell = new_cell("%opt --mlir-to-")
    page.keyboard.press("Tab")
    page.locator(".jp-Completer-item", has_text="mlir-to-bgv").first.click()
    expect(cell.locator(".cm-content")).to_contain_text("%opt --mlir-to-bgv")

    cell = new_cell('%%go\nimport "fmt"\nfmt.Println("spinning")\nfor {}')
    page.keyboard.press("Control+Enter")
    expect(cell.locator(".jp-OutputArea")).to_contain_text("spinning")
    page.locator("[data-command='notebook:interrupt-kernel']").first.click()
    expect(cell.locator(".jp-OutputArea")).to_contain_text("interrupted")

    cell = new_cell("%show")
    page.keyboard.press("Control+Enter")
    expect(cell.locator(".jp-OutputArea")).to_contain_text("func.func")


PROGRAM = """func.func @f(%x: i16 {secret.secret}, %y: i16 {secret.secret}) -> i16
    attributes {note = "</script><b id=injected>"} {
  %a = arith.muli %x, %y : i16
  %b = arith.muli %x, %y : i16
  %sum = arith.addi %a, %b : i16
  %total = arith.subi %sum, %y : i16
  return %total : i16
}"""


def test_report_explorer(fhelab, page, screenshots, tmp_path):
    cells = [nbformat.v4.new_markdown_cell("# Twice a product\n## Lowering")]
    cells += map(nbformat.v4.new_code_cell, [PROGRAM, "%opt --cse --mlir-to-bgv", "%history"])
    nbformat.write(nbformat.v4.new_notebook(cells=cells), tmp_path / "n.ipynb")
    subprocess.run([fhelab, "run", "n.ipynb", "--html", "n.html"], cwd=tmp_path, check=True)
    problems, requests = [], []
    page.on("pageerror", lambda error: problems.append(error))
    page.on("console", lambda message: problems.append(message.text))
    page.on("request", lambda request: requests.append(request.url))
    page.goto((tmp_path / "n.html").as_uri())

    explorer = page.locator(".explorer").last
    steps = explorer.locator(".steps button")
    steps.filter(has_text="cse").first.click()
    expect(explorer.locator(".head")).to_contain_text("after: 1 cse")
    expect(explorer.locator(".line.removed")).to_have_text([re.compile("arith.muli"), re.compile("arith.addi")])
    expect(explorer.locator(".line.added")).to_have_text([re.compile("arith.addi")])  # it has another operand now
    expect(explorer).to_contain_text("<b id=injected>")

    explorer.locator(".line", has_text="arith.subi").last.locator(".value").first.click()
    assert all(explorer.locator(".steps .hits").all_text_contents())
    steps.last.click()
    expect(explorer.locator(".line.marked", has_text="bgv.sub").first).to_be_visible()
    expect(explorer.locator(".line.marked", has_text="bgv.mul %")).to_have_count(0)
    page.keyboard.press("ArrowUp")
    expect(steps.nth(steps.count() - 2)).to_have_attribute("aria-current", "true")
    screenshots("report", lambda theme: page.emulate_media(color_scheme=theme))

    page.locator("nav a", has_text="How this report was made").click()
    expect(page.locator(".record")).to_be_in_viewport()
    expect(page.locator("#injected")).to_have_count(0)
    assert problems == [] and requests == [(tmp_path / "n.html").as_uri()]
