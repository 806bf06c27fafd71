"""A case, and the name that says all of it, so that any case can be run again by name."""

import math
import re
from argparse import ArgumentTypeError
from dataclasses import dataclass
from typing import Self

NAME = re.compile(
    r"(s|c|fp32|fp16|bf16|int8):([NTC]{2}):{0}x{0}x{0}:({1})(?:@({1}))?(?::pad(\d+))?"
    r"(?::(add|scaled))?".replace("{0}", r"([1-9]\d*)").replace("{1}", r"[1-9]\d*(?:x[1-9]\d*)?")
)
SUITES = ("tiny", "between", "large", "matmul")
TINY_SIDE = 12
LARGE = ("c:NN:256x256x256:32", "c:NN:512x512x512:16", "c:NN:1024x1024x1024:8")

Batch = tuple[int, int]


@dataclass(frozen=True)
class Case:
    name: str
    kind: str  # s or c for a column-major GEMM, else the input type of a row-major BatchMatMul
    trans: str
    m: int
    n: int
    k: int
    batch_a: Batch
    batch_b: Batch
    pad: int  # Added to every leading dimension
    scalars: str | None

    @classmethod
    def parse(cls, name: str) -> Self:
        match = NAME.fullmatch(name)
        if not match:
            raise ArgumentTypeError(f"{name} is no case's name; see docs/benchmarks.md")
        kind, trans, m, n, k, batch_a, batch_b, pad, scalars = match.groups()
        sides = int(m), int(n), int(k)
        batches = _parse_batch(batch_a), _parse_batch(batch_b or batch_a)
        case = cls(name, kind, trans, *sides, *batches, int(pad or 0), scalars)
        if any(a != b and min(a, b) > 1 for a, b in zip(*batches, strict=True)):
            raise ArgumentTypeError(f"the batch axes of {name} do not broadcast")
        if not case.is_gemm and (scalars or "C" in trans):
            raise ArgumentTypeError(f"{name} is a BatchMatMul, which has no scalars or conjugates")
        return case

    @property
    def is_gemm(self) -> bool:
        return self.kind in ("s", "c")

    @property
    def suite(self) -> str:
        if not self.is_gemm:
            return "matmul"
        if self.name in LARGE:
            return "large"
        return "tiny" if max(self.m, self.n, self.k) <= TINY_SIDE else "between"

    @property
    def dtype(self) -> str:
        return {"s": "fp32", "c": "complex64"}.get(self.kind, self.kind)

    @property
    def batch(self) -> Batch:
        return max(self.batch_a[0], self.batch_b[0]), max(self.batch_a[1], self.batch_b[1])

    @property
    def alpha_beta(self) -> tuple[complex, complex]:
        """Beta is at most 1 in size, so that C stays finite however often a call is repeated."""
        if self.scalars == "scaled":
            return (0.75 - 0.5j, 0.5 + 0.25j) if self.kind == "c" else (0.75, 0.5)
        return 1, 1 if self.scalars == "add" else 0

    @property
    def flops(self) -> int:
        return (8 if self.kind == "c" else 2) * self.m * self.n * self.k * math.prod(self.batch)


def _parse_batch(text: str) -> Batch:
    outer, _, inner = text.rpartition("x")
    return int(outer or 1), int(inner)
