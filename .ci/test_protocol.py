"""Tests the installed kernel with Jupyter's own client and conformance tests."""

import tempfile
import unittest
from typing import Any

import jupyter_kernel_test
from jupyter_client.blocking.client import BlockingKernelClient
from jupyter_client.manager import KernelManager

PATIENCE = 120  # seconds; it only turns a hang into a failure


class Conformance(jupyter_kernel_test.KernelTests):
    kernel_name = "sheen"
    language_name = "go"
    file_extension = ".go"
    code_hello_world = 'fmt.Println("hello, world")'
    code_stderr = 'fmt.Fprintln(os.Stderr, "oops")'
    code_generate_error = 'panic("boom")'

    def setUp(self) -> None:
        self.completion_samples = [{"text": "fmt.Sprintl"}]
        self.code_execute_result = [{"code": "6 * 7", "result": "42"}]
        self.code_display_data = [
            {"code": 'display.Show(display.HTML("<b>gloss</b>"))', "mime": "text/html"},
            {
                "code": "display.Show(image.NewGray(image.Rect(0, 0, 2, 2)))",
                "mime": "image/png",
            },
        ]


class Welcome(jupyter_kernel_test.IopubWelcomeTests):
    kernel_name = "sheen"
    support_iopub_welcome = True


class Lifecycle(unittest.TestCase):
    def start(self, **options: str) -> tuple[KernelManager, BlockingKernelClient]:
        manager = KernelManager(kernel_name="sheen", **options)
        manager.start_kernel()
        self.addCleanup(manager.shutdown_kernel)
        client = manager.client()
        client.start_channels()
        self.addCleanup(client.stop_channels)
        client.wait_for_ready(PATIENCE)
        return manager, client

    def reply(self, client: BlockingKernelClient, request: str) -> Any:
        while True:
            message = client.get_shell_msg(timeout=PATIENCE)
            if message["parent_header"]["msg_id"] == request:
                return message["content"]

    def status(self, client: BlockingKernelClient, code: str) -> Any:
        return self.reply(client, client.execute(code))["status"]

    def test_restart_forgets_variables(self) -> None:
        folder = self.enterContext(tempfile.TemporaryDirectory())
        for options in ({}, {"transport": "ipc", "ip": f"{folder}/kernel"}):
            manager, client = self.start(**options)
            for killed in (False, True):
                with self.subTest(options=options, killed=killed):
                    self.assertEqual(self.status(client, "x := 1"), "ok")
                    manager.restart_kernel(now=killed)
                    client.wait_for_ready(PATIENCE)
                    self.assertEqual(self.status(client, "x + 1"), "error")

    def test_interrupt_skips_queued_cells_and_keeps_variables(self) -> None:
        manager, client = self.start()
        client.execute("kept := 42")
        endless = client.execute('fmt.Println("running")\nfor {\n}')
        queued = client.execute("kept = 0")
        while client.get_iopub_msg(timeout=PATIENCE)["msg_type"] != "stream":
            pass
        manager.interrupt_kernel()
        self.assertEqual(self.reply(client, endless)["status"], "error")
        self.assertEqual(self.reply(client, queued)["status"], "aborted")
        reply = self.reply(
            client, client.execute("", user_expressions={"kept": "kept"})
        )
        self.assertEqual(reply["user_expressions"]["kept"]["data"]["text/plain"], "42")


if __name__ == "__main__":
    unittest.main()
