"""Tests the installed kernel with Jupyter's own client and conformance tests."""

import tempfile
import unittest
from typing import Any

import jupyter_kernel_test
import pexpect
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
    code_page_something = "strings.Repeat?"
    code_inspect_sample = "strings.Repeat"
    code_clear_output = "%clear"
    code_history_pattern = "6 ? 7*"
    supported_history_operations: Any = ("tail", "range", "search")

    def setUp(self) -> None:
        self.completion_samples = [
            {"text": "fmt.Sprintl", "matches": ["Sprintln"]},
            {"text": '"é🙂" + time.Now().YearD', "matches": ["YearDay"]},
        ]
        self.complete_code_samples = ["1", "for range 2 {\n}", "!echo (", "x?"]
        self.incomplete_code_samples = ["for range 2 {", "x := 1 +", "s := `a"]
        self.invalid_code_samples = ["x := )", "%nonsense"]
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

    def test_prompt_is_answered_or_interrupted(self) -> None:
        manager, client = self.start()
        asking = client.execute("var name string\nfmt.Scan(&name)")
        client.get_stdin_msg(timeout=PATIENCE)
        matches = self.reply(client, client.complete("nam"))["matches"]
        self.assertEqual(matches, ["name"])
        client.input("Zoë")
        self.assertEqual(self.reply(client, asking)["status"], "ok")
        asking = client.execute("fmt.Scan(&name)")
        client.get_stdin_msg(timeout=PATIENCE)
        manager.interrupt_kernel()
        self.assertEqual(self.reply(client, asking)["ename"], "Interrupted")
        refused = client.execute("fmt.Scan(&name)", allow_stdin=False)
        self.assertEqual(self.reply(client, refused)["evalue"], "EOF")
        self.assertEqual(self.status(client, 'if name != "Zoë" { panic(name) }'), "ok")


class Console(unittest.TestCase):
    def test_typing_in_a_terminal(self) -> None:
        console = pexpect.spawn(
            "env TERM=xterm PROMPT_TOOLKIT_NO_CPR=1 jupyter console --kernel sheen",
            encoding="utf-8",
            timeout=PATIENCE,
        )
        self.addCleanup(console.close, force=True)

        def press(keys: str, *expected: str) -> None:
            console.send(keys)
            for text in expected:
                console.expect_exact(text)

        press("", "In [")
        press("for i := range 2 {\r", "...")
        press("fmt.Println(1110 + i)\r}\r", "1111", "In [")
        press("strings.ToUpperSp\t", "ecial")
        press('(nil, "gloss")\r', "GLOSS", "In [")
        press("\x1b[A\r", "GLOSS", "In [")
        press("var n int; fmt.Println(6 * 111); fmt.Scan(&n); 3 * n\r", "666")
        press("111\r", "333", "In [")
        press("!echo $((4 * 111))\r", "444", "In [")
        press("\x04", "exit")
        press("y\r")
        console.expect(pexpect.EOF)


if __name__ == "__main__":
    unittest.main()
