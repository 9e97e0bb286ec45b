"""Keeps the node's memory level, where glibc's defaults would let it creep."""

import ctypes

_LIBC = ctypes.CDLL("libc.so.6")
_M_ARENA_MAX = -8


def share_one_heap() -> None:
    """Each new thread, and a changed model brings several, would otherwise get its own."""
    _LIBC.mallopt(_M_ARENA_MAX, 1)


def return_free_pages() -> None:
    _LIBC.malloc_trim(0)
