"""Write the samples as SciPy and h5py do. Run it in this folder."""

from typing import Any

import h5py
import numpy as np
from scipy.io import savemat
from scipy.sparse import csc_array

common = {
    "x": np.arange(6.0).reshape(2, 3),
    "z": np.array([1 + 2j]),
    "s": csc_array([[0, 2.5], [1, 0]]),
    "name": "gloss",
}
savemat("version4.mat", common, format="4")
results = np.array(
    [("Jörg😀", [1, 2]), ("B", [3, 4])], dtype=[("who", object), ("rt", object)]
)
more = {"results": results, "id": np.uint64(2**63 + 1)}
savemat("version5.mat", common | more)
savemat("version7.mat", common | more, do_compression=True)

# Every dataset counts from 0, so a test needs no other answer.
layouts: dict[str, dict[str, Any]] = {
    "contiguous": {},
    "bigEndian": {"dtype": ">i2"},
    "single": {"chunks": (6, 7), "compression": "gzip"},
    "filtered": {
        "chunks": (4, 3),
        "compression": "gzip",
        "shuffle": True,
        "fletcher32": True,
    },
    "roomy": {"chunks": (4, 3), "maxshape": (9, 20)},
    "growing": {"chunks": (4, 3), "maxshape": (6, None), "compression": "gzip"},
    "unbounded": {"chunks": (2, 3), "maxshape": (None, None), "compression": "gzip"},
}
for version in ("earliest", "latest"):
    with h5py.File(f"layouts-{version}.mat", "w", libver=version) as file:
        for name, options in layouts.items():
            file.create_dataset(name, data=np.arange(42.0).reshape(6, 7), **options)
        counts = np.arange(1100 if version == "latest" else 150, dtype="u2")
        file.create_dataset("paged", data=counts, chunks=(1,))
        file.create_dataset("long", data=counts[:400], chunks=(1,), maxshape=(None,))

with h5py.File("odd.mat", "w", libver="earliest") as file:
    file.create_dataset("lzf", data=np.zeros(99), compression="lzf")
    file.create_dataset("filled", (2,), "f8", fillvalue=7, chunks=(1,))
    file["text"] = "matte"
    file["elsewhere"] = h5py.ExternalLink("other.h5", "/")
    file.create_dataset("huge", (10**6, 10**6), "f8", chunks=(10, 10))
    loop = file.create_dataset("loop", (1,), h5py.ref_dtype)
    loop[0] = loop.ref
