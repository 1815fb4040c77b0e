"""The constants of the claims in workloads/."""

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Generator = np.random.Generator

NOISE = 0.25
RIDGES = np.geomspace(1e-3, 1, 50)
TIMES = np.geomspace(0.1, 100, 50)
KERNEL_DIMENSION = 20
KERNEL_RIDGE = 0.001


def sizes(n: int, *ratios: float) -> list[int]:
    return [round(ratio * n) for ratio in ratios]


def sweep_features(n: int) -> list[int]:
    return [step * n // 20 for step in range(1, 61) if step != 20]


def mixture_features(n: int) -> list[int]:
    return sizes(n, 0.1, 0.2, 0.3, 0.7, 0.8, 1, 1.5, 2)


def denoising_features(n: int) -> list[int]:
    return sizes(n, 0.2, 0.4, 0.5, 0.6, 0.8, 1)


def modeled_columns(n: int) -> list[int]:
    return sizes(n, 0.2, 0.4, 0.6, 0.8, 1.2, 1.5, 2, 2.5)


def widths(n: int) -> list[int]:
    return sizes(n, 0.25, 0.5, 1.5, 2)


def decaying_spectrum(n: int) -> Array:
    return (np.arange(1.0, 2 * n + 1) / n) ** -0.5


def unit_rows(rng: Generator, *shape: int) -> Array:
    rows = rng.standard_normal(shape)
    rows /= np.linalg.norm(rows, axis=-1, keepdims=True)
    return rows


def arc_cosine(cosines: Array) -> Array:
    cosines = np.clip(cosines, -1, 1)
    moments: Array = (cosines * np.arccos(-cosines) + np.sqrt(1 - cosines * cosines)) / (2 * np.pi)
    return moments


def signed_rows(rng: Generator, n: int) -> Array:
    """Inputs times their logistic labels."""
    x = rng.standard_normal((n, round(0.8 * n)))
    return x * np.where(rng.logistic(size=n) < 2 * x[:, 0], 1.0, -1.0)[:, None]
