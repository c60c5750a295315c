"""Shows an installed kernel the test double of NVIDIA's driver, working and failing."""

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

CELLS = [
    'model := must(nn.New(1, func(x nn.Tensor) nn.Tensor { return x.Dense("l", 1) }))',
    "nn.Train(ctx, model, []float64{1, 2}, nn.Steps(2), nn.NoCache());",
    'for range 1 { fmt.Println("used the", model.Device()) }',
]
STUDY = [
    "images := must(imageset.Of(img.New(4, 4, 1, img.SRGB), img.New(4, 4, 1, img.SRGB)))",
    'jobs := study.Train("Autoencoder", images, models.Filters(1), nn.Steps(1))',
    's := must(study.Run(ctx, "study", jobs.Instances(2)))',
    'fmt.Println(s.Table().Col("device").Texts(), must(s.Log(0)))',
]
DOUBLE = "test double (not a GPU)"
NOTICE = "GPU cannot be used"


class InstalledKernel(unittest.TestCase):
    def sheen(
        self, command: str, mode: str, device: str = "", code: list[str] = CELLS
    ) -> tuple[int, str]:
        with tempfile.TemporaryDirectory() as folder:
            blank: dict[str, object] = {"metadata": {}, "outputs": []}
            cells = [{"cell_type": "code", "source": c, **blank} for c in code]
            notebook = Path(folder, "train.ipynb")
            notebook.write_text(json.dumps({"nbformat": 4, "cells": cells}))
            settings = {"DOUBLE_MODE": mode, "SHEEN_DEVICE": device}
            ended = subprocess.run(
                ["sheen", command] + [str(notebook)] * (command == "run"),
                env={**os.environ, **settings, "SHEEN_CACHE": folder},
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
                check=False,
            )
        return ended.returncode, ended.stdout

    def test_a_card_that_works_is_used_and_named(self) -> None:
        self.assertIn(f"ok    GPU         {DOUBLE}", self.sheen("doctor", "")[1])
        status, output = self.sheen("run", "")
        self.assertEqual(status, 0, output)
        self.assertIn(f"model on the {DOUBLE}: epoch", output)
        self.assertIn(f"used the {DOUBLE}", output)
        self.assertIn("used the CPU", self.sheen("run", "", "cpu")[1])

    def test_a_study_takes_turns_on_the_card(self) -> None:
        output = self.sheen("run", "", code=STUDY)[1]
        self.assertIn(f"[{DOUBLE} {DOUBLE}]", output)
        self.assertIn("on card 0", output)
        self.assertIn("[CPU CPU]", self.sheen("run", "absent", code=STUDY)[1])

    def test_no_card_is_no_news(self) -> None:
        self.assertIn("this install will use it", self.sheen("doctor", "absent")[1])
        output = self.sheen("run", "absent")[1]
        self.assertIn("used the CPU", output)
        self.assertNotIn(NOTICE, output)

    def test_a_card_that_cannot_be_used_is_explained(self) -> None:
        for mode, cause in {
            "absent": "there is no NVIDIA GPU",
            "mismatch": "cuInit failed with error 803",
            "wrong": "failed its check of convolutions",
        }.items():
            with self.subTest(mode):
                status, output = self.sheen("run", mode, "gpu")
                self.assertNotEqual(status, 0)
                self.assertIn(cause, output)
                self.assertNotIn("used the", output)
                if mode != "absent":
                    output = self.sheen("run", mode)[1]
                    for part in (NOTICE, cause, "used the CPU"):
                        self.assertIn(part, output)
                    self.assertRegex(
                        self.sheen("doctor", mode)[1], f"FAIL  GPU.*{cause}"
                    )


if __name__ == "__main__":
    unittest.main()
