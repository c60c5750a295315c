"""Times features in a cell, by `sheen run` and in a Go program, beside Python.

Usage: time_interfaces.py PYTHON, which has the packages of peers.yml.

A program's call is set beside Python's. A cell is timed from its request to the idle kernel, and set
beside Python's call plus a trivial cell of ipykernel. `sheen run` is set beside a script, from its
start to its first result.
"""

import contextlib
import json
import subprocess
import sys
import tempfile
import time
import timeit
from functools import partial
from pathlib import Path
from typing import NamedTuple

import nbformat
from jupyter_client.manager import start_new_kernel

PEERS = Path(__file__).resolve().with_name("interface_peers.py")
REPEATS = 5


class Feature(NamedTuple):
    name: str  # of its peer's function too
    sizes: tuple[int, int]
    inputs: str
    setup: str
    call: str


TRIALS = 't := must(table.Read("trials-SIZE.csv"))'
CODES = 'x := must(npy.Read("codes-SIZE.npy")).Matrix()'
HALVES = 'y := table.New(table.Range("i", SIZE)).Derive("y", "i % 2").Col("y")'
ROWS, VECTORS = (700, 400_000), (300, 6000)
FEATURES = [
    Feature("read", ROWS, "trials-SIZE", "", 'must(table.Read("trials-SIZE.csv"))'),
    Feature(
        "group",
        ROWS,
        "trials-SIZE",
        TRIALS,
        't.GroupBy("observer", "gloss").Summarise("rt", "median(rt)")',
    ),
    Feature(
        "join",
        ROWS,
        "trials-SIZE",
        TRIALS + '\nmeans := t.GroupBy("observer").Summarise("usual", "mean(rt)")',
        't.Join(means, "observer")',
    ),
    Feature(
        "anova",
        ROWS,
        "trials-SIZE",
        TRIALS,
        'must(stats.RepeatedANOVA(t, "rating", "gloss * light", "observer"))',
    ),
    Feature(
        "bootstrap",
        (70, 7000),
        "trials-SIZE",
        TRIALS,
        'must(stats.Bootstrap(ctx, t, "median(rt)"))',
    ),
    Feature(
        "figure",
        ROWS,
        "trials-SIZE",
        TRIALS,
        'fig.Of(t).X("rt").Y("rating").Color("gloss").Points().Size(127, 101.6).Resolution(300).Save("ours.png")',
    ),
    Feature(
        "classify",
        VECTORS,
        "codes-SIZE",
        f"{CODES}\n{HALVES}",
        "must(decode.Classify(ctx, x, y))",
    ),
    Feature(
        "pca",
        VECTORS,
        "codes-SIZE",
        CODES,
        "must(decode.PCA(ctx, x, decode.Components(10)))",
    ),
    Feature("tsne", (300, 2500), "codes-SIZE", CODES, "must(decode.TSNE(ctx, x))"),
    Feature(
        "edges",
        (30, 900),
        "folder-SIZE",
        'set := must(imageset.Open(ctx, "folder-SIZE"))',
        "must(measure.Table(ctx, set, measure.EdgeDensity()))",
    ),
    Feature(
        "pyramid",
        (96, 768),
        "picture-SIZE",
        'grey := must(img.Read("picture-SIZE.png")).Grey()',
        "must(texture.ComplexPyramid(grey, 3, 4))",
    ),
    Feature(
        "train",
        (20, 300),
        "folder-900",
        'set := must(imageset.Open(ctx, "folder-900"))\n'
        'set = set.WithFactors(set.Factors.Derive("half", "image % 2"))',
        "must(nn.Train(ctx, models.CNN(set.Shape(), models.Filters(20, 28), models.Kernels(3)), set, "
        'nn.Labels("half"), nn.Holdout(0), nn.EarlyStopping(0), nn.Adam(0.001), nn.BatchSize(24), nn.Steps(SIZE), nn.NoCache()))',
    ),
]


class Case(NamedTuple):
    name: str
    size: int
    inputs: str
    setup: str
    call: str


CASES = [
    Case(f.name, size, *(text.replace("SIZE", str(size)) for text in f[2:]))
    for f in FEATURES
    for size in f.sizes
]


def run(*command: str | Path) -> str:
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(f"{command}\n{done.stderr}")
    return done.stdout


def notebook(*cells: str) -> str:
    book = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(c) for c in cells])
    nbformat.write(book, "case.ipynb")
    return "case.ipynb"


def in_cells(kernel: str, cells: list[tuple[str, str]]) -> list[float]:
    """Times the second cell of each pair, after running the first."""
    manager, client = start_new_kernel(kernel_name=kernel)

    def execute(code: str) -> None:
        reply = client.execute_interactive(code, output_hook=lambda _: None)["content"]
        assert reply["status"] == "ok", (code, reply)

    times = []
    for setup, timed in cells:
        execute(setup)
        times.append(
            min(timeit.repeat(partial(execute, timed), number=1, repeat=REPEATS))
        )
    client.stop_channels()
    manager.shutdown_kernel()
    return times


def in_program() -> list[float]:
    cells = [
        f"{{\n{case.setup}\nbest := time.Hour\nfor range {REPEATS} {{\nbegan := time.Now()\n"
        f"_ = {case.call}\nbest = min(best, time.Since(began))\n}}\n"
        'fmt.Println("took", best.Seconds())\n}'
        for case in CASES
    ]
    run("sheen", "export", notebook(*cells), "-o", "program/")
    run("go", "build", "-C", "program", "-trimpath", "-o", "timed")
    lines = run("program/timed").splitlines()
    return [float(line.split()[1]) for line in lines if line.startswith("took ")]


def main(python: str) -> None:
    run(python, PEERS, "inputs", *{case.inputs for case in CASES})
    print(
        "Milliseconds, and Python's time over sheen's: in a cell, a program, and `sheen run`"
    )
    [trivial] = in_cells("python3", [("x = 0", "x = 1")])
    cells = in_cells("sheen", [(c.setup, f"result := {c.call}") for c in CASES])
    for case, cell, program in zip(CASES, cells, in_program(), strict=True):
        book = notebook(case.setup, f"result := {case.call}")
        whole = timeit.timeit(partial(run, "sheen", "run", book), number=1)
        began = time.time()
        peer = json.loads(run(python, PEERS, case.name, str(case.size)))
        pairs = [(cell, peer["call"] + trivial), (program, peer["call"])]
        pairs.append((whole, peer["finished"] - began))
        row = "".join(
            f"{1000 * ours:10.2f} {theirs / ours:6.1f}x" for ours, theirs in pairs
        )
        print(f"{case.name:10}{case.size:8}{row}", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        main(sys.argv[1])
