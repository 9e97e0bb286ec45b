"""Keeps the node's memory level, where glibc's defaults would let it creep."""

import ctypes
import gc

_LIBC = ctypes.CDLL("libc.so.6")
_M_ARENA_MAX = -8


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
