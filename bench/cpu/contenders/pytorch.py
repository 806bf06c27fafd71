"""PyTorch's process. It takes the arguments and answers the requests that main.cpp does."""

import mmap
import sys
import time
from collections.abc import Callable

import torch

TYPES = {"fp16": torch.float16, "bf16": torch.bfloat16, "fp32": torch.float32}


def read_view(arena: mmap.mmap, words: list[str]) -> torch.Tensor:
    offset, *numbers = map(int, words[1:])
    elements = torch.frombuffer(arena, dtype=TYPES[words[0]], offset=offset)
    view = elements.as_strided(numbers[:4], numbers[4:])
    # Without leading axes of 1, matmul sees a shared matrix as one and folds the batch.
    while view.dim() > 2 and len(view) == 1:
        view = view[0]
    return view


def prepare(name: str, arena: mmap.mmap, words: list[str]) -> Callable[[], object]:
    a, b, c = (read_view(arena, words[start : start + 10]) for start in (5, 15, 25))
    if name == "pytorch_widened":
        return lambda: c.copy_(torch.matmul(a.float(), b.float()))
    return lambda: torch.matmul(a, b, out=c)


def seconds_per_call(call: Callable[[], object], at_least: float) -> float:
    start = time.perf_counter()
    done = 0
    while True:
        call()
        done += 1
        if (elapsed := time.perf_counter() - start) >= at_least:
            return elapsed / done


def serve(arena: mmap.mmap, name: str) -> None:
    print(f"PyTorch {torch.__version__}", flush=True)
    for line in sys.stdin:
        request, *words = line.split()
        if request == "prepare":
            call = prepare(name, arena, words)
            print("ready", flush=True)
        else:
            warm_up, seconds = map(float, words)
            if warm_up > 0:
                seconds_per_call(call, warm_up)
            print(seconds_per_call(call, seconds), flush=True)


if __name__ == "__main__":
    with torch.inference_mode():
        serve(mmap.mmap(int(sys.argv[1]), 0), sys.argv[2])
