"""Keeps the node's memory level, where glibc's defaults would let it creep."""

import ctypes
import functools
import gc
import os

_LIBC = ctypes.CDLL("libc.so.6")
_M_ARENA_MAX = -8
_TBBMALLOC_CLEAN_ALL_BUFFERS = 0


def heap_environment() -> dict[str, str]:
    """For the node's process. glibc's caches of small blocks would strand 0.6 MB of the heap at
    each change of model, and only a starting process can turn them off."""
    ours = "glibc.malloc.tcache_count=0:glibc.malloc.mxfast=0"
    return {"GLIBC_TUNABLES": ":".join(filter(None, [ours, os.environ.get("GLIBC_TUNABLES")]))}


def share_one_heap() -> None:
    """Each new thread, and a changed model brings several, would otherwise get its own."""
    _LIBC.mallopt(_M_ARENA_MAX, 1)


def exempt_what_is_loaded() -> None:
    """Collecting garbage then takes a millisecond, not a frame's time."""
    gc.freeze()


def return_free_pages() -> None:
    """Images caught in a cycle are too few objects to start Python's own collection."""
    gc.collect()
    _LIBC.malloc_trim(0)
    if allocator := _openvinos_allocator():
        allocator.scalable_allocation_command(_TBBMALLOC_CLEAN_ALL_BUFFERS, None)


@functools.cache
def _openvinos_allocator() -> ctypes.CDLL | None:
    """Tasks pile up in it whenever a thread is kept waiting, and it would keep their space."""
    try:
        return ctypes.CDLL("libtbbmalloc.so.2", os.RTLD_NOLOAD)
    except OSError:  # not every build has one
        return None
