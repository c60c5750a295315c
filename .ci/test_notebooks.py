"""Runs the shipped notebooks with nbconvert and with `sheen run`, and validates every result."""

import json
import os
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

import nbformat

SHIPPED = Path(__file__).parent.parent / "notebooks"
LEAST_INTERPRETED = 0.7
LARGEST = 1_500_000  # bytes
SCALE = os.environ.get("SHEEN_CI_SCALE", "test")


class Notebooks(unittest.TestCase):
    def setUp(self) -> None:
        # Cells may write beside their notebook, so copies are run.
        folder = Path(self.enterContext(tempfile.TemporaryDirectory())) / "notebooks"
        shutil.copytree(SHIPPED, folder, ignore=shutil.ignore_patterns(".*"))
        self.folder = folder
        self.paths = sorted(folder.rglob("*.ipynb"))
        self.assertIn(folder / "tour.ipynb", self.paths)
        for path in self.paths:
            path.write_text(
                path.read_text().replace(
                    r"scale := \"laptop\"", rf"scale := \"{SCALE}\""
                )
            )

    def assert_valid_and_run(self, path: Path) -> None:
        notebook = json.loads(
            path.read_text()
        )  # nbformat's readers would mend it first
        self.assertEqual(list(nbformat.validator.iter_validate(notebook)), [], path)
        self.assertEqual(notebook["metadata"]["kernelspec"]["name"], "sheen")
        counts = [
            c["execution_count"] for c in notebook["cells"] if c["cell_type"] == "code"
        ]
        self.assertEqual(counts, list(range(1, len(counts) + 1)), path)

    def test_as_committed(self) -> None:
        for path in self.paths:
            self.assert_valid_and_run(path)
            self.assertLess(path.stat().st_size, LARGEST, path)

    def test_nbconvert(self) -> None:
        for path in self.paths:
            command = [
                "jupyter",
                "nbconvert",
                "--execute",
                "--inplace",
                "--to",
                "notebook",
            ]
            subprocess.run([*command, path], check=True)
            self.assert_valid_and_run(path)

    def test_most_cells_are_interpreted(self) -> None:
        interpreted = compiled = 0
        for path in self.paths:
            run = subprocess.run(
                ["sheen", "run", path, "-o", path],
                capture_output=True,
                text=True,
                check=False,
            )
            print(run.stderr, end="")
            self.assertEqual(run.returncode, 0)
            self.assert_valid_and_run(path)
            [counts] = re.findall(r"(\d+) interpreted, (\d+) compiled", run.stderr)
            interpreted, compiled = (
                interpreted + int(counts[0]),
                compiled + int(counts[1]),
            )
        findings = list(self.folder.glob("*/*-*/findings/*.csv"))
        self.assertTrue(findings)
        for path in findings:
            self.assertNotIn("people", path.read_text(), path)
        self.assertGreaterEqual(
            interpreted / (interpreted + compiled), LEAST_INTERPRETED
        )


if __name__ == "__main__":
    unittest.main()
