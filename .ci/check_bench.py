"""Checks what `kernelcheck.py bench sheen python3 --json` wrote against sheen's targets."""

import json
import sys
from pathlib import Path

# How many times quicker than ipykernel sheen must be.
SPEEDUPS = {
    "start to first reply, ms": 2,
    "trivial cell, ms": 2,
    "completion, ms": 2,
    "interrupt, ms": 2,
    "loop in function, ns/iteration": 10,
    "loop at top level, ns/iteration": 10,
}
EXACT = {"print, lines lost (worst round)": 0, "variable survives (every round)": True}


def main(path: Path) -> int:
    results = json.loads(path.read_text())["results"]
    print(f"{'':34}{'sheen':>10}{'ipykernel':>10}")
    for label, row in results.items():
        print(f"{label:34}{row['sheen']:10.4g}{row['python3']:10.4g}")
    misses = []
    for label, target in SPEEDUPS.items():
        speedup = results[label]["python3"] / results[label]["sheen"]
        print(f"{label}: {speedup:.1f}x, target {target}x")
        if speedup < target:
            misses.append(label)
    misses += [
        label for label, want in EXACT.items() if results[label]["sheen"] != want
    ]
    for label in misses:
        print(f"FAIL {label}")
    return 1 if misses else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
