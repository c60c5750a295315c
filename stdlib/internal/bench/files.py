"""Write each case's file of trials, time reading it, and sum its numbers."""

import json
import sys
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import pandas as pd
from scipy.io import loadmat, savemat
from timing import seconds


def write(path: str, form: str, rows: int) -> None:
    random = np.random.default_rng(1)
    columns = {
        "rt": random.gamma(4, 0.2, rows).round(4),
        "gloss": random.random(rows),
        "level": random.integers(1, 8, rows).astype(float),
        "response": random.integers(0, 2, rows).astype(float),
    }
    frame = pd.DataFrame(columns).assign(observer=[f"s{i % 20}" for i in range(rows)])
    if form == "v7.mat":
        savemat(path, columns, do_compression=True)
    elif form == "structs.mat":
        savemat(path, {"trials": frame.to_records(index=False)}, do_compression=True)
    elif form == "v7.3.mat":
        with h5py.File(path, "w") as file:
            for name, values in columns.items():
                chunks = (1, min(rows, 8192))
                file.create_dataset(
                    name, data=values[None], chunks=chunks, compression=3
                )
    elif form == "xlsx":
        frame.to_excel(path, index=False)
    elif form == "json":
        frame.to_json(path, orient="records")
    else:
        frame.to_parquet(path)


def read(path: str, form: str) -> Any:
    if form == "v7.mat":
        return loadmat(path)
    if form == "structs.mat":
        trials = loadmat(path, squeeze_me=True)["trials"]
        return {name: np.array(trials[name].tolist()) for name in trials.dtype.names}
    if form == "v7.3.mat":
        with h5py.File(path) as file:
            return {name: file[name][()] for name in file}
    return {"xlsx": pd.read_excel, "json": pd.read_json, "parquet": pd.read_parquet}[
        form
    ](path)


case = json.loads(Path(sys.argv[1]).read_text())
write(case["path"], case["form"], case["rows"])
found = read(case["path"], case["form"])
answer = {
    "seconds": seconds(lambda: read(case["path"], case["form"])),
    "sum": sum(
        float(found[name].sum()) for name in ("rt", "gloss", "level", "response")
    ),
}
Path(sys.argv[2]).write_text(json.dumps(answer))
