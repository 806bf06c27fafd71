#!/usr/bin/env python3
"""Lists the inner loops of the x86 CPU kernels that spill a vector to the stack."""

import argparse
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path

INSTRUCTION = re.compile(r"^ *([0-9a-f]+):\t(.*)", re.MULTILINE)
JUMP = re.compile(r"j\w+ +([0-9a-f]+) ")
MULTIPLY = re.compile(r"vfn?madd|vpdp|vdpb|vpmadd")
SPILL = re.compile(r"[yz]mm\d+,-?\w*\(%rsp\)")
LEAST_MULTIPLIES = 4


def inner_loops(function: str) -> Iterator[list[str]]:
    """Those with at most one branch inside."""
    code = {int(address, 16): text for address, text in INSTRUCTION.findall(function)}
    for end, text in code.items():
        if (jump := JUMP.match(text)) and (start := int(jump[1], 16)) < end:
            body = [line for address, line in code.items() if start <= address < end]
            leaves = any(line.startswith(("jmp", "ret")) for line in body)
            if not leaves and sum(line.startswith("j") for line in body) <= 1:
                yield body


def report(path: Path) -> None:
    command = ["objdump", "--disassemble", "--demangle", "--no-show-raw-insn", str(path)]
    for function in subprocess.check_output(command, text=True).split("\n\n"):
        name = re.sub(r"^\w+ |tilewright::cpu::", "", function.partition("\n")[0])
        for body in inner_loops(function):
            multiplies = sum(bool(MULTIPLY.match(line)) for line in body)
            spills = sum(bool(SPILL.search(line)) for line in body)
            if spills and multiplies >= LEAST_MULTIPLIES:
                print(f"{spills} for {multiplies} multiplications in {name}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="a build folder")
    for path in sorted(parser.parse_args().build.glob("src/cpu/*/tilewright_avx*/simd/*.o")):
        report(path)
