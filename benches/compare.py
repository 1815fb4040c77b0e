"""Times `ddcheck simulate` against NumPy on one thread, checks that they agree, and prints the ratios.

Usage: python benches/compare.py [path of ddcheck]
"""

import csv
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

# OpenBLAS reads these when it loads: one thread, and the kernel that it finds best.
os.environ["OPENBLAS_NUM_THREADS"] = "1"
os.environ.pop("OPENBLAS_CORETYPE", None)
os.environ.pop("OPENBLAS_L2_SIZE", None)

import baselines
import numpy as np
from baselines import Array

HERE = Path(__file__).parent
DDCHECK = sys.argv[1] if len(sys.argv) > 1 else str(HERE.parent / "target/release/ddcheck")
REPEATS = 3

Timed = tuple[float, Array]


def time_numpy(trial: Callable[[np.random.Generator], Array], trials: int) -> Timed:
    """The best time per trial, and the risks by trial and point."""
    rng = np.random.default_rng(0)
    times, risks = [], []
    for _ in range(REPEATS):
        start = time.perf_counter()
        risks += [trial(rng) for _ in range(trials)]
        times.append((time.perf_counter() - start) / trials)
    return min(times), np.array(risks)


def time_ddcheck(claim: str, trials: int, *options: str) -> Timed:
    """The time includes starting the program and writing its CSV."""
    command = [DDCHECK, "simulate", str(HERE / claim), "--threads=1", f"--trials={trials}", *options]
    times = []
    with tempfile.TemporaryFile("w+") as output:
        for _ in range(REPEATS):
            output.seek(0)
            start = time.perf_counter()
            subprocess.run(command, stdout=output, check=True)
            times.append((time.perf_counter() - start) / trials)
        output.seek(0)
        risks = [float(row["risk"]) for row in csv.DictReader(output)]
    return min(times), np.array(risks).reshape(trials, -1)


def report(workload: str, ours: Timed, baseline: str, theirs: Timed) -> None:
    spread = np.maximum(ours[1].std(axis=0), theirs[1].std(axis=0))
    error = spread * np.sqrt(1 / len(ours[1]) + 1 / len(theirs[1]))
    if np.any(np.abs(ours[1].mean(axis=0) - theirs[1].mean(axis=0)) > 6 * error):
        sys.exit(f"{workload}: the risks differ from those of {baseline}")
    print(f"| {workload} | {1e3 * ours[0]:.3g} | {baseline} | {1e3 * theirs[0]:.4g} | {theirs[0] / ours[0]:.1f} |")


def compare_programs(n: int, trials: int) -> None:
    spectrum = 1 / np.arange(1.0, n // 2 + 1)
    loops: dict[str, Callable[[np.random.Generator], Array]] = {
        "least_squares": lambda rng: baselines.least_squares(rng, n, n // 2),
        "ridge": lambda rng: baselines.ridge(rng, n, spectrum),
    }
    for name, loop in loops.items():
        ours = time_ddcheck(f"{name}.toml", 5 * trials, f"--set=n={n}")
        report(f"program `{name}`, n = {n}", ours, "the same loop", time_numpy(loop, trials))


def main() -> None:
    print("| Workload | ms per trial | NumPy | ms per trial | Ratio |\n|---|--:|---|--:|--:|")
    script, tuned = time_numpy(baselines.sweep_script, 2), time_numpy(baselines.sweep_tuned, 30)
    for engine, trials in [("structured", 4000), ("dense", 100)]:
        raw = time_ddcheck("sweep.toml", trials, f"--engine={engine}")
        report(f"sweep, {engine}", raw, "script", script)
        averaged = time_ddcheck("sweep.toml", trials, f"--engine={engine}", "--averaged")
        report(f"sweep, {engine}, `--averaged`", averaged, "tuned", tuned)
    for n, trials in [(20, 20_000), (150, 300), (1000, 10)]:
        compare_programs(n, trials)


if __name__ == "__main__":
    main()
