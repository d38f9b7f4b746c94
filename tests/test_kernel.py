"""The kernel as Jupyter's own client sees it."""

import os
import signal
import subprocess
import sys

import jupyter_kernel_test
import pytest
from conftest import PATIENCE

PROGRAM = """func.func @square(%x: i16 {secret.secret}) -> i16 {
  %0 = arith.muli %x, %x : i16
  return %0 : i16
}"""

# The suite waits 15 s for a reply, and takes that figure both from its module and from default arguments.
jupyter_kernel_test.TIMEOUT = PATIENCE
jupyter_kernel_test.KernelTests.execute_helper.__defaults__ = (PATIENCE, False, True, True)


class TestConformance(jupyter_kernel_test.KernelTests):
    kernel_name = "fhelab"
    language_name = "mlir"
    file_extension = ".mlir"
    code_hello_world = '%%go\nimport "fmt"\nfmt.Println("hello, world")'
    code_stderr = '%%go\nimport "log"\nlog.Println("oops")'
    code_generate_error = "%nosuchcommand"
    code_display_data = [{"code": PROGRAM, "mime": "text/html"}]
    code_inspect_sample = "%eval"
    completion_samples = [{"text": "%hist", "matches": {"%history"}}]
    complete_code_samples = ["%help", PROGRAM]
    incomplete_code_samples = ["func.func @f() {"]


# The suite skips what it has no sample for. These need execute_result, pagers or clear_output cells,
# which fhelab does not have; history is tested below.
for name in ("test_execute_result", "test_history", "test_pager", "test_clear_output"):
    setattr(TestConformance, name, None)


class TestWelcome(jupyter_kernel_test.IopubWelcomeTests):
    kernel_name = "fhelab"
    support_iopub_welcome = True


def run(client, code, hook=lambda message: None):
    return client.execute_interactive(code, timeout=PATIENCE, output_hook=hook)["content"]


@pytest.mark.parametrize("kernel", ["tcp", "ipc"], indirect=True)
def test_restart_forgets(kernel):
    manager, client = kernel
    assert run(client, PROGRAM)["status"] == "ok"
    assert run(client, "%show")["status"] == "ok"
    history = client.history(hist_access_type="tail", n=1, reply=True, timeout=PATIENCE)
    assert history["content"]["history"] == [[1, 2, "%show"]]
    manager.restart_kernel()
    client.wait_for_ready(PATIENCE)
    reply = run(client, "%show")
    assert (reply["status"], reply["execution_count"]) == ("error", 1)


@pytest.mark.parametrize("by", ["message", "signal"])
def test_interrupt_keeps_the_state(kernel, by):
    manager, client = kernel
    run(client, PROGRAM)

    def interrupt(message):
        if message["msg_type"] == "stream":
            manager.interrupt_kernel() if by == "message" else manager.signal_kernel(signal.SIGINT)

    reply = run(client, '%%go\nimport "fmt"\nfmt.Println("spinning")\nfor {}', interrupt)
    assert reply["ename"] == "KeyboardInterrupt"
    assert run(client, "%show")["status"] == "ok"


def test_leaves_with_its_launcher():
    launcher = """if True:
        import os
        from jupyter_client.manager import start_new_kernel
        manager, client = start_new_kernel(kernel_name="fhelab")
        print(manager.provisioner.pid, flush=True)
        os._exit(0)"""
    with subprocess.Popen([sys.executable, "-c", launcher], stdout=subprocess.PIPE) as process:
        pid = int(process.stdout.readline())
        try:
            process.communicate(timeout=PATIENCE)  # the kernel holds the pipe open for as long as it lives
        except subprocess.TimeoutExpired:
            os.kill(pid, signal.SIGKILL)
            raise
