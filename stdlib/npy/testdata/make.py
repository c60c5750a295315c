"""Write the dtypes that are not plain numbers, as NumPy does. Run it in this folder."""

import numpy as np

fields = [("größe", "i1"), ("gaze", [("x", ">f4")]), ("rgb", "u1", (2,)), ("who", "U2")]
np.savez_compressed(
    "dtypes.npz",
    words=np.asfortranarray([["é", "😀"], ["", "d"]]),
    raw=np.array([b"ab", b"c"]),
    z=np.array([1 - 2j], ">c8"),
    long=np.array([-1.5, 0, np.inf], np.longdouble),
    days=np.array(["1969-12-31", "NaT"], "M8[D]"),
    months=np.array(["2024-03"], "M8[M]"),
    moments=np.array(["2024-03-01T09:30:15.25"], "M8[ns]"),
    spans=np.array([150], "m8[10ms]"),
    ids=np.array([2**63 + 1], "u8"),
    records=np.array([(1, (0.5,), (2, 3), "AB")], np.dtype(fields, align=True)),
    pickled=np.array([{}]),
)
