"""One file of named arrays under a JSON header, which opens without being copied into memory."""

import json
import mmap
from pathlib import Path
from typing import Any

import numpy as np
import xxhash

from sigterms.errors import SigtermsError, check_format
from sigterms.writing import whole_file

ALIGNMENT = 64
CHECKSUM_BYTES = 8
FORMAT = 1


def save_arrays(path: Path, header: dict[str, Any], arrays: dict[str, np.ndarray]) -> None:
    layout = [[name, array.dtype.str, len(array)] for name, array in arrays.items()]
    line = json.dumps({"format": FORMAT, **header, "arrays": layout}).encode() + b"\n"
    checksum = xxhash.xxh3_64()
    contents = [
        memoryview(line),
        *(np.ascontiguousarray(a).view("B").data for a in arrays.values()),
    ]
    with whole_file(path) as file:
        for content in contents:
            for piece in content, bytes(-len(content) % ALIGNMENT):
                file.write(piece)
                checksum.update(piece)
        file.write(checksum.digest())


def load_arrays(path: Path) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    damaged = SigtermsError(f"{path} is damaged. Run sigterms index again.")
    with path.open("rb") as file:
        line = file.readline()
        try:
            header = dict(json.loads(line))
        except (ValueError, TypeError):
            raise damaged from None
        check_format(str(path), header.get("format"), FORMAT)
        content = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
    if xxhash.xxh3_64_digest(content[:-CHECKSUM_BYTES]) != content[-CHECKSUM_BYTES:]:
        raise damaged
    arrays, position = {}, len(line)
    for name, kind, length in header["arrays"]:
        position += -position % ALIGNMENT
        arrays[name] = np.frombuffer(content, kind, length, position)
        position += arrays[name].nbytes
    return header, arrays
