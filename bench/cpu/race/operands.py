"""A case's data, in memory that every contender maps, and the check of what they leave in C."""

import ctypes
import mmap
import os
from dataclasses import dataclass
from typing import Any

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

from .case import Batch, Case

TYPES: dict[str, Any] = {
    "fp16": np.float16,
    "bf16": ml_dtypes.bfloat16,
    "fp32": np.float32,
    "complex64": np.complex64,
    "int8": np.int8,
    "int32": np.int32,
}
ARENA_BYTES = 1 << 35  # Only the pages that a case touches exist.
CACHE_LINE = 64


class Arena:
    def __init__(self) -> None:
        # Python from conda-forge has no os.memfd_create.
        self.fd: int = ctypes.CDLL(None).memfd_create(b"operands", 0)
        os.ftruncate(self.fd, ARENA_BYTES)
        self.memory = mmap.mmap(self.fd, ARENA_BYTES)


@dataclass(frozen=True)
class View:
    dtype: str
    offset: int
    storage: NDArray[Any]  # As it lies in memory, with its padding
    matrices: NDArray[Any]  # As it is multiplied

    def __str__(self) -> str:
        strides = (stride // self.storage.itemsize for stride in self.matrices.strides)
        return " ".join(map(str, (self.dtype, self.offset, *self.matrices.shape, *strides)))


class Operands:
    def __init__(self, arena: Arena, case: Case) -> None:
        self._arena, self._case, self._end = arena, case, 0
        output = "int32" if case.dtype == "int8" else case.dtype
        self._a = self._place(case.dtype, case.batch_a, case.m, case.k, case.trans[0])
        self._b = self._place(case.dtype, case.batch_b, case.k, case.n, case.trans[1])
        self._c = self._place(output, case.batch, case.m, case.n, "N")

        alpha, beta = case.alpha_beta
        rng = np.random.default_rng(0)
        for view in (self._a, self._b, self._c):
            _randomise(view.storage, rng)
        a, b = _widened(self._a, case.trans[0]), _widened(self._b, case.trans[1])
        self._expected = np.empty_like(self._c.matrices, dtype=a.dtype)
        self._expected[...] = alpha * (a @ b) + beta * _widened(self._c, "N")
        self._tolerance = self._allowed_error()
        self._old_c = self._c.storage.copy()

    def job(self) -> str:
        """What contenders/main.cpp reads into a Job."""
        scalars = (f"({value.real},{value.imag})" for value in self._case.alpha_beta)
        words = (*self._case.trans, *scalars, self._case.flops, self._a, self._b, self._c)
        return " ".join(map(str, words))

    def reset(self) -> None:
        self._c.storage[...] = self._old_c

    def is_right(self) -> bool:
        """Whether C is the result of one call since `reset`. A NaN is never right."""
        return bool(np.all(np.abs(_widened(self._c, "N") - self._expected) <= self._tolerance))

    def _place(self, dtype: str, batch: Batch, rows: int, cols: int, trans: str) -> View:
        by_column = (trans == "N") == self._case.is_gemm
        lines, length = (cols, rows) if by_column else (rows, cols)
        offset = -(-self._end // CACHE_LINE) * CACHE_LINE
        shape = (*batch, lines, length + self._case.pad)
        storage: NDArray[Any] = np.ndarray(shape, TYPES[dtype], self._arena.memory, offset)
        self._end = offset + storage.nbytes
        matrices = storage[..., :length]
        return View(dtype, offset, storage, matrices.swapaxes(2, 3) if by_column else matrices)

    def _allowed_error(self) -> Any:
        """One rounding of the output, plus a sum's in FP32: k roundings of about sqrt(k) each
        add up like a random walk, to a small multiple of k."""
        if self._c.dtype == "int32":
            return 0
        rounding = {"fp16": 2.0**-11, "bf16": 2.0**-8}.get(self._c.dtype, 2.0**-24)
        return rounding * np.abs(self._expected) + 2.0**-24 * 8 * (self._case.k + 4)


def _randomise(storage: NDArray[Any], rng: np.random.Generator) -> None:
    if storage.dtype.kind == "i":
        # Seven bits, because without VNNI oneDNN's sums of products saturate on eight.
        storage[...] = rng.integers(-64, 64, storage.shape, dtype=np.int8)
    else:
        parts = storage.view(np.float32) if storage.dtype.kind == "c" else storage
        parts[...] = 2 * rng.random(parts.shape, dtype=np.float32) - 1


def _widened(view: View, trans: str) -> NDArray[Any]:
    wide = view.matrices.astype(np.complex128 if view.dtype == "complex64" else np.float64)
    return wide.conj() if trans == "C" else wide
