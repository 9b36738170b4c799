"""Small recordings for the readers' tests."""

import json

import h5py
import numpy as np


def ramp(count, dtype="<i2"):
    """Pairs that differ from their neighbours, and fit any sample type."""
    return (np.arange(2 * count) % 113).astype(dtype).reshape(-1, 2)


def samples_of(source, size=1000):
    return np.concatenate([block.samples for block in source.blocks(size)])


def write_sigmf(base, data, captures=(), annotations=(), **core):
    """`data` is an array or bytes. Keys without a namespace go into `core:`."""

    def keyed(fields):
        return {key if ":" in key else f"core:{key}": value for key, value in fields.items()}

    meta = base.with_name(base.name + ".sigmf-meta")
    meta.parent.mkdir(parents=True, exist_ok=True)
    meta.with_suffix(".sigmf-data").write_bytes(bytes(data))
    document = {
        "global": keyed({"datatype": "ci16_le", "sample_rate": 1e6, "version": "1.2.0", **core}),
        "captures": [keyed(capture) for capture in captures],
        "annotations": [keyed(annotation) for annotation in annotations],
    }
    meta.write_text(json.dumps(document))
    return meta


def write_file(path, data=b"\x01\x02\x03\x04\x05\x06\x07\x08"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(bytes(data))
    return path


def write_mat(path, **pairs_by_prefix):
    """As MATLAB's -v7.3 does: a 512-byte user block, and vectors of shape (1, N)."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with h5py.File(path, "w", userblock_size=512) as file:
        for prefix, pairs in pairs_by_prefix.items():
            for column, half in enumerate("IQ"):
                name = f"{prefix}_{half}".removeprefix("only_")
                file.create_dataset(name, data=pairs[np.newaxis, :, column], compression="gzip")
    return path
