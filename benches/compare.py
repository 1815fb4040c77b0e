"""Times ddcheck against NumPy on one thread, checks that they agree, and prints the ratios.

Usage: python benches/compare.py [--ddcheck PATH] [--sizes N ...] [WORKLOAD ...]
"""

import argparse
import csv
import inspect
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

# OpenBLAS reads these when it loads: one thread, and the kernel that it finds best.
os.environ["OPENBLAS_NUM_THREADS"] = "1"
os.environ.pop("OPENBLAS_CORETYPE", None)
os.environ.pop("OPENBLAS_L2_SIZE", None)

import numpy as np
from baselines import scripts, tuned
from baselines.problems import Array, Generator

CLAIMS = Path(__file__).parent / "workloads"
# Each workload's claim and baselines share a name. Then come its quantity and ddcheck's options.
WORKLOADS = {
    "sweep": ("sweep", "risk", []),
    "sweep-dense": ("sweep", "risk", ["--engine=dense"]),
    "ridge-path": ("ridge_path", "risk", []),
    "mixture": ("mixture", "risk", []),
    "denoising": ("denoising", "risk", []),
    "aliasing": ("aliasing", "aliasing_norm", []),
    "features": ("features", "risk", []),
    "kernel": ("kernel", "risk", []),
    "flow": ("flow", "risk", []),
    "margin": ("margin", "margin", []),
    "network": ("network", "train_error", []),
    "least-squares": ("least_squares", "risk", []),
    "ridge": ("ridge", "risk", []),
}
SECONDS = 0.3
LARGEST_SCRIPT = 400
LARGEST_BATCHED = 100
BATCH = 64

# Seconds per trial, and the values by trial and point.
Timed = tuple[float, Array]


def time_numpy(trial: Callable[[Generator], Array]) -> Timed:
    """The best of several stretches, so that other work on the machine counts against neither side."""
    # SFC64 draws normal numbers faster than the default generator.
    rng, times = np.random.Generator(np.random.SFC64(0)), list[float]()
    values: list[Array] = []
    while len(times) < 3 and sum(times) < 2:
        start, before = time.perf_counter(), len(values)
        while time.perf_counter() - start < SECONDS:
            values.extend(np.atleast_2d(trial(rng)))
        times.append((time.perf_counter() - start) / (len(values) - before))
    return min(times), np.array(values)


def run(command: list[str]) -> tuple[float, str]:
    with tempfile.TemporaryFile("w+") as output:
        start = time.perf_counter()
        subprocess.run([*command, "--threads=1"], stdout=output, check=True)
        elapsed = time.perf_counter() - start
        output.seek(0)
        return elapsed, output.read()


def time_ddcheck(command: list[str], quantity: str) -> Timed:
    """The time includes starting the program and writing its CSV."""
    trials = 2
    elapsed, text = run([*command, f"--trials={trials}"])
    while elapsed < 2 * SECONDS:
        trials = int(trials * max(2, 2 * SECONDS / elapsed))
        elapsed, text = run([*command, f"--trials={trials}"])
    if elapsed < 3:
        elapsed = min(elapsed, run([*command, f"--trials={trials}"])[0])
    values = [float(row[quantity]) for row in csv.DictReader(text.splitlines())]
    return elapsed / trials, np.array(values).reshape(trials, -1)


def require_agreement(workload: str, ours: Array, theirs: Array, slack: float) -> None:
    """A few trials say little of their own spread, so `slack` allows a relative gap beside it."""
    spread = np.maximum(ours.std(axis=0), theirs.std(axis=0))
    allowed = 6 * spread * np.sqrt(1 / len(ours) + 1 / len(theirs)) + slack * ours.mean(axis=0)
    if np.any(np.abs(ours.mean(axis=0) - theirs.mean(axis=0)) > allowed):
        sys.exit(f"{workload}: the two sides disagree\n{ours.mean(axis=0)}\n{theirs.mean(axis=0)}")


def print_row(workload: str, size: int, ours: float, best: float, script: float | None) -> None:
    against_script = "" if script is None else f"{script / ours:,.1f}"
    print(
        f"| {workload} | {size} | {1e3 * ours:.4g} | {1e3 * best:.4g} | {best / ours:.1f} | {against_script} |",
        flush=True,
    )


def compare(ddcheck: str, workload: str, n: int) -> None:
    name, quantity, options = WORKLOADS[workload]
    command = [ddcheck, "simulate", str(CLAIMS / f"{name}.toml"), "--averaged", f"--set=n={n}", *options]
    ours, expert = time_ddcheck(command, quantity), getattr(tuned, name)
    candidates = [partial(expert, n=n)]
    if n <= LARGEST_BATCHED and "batch" in inspect.signature(expert).parameters:
        candidates.append(partial(expert, n=n, batch=(BATCH,)))
    best = min(map(time_numpy, candidates), key=lambda timed: timed[0])
    require_agreement(workload, ours[1], best[1], 0.01 if len(best[1]) > 20 else 0.1)
    script = time_numpy(partial(getattr(scripts, name), n=n)) if n <= LARGEST_SCRIPT else None
    if script is not None:
        require_agreement(f"{workload} script", ours[1], script[1], 0.01 if len(script[1]) > 20 else 1)
    print_row(workload, n, ours[0], best[0], script and script[0])


def compare_sample_file(ddcheck: str, n: int) -> None:
    """A file of a thousand times n rows counts as one trial."""
    with tempfile.TemporaryDirectory() as folder:
        claim, path = shutil.copy(CLAIMS / "sample_file.toml", folder), Path(folder, "runs.csv")
        risks = np.random.default_rng(0).exponential(size=1000 * n).tolist()
        path.write_text("n,trial,risk\n" + "".join(f"40,{trial},{risk}\n" for trial, risk in enumerate(risks)))
        elapsed, record = min(run([ddcheck, "verify", str(claim), "--json"]) for _ in range(3))
        best = time_numpy(lambda _: np.array([tuned.sample_file(path)]))
        script = time_numpy(lambda _: np.array([scripts.sample_file(path)]))
    require_agreement(
        "sample-file", np.array([[json.loads(record)["claims"][0]["checks"][0]["estimate"]]]), best[1], 1e-9
    )
    print_row("sample-file", n, elapsed, best[0], script[0])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", default=[*WORKLOADS, "sample-file"])
    parser.add_argument("--ddcheck", default=str(Path(__file__).parent.parent / "target/release/ddcheck"))
    parser.add_argument("--sizes", nargs="+", type=int, default=[40, 400, 2000], help="multiples of 20")
    arguments = parser.parse_args()
    print("| Workload | n | ddcheck, ms | Tuned, ms | × tuned | × script |\n|---|--:|--:|--:|--:|--:|")
    for workload in arguments.workloads:
        for n in arguments.sizes:
            if workload == "sample-file":
                compare_sample_file(arguments.ddcheck, n)
            else:
                compare(arguments.ddcheck, workload, n)


if __name__ == "__main__":
    main()
