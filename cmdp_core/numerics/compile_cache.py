"""Keep compiled code on disk, so that each function is compiled once for each machine.

numba's own cache misses edits to the other files that a function calls, and two processes can
corrupt its shared index. Here the folder is named by a hash of the sources, and each compiled
function is one checksummed file, written atomically. A missing, damaged or unwritable file
costs a compilation and nothing else.
"""

import hashlib
import inspect
import os
import pickle
import sys
import uuid
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
import numpy as np
import platformdirs
from numba.core import caching, compiler, serialize
from numba.core.runtime import rtsys

from cmdp_core.numerics.progress import announce


def cache_root() -> Path:
    """The folder in ``CMDP_LAB_CACHE``, or else the user's cache folder."""
    return Path(os.environ.get("CMDP_LAB_CACHE") or platformdirs.user_cache_path("cmdp-lab"))


@cache
def cache_folder(package: Path) -> Path:
    """Named by a hash of every file whose compiled code a function in ``package`` can call."""
    digest = hashlib.sha256(f"{sys.version} {numba.__version__} {np.__version__}".encode())
    for path in sorted({*Path(__file__).parent.glob("*.py"), *package.glob("*.py")}):
        source = path.read_bytes()
        if b"numerics.jit" in source or path.name.startswith("jit"):
            digest.update(source)
    return cache_root() / digest.hexdigest()[:16]


class CompileCache(caching.NullCache):
    """The disk cache of one compiled function, with the interface that numba calls."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.name = function.__name__
        self.package = Path(inspect.getfile(function)).parent

    def _path(self, signature: Any, processor: Any) -> Path:
        key = hashlib.sha256(repr((signature, processor)).encode()).hexdigest()[:16]
        return cache_folder(self.package) / f"{self.name}-{key}.bin"

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)  # all that loaded code needs; a full refresh takes half a second
        with suppress(OSError):
            stored = self._path(signature, context.codegen().magic_tuple()).read_bytes()
            checksum, payload = stored[:32], stored[32:]
            if hashlib.sha256(payload).digest() == checksum:
                return compiler.CompileResult._rebuild(context, *pickle.loads(payload))
        announce(f"Compiling for this machine, which happens once: {self.name.strip('_')}")
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        payload = serialize.dumps(result._reduce())
        path = self._path(signature, result.codegen.magic_tuple())
        with suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            draft = path.with_name(uuid.uuid4().hex)
            draft.write_bytes(hashlib.sha256(payload).digest() + payload)
            draft.replace(path)
