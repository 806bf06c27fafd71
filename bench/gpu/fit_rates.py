"""Fits the GPU routes' rates to the timings that gpu_routes wrote, and prints src/cuda/rates.h."""

import argparse

import numpy as np
import pandas as pd
from scipy.optimize import least_squares

TABLES = {"direct": "Direct", "plain": "Plain", "split": "Split", "cuBLAS": "Library"}
FIRST_GUESS = (3.0, 0.1, 0.2, 0.05, 0.005, 1.0)


def price(rates: np.ndarray, work: pd.DataFrame) -> pd.Series:
    """The formula of src/cuda/cost.cpp."""
    launch, chain_step, block, step, scatter, memory = rates
    busiest = work.blocks * (block + work.steps * (step + work.scatter * scatter))
    limits = (work.steps * chain_step, busiest, work.memory_us * memory)
    return launch + np.sqrt(sum(limit**2 for limit in limits))


def fit(rows: pd.DataFrame) -> str:
    """One kernel's rates, by relative error, as an initialiser."""
    if rows.empty:
        return "{}"
    result = least_squares(
        lambda logs: rows.weight * np.log(price(np.exp(logs), rows) / rows.target_us),
        np.log(FIRST_GUESS),
        loss="soft_l1",
        f_scale=0.1,
        bounds=(-14, 4),
        max_nfev=60,
    )
    return "{" + ", ".join(f"{round(rate, 5):.3g}" for rate in np.exp(result.x)) + "}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("timings", help="the CSV file")
    parser.add_argument("gpu", help="the name of the GPU that was timed")
    arguments = parser.parse_args()

    rows = pd.read_csv(arguments.timings).dropna()
    rows["kind"] = rows.route.str.split().str[0]
    rows["is_complex"] = rows["shape"].str.startswith("c")
    library = rows.kind == "cuBLAS"
    rows["target_us"] = rows.measured_us.where(~library, rows.cublas_us)
    # It matters little how slow a route is that would never be chosen.
    best_us = rows.groupby("shape").measured_us.transform("min")
    rows["weight"] = (1.5 * best_us / rows.target_us).clip(upper=1).pow(0.7).where(~library, 1)
    guard_us = (rows.measured_us - rows.cublas_us)[library & rows.is_complex].median()

    print(f"// Written by bench/gpu/fit_rates.py, from {library.sum()} shapes measured on an")
    print(f"// {arguments.gpu}. A row is a variant of the route: FP32, then complex.")
    print('#pragma once\n\n#include "cuda/cost.h"\n\nnamespace tilewright::cuda {\n')
    for kind, name in TABLES.items():
        print(f"inline constexpr Rates k{name}Rates[][2] = {{")
        for _, variant in rows[rows.kind == kind].groupby("variant"):
            print(
                f"    {{{fit(variant[~variant.is_complex])}, {fit(variant[variant.is_complex])}}},"
            )
        print("};\n")
    print("// The passes that guard cuBLAS against misaligned complex matrices.")
    print(
        f"inline constexpr double kGuardUs = {guard_us:.1f};\n\n}}  // namespace tilewright::cuda"
    )


if __name__ == "__main__":
    main()
