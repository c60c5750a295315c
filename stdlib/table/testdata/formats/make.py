"""Write one small table as pandas, pyarrow, openpyxl, NumPy and SciPy do. Run it in this folder."""

import datetime as dt
import decimal
from typing import Any

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from scipy.io import savemat

columns: dict[str, Any] = {
    "who": ["Jörg", "=1+1", "Jörg"],
    "trial": [1, 2, 3],
    "rt": [0.25, np.nan, 1.234],
    "correct": [True, False, True],
}
frame = pd.DataFrame(columns)
for orient in ("columns", "records", "split", "table"):
    frame.to_json(f"same-{orient}.json", orient=orient, index=orient == "columns")
frame.to_json("same.jsonl", orient="records", lines=True)
for codec in ("none", "snappy", "gzip", "zstd", "lz4", "brotli"):
    pq.write_table(
        pa.table(columns),
        f"same-{codec}.parquet",
        compression=codec,
        row_group_size=2,
        use_dictionary=codec != "gzip",
        data_page_version="2.0" if codec == "zstd" else "1.0",
    )
np.savez_compressed("same.npz", **columns)
np.save("same.npy", np.rec.fromarrays(list(columns.values()), names=list(columns)))
savemat("same-columns.mat", columns | {"who": np.array(columns["who"], dtype=object)})
rows = list(zip(*columns.values(), strict=True))
savemat(
    "same-structs.mat",
    {"t": np.array(rows, dtype=[(name, object) for name in columns])},
)
savemat("same-cells.mat", {"t": np.array([tuple(columns), *rows], dtype=object)})

book = openpyxl.Workbook()
sheet = book.active
sheet["A1"] = "Gloss study"
sheet.merge_cells("A1:E1")
for row, values in zip((3, 4, 6, 7), [tuple(columns), *rows], strict=True):
    for column, value in enumerate(values, 2):
        cell = sheet.cell(row, column, None if pd.isna(value) else value)
        if isinstance(value, str):
            cell.data_type = "s"
book.create_sheet("empty")
book.save("same.xlsx")

moment = dt.datetime.fromisoformat("2024-03-01T09:30:15.250")
book = openpyxl.Workbook()
sheet = book.active
sheet.title = "merged"
for line in (
    ["who", "matte", None, "glossy"],
    [None, "rt", "n", "rt", "n"],
    ["a", 1, 2, 3, 4],
):
    sheet.append(line)
sheet.append([None, 5, 6, 7, 8])
for span in ("A1:A2", "B1:C1", "D1:E1", "A3:A4"):
    sheet.merge_cells(span)
sheet = book.create_sheet("kinds")
sheet.append(["day", "at", "time", "id", "long", "share"])
sheet.append([moment.date(), moment, moment.time(), "007", 1234567890123456, 0.125])
sheet["F2"].number_format = "0%"
sheet = book.create_sheet("formula")
sheet.append(["a", "b"])
sheet.append([1, "=A2+1"])
book.save("kinds.xlsx")

kinds = {
    "at": pa.array([moment, None], pa.timestamp("us", "UTC")),
    "day": [None, moment.date()],
    "id": [1, 2**62 + 1],
    "price": [decimal.Decimal("-1.25"), None],
    "seen": [None, True],
    "gaze": [{"x": 0.5}, None],
    "keys": [[1, 2], None],
    "none": [None, None],
    "large": pa.array([2**32 - 1, 0], pa.uint32()),
}
pq.write_table(pa.table(kinds), "kinds.parquet")
