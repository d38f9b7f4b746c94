"""What must not disturb a kernel, through the real protocol. `pytest -s` prints the figures."""

import contextlib
import os
import time
from pathlib import Path

import psutil
import pytest
from conftest import PATIENCE

CASES = Path(__file__).resolve().parent.parent / "internal/cases/testdata"
PROGRAM = """func.func @kept(%x: i16 {secret.secret}) -> i16 {
  %0 = arith.muli %x, %x : i16
  %1 = arith.muli %x, %x : i16
  %2 = arith.addi %0, %1 : i16
  return %2 : i16
}"""


def run(client, code, hook=lambda text: None):
    """The reply, and the text of all outputs, each of which also goes to the hook."""
    texts = []

    def hear(message):
        content = message["content"]
        text = (
            content.get("text") or content.get("data", {}).get("text/plain") or "\n".join(content.get("traceback", []))
        )
        if text:
            texts.append(text)
            hook(text)

    return client.execute_interactive(code, timeout=PATIENCE, output_hook=hear)["content"], "\n".join(texts)


def ok(client, code):
    reply, text = run(client, code)
    assert reply["status"] == "ok", text
    return text


def interrupted(kernel, code, cue, ready=lambda: True):
    """Runs a cell, and interrupts it once an output or its progress line has the cue."""
    manager, client = kernel
    sent = []

    def interrupt(text):
        if cue in text and not sent and ready():
            sent.append(time.monotonic())
            manager.interrupt_kernel()

    reply, text = run(client, code, interrupt)
    assert reply.get("ename") == "KeyboardInterrupt", text
    print(f"\ninterrupted at {cue!r} in {time.monotonic() - sent[0]:.3f} s")


@pytest.mark.parametrize("stuck", ["for {}", "time.Sleep(time.Hour)"])
def test_an_interrupt_keeps_go_variables(kernel, stuck):
    ok(kernel[1], "%%go\nanswer := 42")
    interrupted(kernel, f'%%go\nfmt.Println("stuck")\n{stuck}', "stuck")
    assert ok(kernel[1], "%%go\nanswer") == "42"


@pytest.mark.parametrize(
    ("fault", "said"),
    [
        ("func deeper(n int) int { return deeper(n+1) + 1 }\ndeeper(0)", "gone"),
        ('go func() { panic("boom") }()\ntime.Sleep(time.Hour)', "gone"),
        ("huge := make([]byte, 1<<47)\nlen(huge)", "gone"),
        ("os.Exit(3)", "os.Exit"),
    ],
)
def test_a_go_crash_ends_at_most_the_worker(kernel, fault, said):
    _, client = kernel
    ok(client, PROGRAM)
    ok(client, "--cse")
    reply, text = run(client, "%%go\n" + fault)
    assert reply["status"] == "error" and said in text
    assert "cse" in ok(client, "%history")
    assert ok(client, "%%go\n6 * 7") == "42"


def test_a_flood_of_prints_arrives_whole_in_few_messages(kernel):
    messages, start = [], time.monotonic()
    run(kernel[1], "%%go\nfor i := range 20000 { fmt.Println(i) }", messages.append)
    assert "".join(messages).split() == [str(i) for i in range(20000)]
    assert len(messages) < 10 + 100 * (time.monotonic() - start)  # Jupyter drops them above 1000 a second


def loop(trips, body="%n = arith.addi %a, %x : tensor<4xi16>"):
    return f"""func.func @long(%x: tensor<4xi16> {{secret.secret}}) -> tensor<4xi16> {{
      %one = arith.constant 1 : index
      %r = affine.for %i = 0 to {trips} iter_args(%a = %x) -> (tensor<4xi16>) {{
        {body}
        affine.yield %n : tensor<4xi16>
      }}
      return %r : tensor<4xi16>
    }}"""


def long_file():
    with open("long.mlir", "w") as out:
        out.write("func.func @long(%v0: i16) {\n")
        out.writelines(f"%v{i + 1} = arith.addi %v{i}, %v{i} : i16\n" for i in range(3_000_000))
        out.write("return\n}")
    return PROGRAM


