"""Tests that the `sheen` on the PATH, which .ci/run installed, survives what befalls an install."""

import os
import shutil
import signal
import subprocess
import tempfile
import unittest
from pathlib import Path

import nbformat
from jupyter_client.manager import start_new_kernel

CHECKOUT = Path(__file__).parent.parent
SHEEN = Path(shutil.which("sheen") or "sheen")
PREFIX = SHEEN.parent.parent
NOBODY = 65534
# Declaring a function needs the kit's compiler, linker and archives.
COMPILED = "func twice(n int) int { return 2 * n }\nfmt.Println(twice(21))"


def builds() -> set[Path]:
    return {path.resolve() for path in PREFIX.glob("lib/sheen/build-*")}


def current() -> Path:
    return SHEEN.resolve().parent


class Install(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.notebook = self.folder / "compiled.ipynb"
        cells = [nbformat.v4.new_code_cell(COMPILED)]
        nbformat.write(nbformat.v4.new_notebook(cells=cells), self.notebook)

    def installer(
        self, *arguments: str | Path, **environment: str
    ) -> subprocess.Popen[str]:
        """Starts the installer itself, so that a signal reaches it and not `go run`."""
        program = self.folder / "install"
        if not program.exists():
            subprocess.run(
                ["go", "build", "-o", program, "./install"], cwd=CHECKOUT, check=True
            )
        process = subprocess.Popen(
            [program, *arguments],
            cwd=CHECKOUT,
            env=os.environ | environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        return self.enterContext(process)

    def assert_ends(
        self, process: subprocess.Popen[str], status: int, text: str
    ) -> None:
        printed, _ = process.communicate()
        self.assertEqual(process.returncode, status, printed)
        self.assertIn(text, printed)

    def assert_works(self, sheen: Path = SHEEN) -> None:
        self.assertEqual(
            subprocess.check_output([sheen, "run", self.notebook], text=True), "42\n"
        )

    def test_serves_another_user_who_has_no_go(self) -> None:
        tools = self.folder / "tools"
        tools.mkdir()
        for name in ("gcc", "cc", "as", "ld"):
            (tools / name).symlink_to(Path("/usr/bin", name))
        self.folder.chmod(0o755)
        self.notebook.chmod(0o644)
        printed = subprocess.check_output(
            [SHEEN, "run", self.notebook],
            cwd=self.folder,
            env={"PATH": str(tools)},
            user=NOBODY if os.geteuid() == 0 else None,
            text=True,
        )
        self.assertEqual(printed, "42\n")
        for path in PREFIX.rglob("*"):
            self.assertFalse(path.stat().st_mode & 0o022, f"others may write to {path}")

    def test_failed_install_changes_nothing(self) -> None:
        before = current()
        missing = self.folder / "nothing"
        self.assert_ends(
            self.installer("--prefix", PREFIX, PATH=str(missing)), 1, "C compiler"
        )
        no_modules = self.installer(
            "--prefix", PREFIX, GOMODCACHE=str(missing), GOPROXY="off"
        )
        self.assert_ends(no_modules, 1, "Nothing was installed")
        self.assertEqual(current(), before)
        self.assert_works()

    def test_interrupted_install_changes_nothing(self) -> None:
        before = current()
        installer = self.installer("--prefix", PREFIX)
        assert installer.stdout
        installer.stdout.readline()
        self.assertEqual(installer.stdout.read(2), "  ")  # its first step has begun
        installer.send_signal(signal.SIGINT)
        self.assert_ends(installer, 1, "interrupted")
        self.assertEqual((current(), builds()), (before, {before}))
        self.assert_works()

    def test_two_installs_at_once_spare_a_running_kernel(self) -> None:
        before = current()
        manager, client = start_new_kernel(kernel_name="sheen")
        self.addCleanup(manager.shutdown_kernel)
        self.addCleanup(client.stop_channels)
        for installer in [self.installer("--prefix", PREFIX) for _ in range(2)]:
            self.assert_ends(installer, 0, "Installed")
        self.assertNotEqual(current(), before)
        self.assertEqual(builds(), {before, current()})
        self.assertEqual(
            client.execute_interactive(COMPILED)["content"]["status"], "ok"
        )
        self.assert_works()

    def test_own_install_and_uninstall(self) -> None:
        home, data = self.folder / "home", self.folder / "jupyter"
        names = [
            "GOCACHE",
            "GOMODCACHE",
            "GOENV",
        ]  # these would move with the home folder
        values = subprocess.check_output(["go", "env", *names], text=True).splitlines()
        go = dict(zip(names, values, strict=True))
        installer = self.installer(HOME=str(home), JUPYTER_DATA_DIR=str(data), **go)
        self.assert_ends(installer, 0, "Installed")
        sheen = home / ".local/bin/sheen"
        self.assert_works(sheen)
        self.assertIn(str(sheen), (data / "kernels/sheen/kernel.json").read_text())
        subprocess.run([sheen, "uninstall"], check=True)
        left = [*(home / ".local").rglob("*"), *data.rglob("*")]
        self.assertEqual(sorted(path.name for path in left), ["bin", "kernels", "lib"])


if __name__ == "__main__":
    unittest.main()
