"""The cases that are raced: a fixed list, and more drawn from a seed."""

import math
from random import Random

from .case import LARGE, SUITES, TINY_SIDE, Case

FIXED = """
    s:NN:2x2x2:8192  s:NN:3x3x3:8192  s:NN:4x4x4:8192  s:TN:5x5x5:4096  s:NT:6x6x6:4096
    s:NN:8x8x8:2048  s:TT:9x9x9:1024  s:NN:12x12x12:1024  s:NN:4x1x4:8192  s:NN:7x3x11:2048:scaled
    c:NN:2x2x2:8192  c:NN:3x3x3:4096  c:NN:4x4x4:4096  c:CN:5x5x5:2048  c:NC:6x6x6:2048
    c:NN:8x8x8:1024  c:TT:9x9x9:512  c:NN:12x12x12:512  c:CN:1x1x8:8192  c:NN:7x3x11:1024:scaled

    s:NN:16x16x16:512  s:NT:23x23x23:256  s:NN:32x32x32:128:add  s:TN:64x64x64:64
    s:TT:100x100x100:16:pad3:scaled  s:NN:256x256x256:32  s:NN:1000x1000x1000:1
    s:NN:2048x16x64:4  s:NN:8x1024x256:4  s:NN:512x1x512:8  s:TN:512x1x512:8  s:NN:1x512x512:8
    s:TN:16x16x16384:2  s:NN:48x48x48:1  s:NN:512x512x8:4:add
    c:CN:13x13x13:512  c:NN:16x16x16:256  c:NC:31x33x29:64  c:NN:64x64x64:64
    c:TC:127x129x65:4:pad1:scaled  c:NN:500x500x500:1  c:NN:1024x8x64:4  c:NN:256x1x256:8
    c:NT:1x256x256:8  c:CN:4x4x4096:32  c:NN:32x32x32:1

    bf16:NT:256x256x64:12  bf16:NN:256x64x256:12  bf16:NT:1x2048x128:8x4@8x1
    bf16:NN:1x128x2048:32  bf16:NT:1x4096x4096:1  bf16:NT:16x1024x512:8  bf16:NN:32x512x512:8@1
    fp16:NT:256x256x64:12  fp16:NN:256x64x256:12  fp16:NT:1x2048x128:32  fp16:NT:4x2048x2048:1
    fp16:NN:16x1024x512:8
    int8:NT:256x256x64:12  int8:NN:256x64x256:12  int8:NT:1x4096x4096:1  int8:NN:16x1024x512:8
    int8:NT:32x512x512:8@1
    fp32:NT:128x128x64:4x4@4x1  fp32:NN:1x128x2048:8x4@8x1  fp32:NN:32x512x512:8@1
"""
MAX_GEMM_FLOPS = 5e8
MAX_MATMUL_FLOPS = 2e8


def cases_for(seed: int) -> list[Case]:
    rng = Random(seed)
    names = [*FIXED.split(), *LARGE]
    names += [_tiny(rng) for _ in range(30)]
    names += [_between(rng, family) for family in FAMILIES for _ in range(6)]
    names += [_matmul(rng, layer, kind) for layer in LAYERS for kind in ("fp16", "bf16", "int8")]
    return sorted(map(Case.parse, dict.fromkeys(names)), key=lambda case: SUITES.index(case.suite))


def _spread(rng: Random, low: float, high: float) -> int:
    """Every octave between the bounds is as likely as any other."""
    return round(math.exp(rng.uniform(math.log(low), math.log(high))))


def _gemm(rng: Random, kind: str, m: int, n: int, k: int, batch: int) -> str:
    trans = "".join(rng.choices("NTC" if kind == "c" else "NT", k=2))
    pad = rng.choice(["", "", f":pad{rng.randint(1, 9)}"])
    scalars = rng.choice(["", "", ":add", ":scaled"])
    return f"{kind}:{trans}:{m}x{n}x{k}:{batch}{pad}{scalars}"


def _tiny(rng: Random) -> str:
    m, n, k = (rng.randint(1, TINY_SIDE) for _ in range(3))
    return _gemm(rng, rng.choice("sc"), m, n, k, _spread(rng, 128, 8192))


# The bounds of M, N and K, and of the batch. M and N change places in half of the draws.
FAMILIES = {
    "small": ((13, 48), (4, 48), (4, 48), (16, 1024)),
    "medium": ((48, 320), (48, 320), (48, 320), (2, 64)),
    "skinny": ((128, 4096), (2, 16), (16, 512), (1, 32)),
    "vector": ((16, 2048), (1, 1), (16, 2048), (1, 256)),
    "long K": ((2, 32), (2, 32), (1024, 32768), (1, 32)),
    "short K": ((32, 512), (32, 512), (1, 16), (1, 64)),
    "batch 1": ((16, 768), (16, 768), (16, 768), (1, 1)),
}


def _between(rng: Random, family: str) -> str:
    while True:
        m, n, k, batch = (_spread(rng, *bounds) for bounds in FAMILIES[family])
        if rng.random() < 0.5:
            m, n = n, m
        name = _gemm(rng, rng.choice("sc"), m, n, k, batch)
        if Case.parse(name).flops <= MAX_GEMM_FLOPS:
            return name


LAYERS = ("scores", "context", "decode scores", "decode context", "decode weights", "experts")


def _matmul(rng: Random, layer: str, kind: str) -> str:
    while True:
        head = rng.choice([64, 80, 96, 128])
        groups, group = rng.choice([2, 4, 8]), rng.choice([1, 1, 2, 4, 8])
        heads = f"{groups}x{group}@{groups}x1"  # A group's query heads share keys and values.
        prompt, past = _spread(rng, 32, 512), _spread(rng, 128, 4096)
        inner, outer = 128 * _spread(rng, 4, 32), 128 * _spread(rng, 4, 32)
        weights = rng.choice(["NN", "NT"])
        shapes = {
            "scores": f"NT:{prompt}x{prompt}x{head}:{heads}",
            "context": f"NN:{prompt}x{head}x{prompt}:{heads}",
            "decode scores": f"NT:1x{past}x{head}:{heads}",
            "decode context": f"NN:1x{head}x{past}:{heads}",
            "decode weights": f"{weights}:1x{outer}x{inner}:{_spread(rng, 1, 16)}@1",
            "experts": f"{weights}:{_spread(rng, 2, 64)}x{outer}x{inner}:{groups}",
        }
        name = f"{kind}:{shapes[layer]}"
        if Case.parse(name).flops <= MAX_MATMUL_FLOPS:
            return name