TURN = "%n = tensor_ext.rotate %a, %one : tensor<4xi16>, index"
# A program, what prepares it, the long cell, and its cue; "s)" ends any progress line. A cell whose work
# would end by itself repeats it, so that no machine is fast enough to finish before the interrupt.
PHASES = {
    "parse": (long_file, "", "%load long.mlir\n" * 1000, "reading"),
    "pass": (lambda: loop(1_500_000), "", "--full-loop-unroll --cse --canonicalize\n%goto 0\n" * 1000, "running --"),
    "clear run": (lambda: loop(10**15), "", "%eval", "running on plain"),
    "keys": (
        lambda: (CASES / "loops/newton_20.mlir").read_text(),
        "%args [[1, 1, 1, 1, 1, 1, 1, 1]]",
        "--mlir-to-ckks=level-budget=6\n%eval --on lattigo\n%goto 0\n" * 1000,
        "making",
    ),
    "encrypted run": (
        lambda: loop(50, TURN),
        "--mlir-to-bgv=keep-loops",
        "%eval --on lattigo --repeat 1000000",
        "s)",
    ),
    "cargo": (lambda: PROGRAM, "--mlir-to-cggi --scheme-to-tfhe-rs", "%eval --on tfhe-rs", "s)"),
    "heir-opt": (lambda: PROGRAM, "", "%heir --mlir-to-bgv", "running heir-opt"),
}


OUTSIDE_PROGRAMS = ["cargo", "heir-opt"]


@pytest.fixture
def endless_child(tmp_path, monkeypatch):
    """Outside programs that never end, and have a child, as rustc is. Gives the file with the child's ID."""
    folder, child = tmp_path / "bin", tmp_path / "child"
    folder.mkdir()
    for name in OUTSIDE_PROGRAMS:
        (folder / name).write_text(f"#!/bin/sh\nsleep 600 &\necho $! > {child}.new\nmv {child}.new {child}\nwait\n")
        (folder / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return child


def wait_until_ended(pid):
    """A killed process that is not the kernel's own child may outlive the reply by a moment."""
    deadline = time.monotonic() + PATIENCE
    with contextlib.suppress(psutil.NoSuchProcess):
        while psutil.Process(pid).status() != psutil.STATUS_ZOMBIE:
            assert time.monotonic() < deadline, f"process {pid} was left running"
            time.sleep(0.01)


@pytest.mark.parametrize("phase", PHASES)
def test_an_interrupt_in_each_long_phase(endless_child, kernel, phase):
    manager, client = kernel
    program, prepare, long, cue = PHASES[phase]
    outside = phase in OUTSIDE_PROGRAMS
    ok(client, program())
    ok(client, "%set check off\n" + prepare)
    before = ok(client, "%show")
    interrupted(kernel, long, cue, ready=lambda: not outside or endless_child.exists())
    assert ok(client, "%show") == before
    assert psutil.Process(manager.provisioner.pid).children(recursive=True) == []
    if outside:
        wait_until_ended(int(endless_child.read_text()))


def test_ten_thousand_cells_leave_memory_flat(kernel):
    manager, client = kernel
    cells = [PROGRAM, "%args [3]", "--cse --canonicalize", "%eval\n%history"]
    megabytes = []
    for count in range(10_000):
        request = client.session.msg(
            "execute_request", {"code": cells[count % 4], "silent": False}, metadata={"cellId": str(count)}
        )
        client.shell_channel.send(request)
        assert client.get_shell_msg(timeout=PATIENCE)["content"]["status"] == "ok"
        while client.get_iopub_msg(timeout=PATIENCE)["content"].get("execution_state") != "idle":
            pass
        if count % 2500 == 2499:
            megabytes.append(psutil.Process(manager.provisioner.pid).memory_info().rss / 1e6)
    print("\nMB after each 2,500 cells:", megabytes)
    assert megabytes[-1] < 1.25 * megabytes[0]
