"""Fresh data, one library call and one draw of the noise at each point."""

import csv
from pathlib import Path

import numpy as np
from scipy.optimize import nnls

from . import problems
from .problems import NOISE, Array, Generator, unit_rows

TEST_POINTS = 1000


def labels(rng: Generator, clean: Array, variance: float = NOISE) -> Array:
    return clean + float(np.sqrt(variance)) * rng.standard_normal(len(clean))


def ridge_fit(x: Array, y: Array, ridge: float) -> Array:
    return np.linalg.solve(x.T @ x + ridge * len(x) * np.eye(x.shape[1]), x.T @ y).astype(float, copy=False)


def least_squares(rng: Generator, n: int, d: int = 0) -> Array:
    x, beta = rng.standard_normal((n, d or n // 2)), unit_rows(rng, d or n // 2)
    return np.array([np.sum((np.linalg.lstsq(x, labels(rng, x @ beta))[0] - beta) ** 2)])


def ridge(rng: Generator, n: int) -> Array:
    spectrum = 1 / np.arange(1.0, n // 2 + 1)
    x, beta = rng.standard_normal((n, n // 2)) * np.sqrt(spectrum), unit_rows(rng, n // 2)
    return np.array([spectrum @ (ridge_fit(x, labels(rng, x @ beta), 0.01) - beta) ** 2])


def sweep(rng: Generator, n: int) -> Array:
    return np.concatenate([least_squares(rng, n, d) for d in problems.sweep_features(n)])


def ridge_path(rng: Generator, n: int) -> Array:
    spectrum, risks = problems.decaying_spectrum(n), []
    for penalty in problems.RIDGES:
        x, beta = rng.standard_normal((n, 2 * n)) * np.sqrt(spectrum), np.full(2 * n, spectrum.sum() ** -0.5)
        risks.append(spectrum @ (ridge_fit(x, labels(rng, x @ beta), penalty) - beta) ** 2)
    return np.array(risks)


def flow(rng: Generator, n: int) -> Array:
    x, beta = rng.standard_normal((n, 2 * n)), unit_rows(rng, 2 * n)
    y, (left, values, right) = labels(rng, x @ beta), np.linalg.svd(x, full_matrices=False)
    fits = [right.T @ (-np.expm1(-t * values**2 / n) / values * (left.T @ y)) for t in problems.TIMES]
    return np.array([np.sum((w - beta) ** 2) for w in fits])


def mixture(rng: Generator, n: int) -> Array:
    risks = []
    for d in problems.mixture_features(n):
        x, beta = rng.standard_normal((n, d)) / d**0.5, np.eye(1, d, 1)[0] * d**0.5
        x[n // 2 :] = np.outer(rng.standard_normal(n // 2), np.eye(1, d))
        error = np.linalg.lstsq(x, labels(rng, x @ beta, 1))[0] - beta
        risks.append(0.5 * error @ error / d + 0.5 * error[0] ** 2)
    return np.array(risks)


def denoising(rng: Generator, n: int) -> Array:
    risks = []
    for d in problems.denoising_features(n):
        u, target = unit_rows(rng, d), n**0.5 * unit_rows(rng, n)
        w = ridge_fit(np.outer(target, u) + rng.standard_normal((n, d)) / d**0.5, target, 1 / n)
        risks.append((1 - w @ u) ** 2 + w @ w / d)
    return np.array(risks)


def aliasing(rng: Generator, n: int) -> Array:
    designs = ((rng.standard_normal((n, 3 * n)), m) for m in problems.modeled_columns(n))
    return np.array([np.linalg.norm(np.linalg.pinv(x[:, :m]) @ x[:, m:], 2) for x, m in designs])


def features(rng: Generator, n: int) -> Array:
    risks = []
    for p in problems.widths(n):
        x, directions = rng.standard_normal((n + TEST_POINTS, n // 5)), unit_rows(rng, p, n // 5)
        phi = np.maximum(x @ directions.T, 0) / p**0.5
        w = ridge_fit(phi[:n], labels(rng, x[:n, 0]), 0.1 / n)
        risks.append(np.mean((phi[n:] @ w - x[n:, 0]) ** 2))
    return np.array(risks)


def kernel(rng: Generator, n: int) -> Array:
    x = unit_rows(rng, n + TEST_POINTS, problems.KERNEL_DIMENSION)
    gram, target = problems.arc_cosine(x @ x[:n].T), problems.KERNEL_DIMENSION**0.5 * x[:, 0]
    alpha = np.linalg.solve(gram[:n] + n * problems.KERNEL_RIDGE * np.eye(n), labels(rng, target[:n]))
    return np.array([np.mean((gram[n:] @ alpha - target[n:]) ** 2)])


def margin(rng: Generator, n: int) -> Array:
    rows = problems.signed_rows(rng, n)
    system = np.vstack([rows.T, np.ones(n)])
    weights, residual = nnls(system, np.eye(len(system))[-1])
    return np.array([residual**2 / np.linalg.norm(weights @ rows) if residual > 1e-7 else 0.0])


def network(rng: Generator, n: int, width: int = 64) -> Array:
    x, y = rng.standard_normal((n, 49), np.float32), rng.standard_normal((n, 10), np.float32)
    shapes = [(49, width), (width,), (width, 10), (10,)]
    weights, velocities = ([np.zeros(shape, np.float32) for shape in shapes] for _ in range(2))
    weights[0] += rng.standard_normal(shapes[0], np.float32) / 7
    for _ in range(300 + 1):
        hidden = np.maximum(x @ weights[0] + weights[1], 0)
        residual = (hidden @ weights[2] + weights[3] - y) / n
        back = (residual @ weights[2].T) * (hidden > 0)
        for index, gradient in enumerate([x.T @ back, back.sum(0), hidden.T @ residual, residual.sum(0)]):
            velocities[index] = 0.9 * velocities[index] + gradient
            weights[index] = weights[index] - 0.03 * velocities[index]
    return np.array([n * np.sum(residual**2)], float)


def sample_file(path: Path) -> float:
    with path.open() as file:
        return float(np.mean([float(row["risk"]) for row in csv.DictReader(file)]))
