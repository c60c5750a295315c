"""Runs each lesson with the answers of solutions.md put in, and reads what its checks say."""

import json
import re
import subprocess
import tempfile
import unittest
from dataclasses import dataclass
from pathlib import Path
from typing import Any

COURSE = Path(__file__).parent.parent / "notebooks" / "course"

Cell = dict[str, Any]


@dataclass(frozen=True)
class Answer:
    code: str
    hint: str | None  # words that a mistake's hint must have; None for a right answer


def solutions() -> dict[str, list[Answer]]:
    page = (COURSE / "solutions.md").read_text()
    _, *parts = re.split(r"^## Exercise (.+)$", page, flags=re.MULTILINE)
    block = re.compile(r'(?:hint says "([^\n]+)":\n\n)?```go\n(.*?)\n```', re.DOTALL)
    return {
        exercise: [Answer(code, hint or None) for hint, code in block.findall(text)]
        for exercise, text in zip(parts[::2], parts[1::2], strict=True)
    }


def exercise_of(cell: Cell) -> str | None:
    found = re.match(r'course\.Check\("(.+?)"', "".join(cell["source"]))
    return found[1] if found else None


def verdict_of(cell: Cell) -> str:
    return "".join(cell["outputs"][-1]["data"]["text/plain"])


def run(notebook: dict[str, Any]) -> list[Cell]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "lesson.ipynb"
        path.write_text(json.dumps(notebook))
        subprocess.run(["sheen", "run", path, "-o", path], check=True)
        cells: list[Cell] = json.loads(path.read_text())["cells"]
    return cells


class Course(unittest.TestCase):
    def setUp(self) -> None:
        self.answers = solutions()
        self.lessons = {
            path.name: json.loads(path.read_text())
            for path in sorted(COURSE.glob("*.ipynb"))
        }

    def test_every_exercise_is_unanswered_and_has_solutions(self) -> None:
        exercises = []
        for lesson in self.lessons.values():
            for cell in lesson["cells"]:
                if exercise := exercise_of(cell):
                    exercises.append(exercise)
                    self.assertIn("not answered yet", verdict_of(cell))
        self.assertTrue(exercises)
        self.assertEqual(exercises, list(self.answers))
        for exercise, answers in self.answers.items():
            self.assertIsNone(answers[0].hint, exercise)
            self.assertTrue(any(answer.hint for answer in answers), exercise)

    # At the scale that students use, since a barely trained network makes right and wrong answers alike.
    def test_checks_tell_right_from_wrong(self) -> None:
        for name, lesson in self.lessons.items():
            cells: list[Cell] = []
            expected: list[tuple[str, str]] = []
            for cell in lesson["cells"]:
                cells.append(cell)
                if not (exercise := exercise_of(cell)):
                    continue
                expected.append((f"Exercise {exercise}: not answered yet.", ""))
                for answer in self.answers[exercise]:
                    cells += [cell | {"source": answer.code}, cell]
                    outcome = "not right yet" if answer.hint else "right"
                    expected.append(
                        (f"Exercise {exercise}: {outcome}.", answer.hint or "")
                    )
            cells = [cell | {"id": f"cell-{i}"} for i, cell in enumerate(cells)]

            checks = filter(exercise_of, run(lesson | {"cells": cells}))
            for check, (opening, hint) in zip(checks, expected, strict=True):
                with self.subTest(name, expected=opening, hint=hint):
                    self.assertTrue(
                        verdict_of(check).startswith(opening), verdict_of(check)
                    )
                    self.assertIn(hint, verdict_of(check))


if __name__ == "__main__":
    unittest.main()
