"""Returning freed memory to the system."""

import ctypes

import pyarrow as pa


def give_back_memory() -> None:
    """Allocators hold on to what earlier work freed: over a gigabyte, on a large board."""
    pa.default_memory_pool().release_unused()
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):  # only glibc has it
        trim(0)
