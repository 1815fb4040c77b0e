"""One trial of each workload in NumPy. Each returns the risk at every point."""

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import blas, lapack

Array = NDArray[np.float64]

SAMPLES = 400
FEATURES = [d for d in range(20, 1201, 20) if d != SAMPLES]
NOISE = 0.5


def draw(rng: np.random.Generator, n: int, scales: Array) -> tuple[Array, Array, Array]:
    beta = rng.standard_normal(len(scales))
    beta /= np.linalg.norm(beta)
    x = rng.standard_normal((n, len(scales)))
    if scales[-1] != 1:
        x *= scales
    return x, x @ beta + NOISE * rng.standard_normal(n), beta


def least_squares(rng: np.random.Generator, n: int, d: int) -> Array:
    x, y, beta = draw(rng, n, np.ones(d))
    return np.array([np.sum((np.linalg.lstsq(x, y)[0] - beta) ** 2)])


def ridge(rng: np.random.Generator, n: int, spectrum: Array) -> Array:
    x, y, beta = draw(rng, n, np.sqrt(spectrum))
    w = np.linalg.solve(x.T @ x + 0.01 * n * np.eye(len(spectrum)), x.T @ y)
    return np.array([np.sum(spectrum * (w - beta) ** 2)])


def sweep_script(rng: np.random.Generator) -> Array:
    """Fresh data and `lstsq` at each point, as the repositories of papers do it."""
    return np.concatenate([least_squares(rng, SAMPLES, d) for d in FEATURES])


def sweep_tuned(rng: np.random.Generator) -> Array:
    """One draw with the noise averaged out: nested Cholesky, then Woodbury updates."""
    x = rng.standard_normal((FEATURES[-1], SAMPLES)).T
    tall = [d for d in FEATURES if d < SAMPLES]
    factor = lapack.dpotrf(blas.dsyrk(1.0, x[:, : tall[-1]], trans=1, lower=1), lower=1, overwrite_a=1)[0]
    inverse = lapack.dtrtri(factor, lower=1, overwrite_c=1)[0]
    traces = np.cumsum(np.einsum("ij,ij->i", inverse, inverse))
    risks = [NOISE**2 * traces[d - 1] for d in tall]

    wide = FEATURES[len(tall) :]
    factor = lapack.dpotrf(blas.dsyrk(1.0, x[:, : wide[0]], lower=1), lower=1, overwrite_a=1)[0]
    inverse = lapack.dpotri(factor, lower=1, overwrite_c=1)[0]
    for start, end in zip([wide[0], *wide], wide, strict=False):
        if end > start:
            solved = blas.dsymm(1.0, inverse, x[:, start:end], lower=1)
            capacitance = lapack.dpotrf(np.eye(end - start) + blas.dgemm(1.0, x[:, start:end], solved, trans_a=1))[0]
            solved = blas.dtrsm(1.0, capacitance, solved, side=1, overwrite_b=1)
            inverse = blas.dsyrk(-1.0, solved, beta=1.0, c=inverse, lower=1, overwrite_c=1)
        kept = x[:, 0] @ blas.dsymv(1.0, inverse, x[:, 0], lower=1)
        risks.append(1 - kept + NOISE**2 * np.trace(inverse))
    return np.array(risks)
