"""The mathematics of ddcheck's dense engines, in direct calls to BLAS and LAPACK.

Draws and factorisations are shared over a sweep, and noise, target and test point are averaged out.
Functions that take `batch` also run that many trials at once, which is faster at small sizes.
"""

from functools import cache
from pathlib import Path

import numpy as np
from scipy.linalg import blas, lapack
from scipy.sparse.linalg import LinearOperator, eigsh
from scipy.special import roots_gegenbauer

from . import problems
from .problems import NOISE, Array, Generator, unit_rows

Batch = tuple[int, ...]


def columns(rng: Generator, n: int, d: int) -> Array:
    """A Gaussian matrix in LAPACK's order."""
    return rng.standard_normal((d, n)).T


def cholesky(symmetric: Array) -> Array:
    factor: Array = lapack.dpotrf(symmetric, lower=1)[0]
    return factor


def inverse(symmetric: Array, shift: float = 0) -> Array:
    shifted = symmetric + shift * np.eye(symmetric.shape[-1])
    if shifted.ndim > 2:
        return np.linalg.inv(shifted).astype(float, copy=False)
    lower = lapack.dpotri(cholesky(shifted.T), lower=1, overwrite_c=1)[0]
    full: Array = lower + np.tril(lower, -1).T
    return full


def inner(left: Array, right: Array) -> Array:
    products: Array = np.einsum("...ij,...ij->...", left, right)
    return products


def inverse_traces(x: Array, features: list[int]) -> tuple[Array, Array]:
    """tr (XᵀX)⁺ and the lost share of the first axis, at each width.

    The transposed square design gives the widths below the pole, and Woodbury updates those above.
    """
    n, traces, lost = len(x), np.zeros(features[-1] + 1), np.zeros(features[-1] + 1)
    factor = lapack.dtrtri(cholesky(blas.dsyrk(1.0, x[:, :n], lower=1)), lower=1, overwrite_c=1)[0]
    traces[1 : n + 1] = np.cumsum(np.einsum("ij,ij->i", factor, factor))
    factor, step = lapack.dlauum(factor, lower=1, overwrite_c=1)[0], max(40, n // 8)
    for start in range(n, features[-1], step):
        added, after = x[:, start : start + step], slice(start + 1, start + step + 1)
        solved = blas.dsymm(1.0, factor, added, lower=1)
        capacitance = cholesky(np.eye(added.shape[1]) + blas.dgemm(1.0, added, solved, trans_a=1))
        solved = blas.dtrsm(1.0, capacitance, solved, side=1, lower=1, trans_a=1, overwrite_b=1)
        traces[after] = traces[start] - np.cumsum(np.einsum("ij,ij->j", solved, solved))
        lost[after] = lost[start] + np.cumsum((x[:, 0] @ solved) ** 2)
        if start + step < features[-1]:
            factor = blas.dsyrk(-1.0, solved, beta=1.0, c=factor, lower=1, overwrite_c=1)
    return traces[features], lost[features]


def sweep(rng: Generator, n: int) -> Array:
    traces, lost = inverse_traces(columns(rng, n, 3 * n), problems.sweep_features(n))
    return lost + NOISE * traces


def mixture(rng: Generator, n: int) -> Array:
    """The rows on the line are rotated into one, and their error reaches the others as noise."""
    d, rows = np.array(problems.mixture_features(n)), n // 2
    traces, lost = inverse_traces(columns(rng, rows, d[-1] - 1), list(d - 1))
    line = 1 / (rng.chisquare(n - rows) + rng.gamma(np.maximum(rows - d + 1, 0) / 2, 2) / d)
    risks: Array = 0.5 * (lost + traces + line * (traces + 1) / d) + 0.5 * line
    return risks


def denoising(rng: Generator, n: int) -> Array:
    """With the signal on the first sample and axis, one Gram matrix serves every width."""
    noise, risks = columns(rng, n, n), []
    shared = blas.dsyrk(1.0, noise, trans=1, lower=1)
    for d in problems.denoising_features(n):
        gram, first = shared[:d, :d] / d, noise[0, :d] * (n / d) ** 0.5
        gram[:, 0] += first
        gram[0, 0] += first[0] + n
        gram[np.diag_indices(d)] += 1
        first[0] += n
        w = lapack.dposv(gram, first, lower=1, overwrite_a=1)[1]
        risks.append((1 - w[0]) ** 2 + w @ w / d)
    return np.array(risks)


def aliasing(rng: Generator, n: int, batch: Batch = ()) -> Array:
    """The top eigenvalue of the smaller Gram matrix of X⁺U; at large sizes, by Lanczos."""
    design, norms = rng.standard_normal((*batch, 3 * n, n)), []
    for m in problems.modeled_columns(n):
        x, u = design[..., :m, :], design[..., m:, :]
        if batch:
            whitened = np.linalg.solve(x @ x.mT, x) if m < n else np.linalg.inv(np.linalg.cholesky(x.mT @ x))
            operator = whitened @ u.mT
            norms.append(np.linalg.eigvalsh(operator @ operator.mT)[..., -1] ** 0.5)
            continue
        factor = cholesky((x @ x.T if m < n else x.T @ x).T)

        def apply(v: Array, x: Array = x, u: Array = u, factor: Array = factor) -> Array:
            if len(x) < n:
                return np.asarray(
                    lapack.dpotrs(factor, x @ (u @ (lapack.dpotrs(factor, v, lower=1)[0] @ x) @ u), lower=1)[0]
                )
            return np.asarray(blas.dtrsv(factor, u @ blas.dtrsv(factor, v, lower=1, trans=1) @ u, lower=1))

        implicit = LinearOperator(shape=factor.shape, matvec=apply, dtype=np.float64)
        norms.append(eigsh(implicit, 1, tol=1e-8, return_eigenvectors=False)[0] ** 0.5)
    return np.stack(norms, -1)


def ridge_path(rng: Generator, n: int, batch: Batch = ()) -> Array:
    spectrum = problems.decaying_spectrum(n)
    x = rng.standard_normal((*batch, n, 2 * n)) * np.sqrt(spectrum)
    values, vectors = np.linalg.eigh(x @ x.mT)
    rotated = (vectors.mT @ x) * np.sqrt(spectrum)
    test, gains = rotated @ rotated.mT, 1 / (values[..., None] + n * problems.RIDGES)
    # The entries of β have one size, so the labels' moments are the kernel's, and diagonal here.
    diagonal, signal = np.diagonal(test, 0, -1, -2)[..., None], 1 / spectrum.sum()
    risks: Array = 1 + np.sum(diagonal * gains * (gains * (signal * values[..., None] + NOISE) - 2 * signal), -2)
    return risks


def flow(rng: Generator, n: int, batch: Batch = ()) -> Array:
    """For isotropic inputs the eigenvalues suffice."""
    x = rng.standard_normal((*batch, n, 2 * n))
    values = np.linalg.eigvalsh(x @ x.mT)[..., None]
    fitted = -np.expm1(-values / n * problems.TIMES)
    risks: Array = 0.5 + np.sum((1 - fitted) ** 2 / (2 * n) + NOISE * fitted**2 / values, -2)
    return risks


def features(rng: Generator, n: int, batch: Batch = ()) -> Array:
    d, risks = n // 5, []
    x, directions = rng.standard_normal((*batch, n, d)), unit_rows(rng, *batch, 2 * n, d)
    every, moments = np.maximum(x @ directions.mT, 0), problems.arc_cosine(directions @ directions.mT)
    for p in problems.widths(n):
        phi, overlaps, test = every[..., :p], directions[..., :p, :] / 2, moments[..., :p, :p]
        operator = inverse(phi.mT @ phi, 0.1 * p) @ phi.mT if p < n else phi.mT @ inverse(phi @ phi.mT, 0.1 * p)
        weights, spread = operator @ x, test @ operator
        risks.append(1 + inner(weights, spread @ x - 2 * overlaps) / d + NOISE * inner(operator, spread))
    return np.stack(risks, -1)


@cache
def kernel_series() -> tuple[float, Array]:
    """The kernel's eigenvalue in degree 1, and a table of E k(x, a)·k(x, b) against the cosine of a and b."""
    d, grid = problems.KERNEL_DIMENSION, np.linspace(-1, 1, 2**16 + 1)
    nodes, weights = roots_gegenbauer(400, d / 2 - 1)
    places, weighted = np.r_[nodes, grid], weights / weights.sum() * problems.arc_cosine(nodes)
    earlier, last, table = 0 * places, 1 + 0 * places, 0 * grid
    for degree in range(30):
        table += (weighted @ last[:400]) ** 2 / (weights / weights.sum() @ last[:400] ** 2) * last[400:]
        earlier, last = last, ((2 * degree + d - 2) * places * last - degree * earlier) / (degree + d - 2)
    return weighted @ nodes, table


def kernel(rng: Generator, n: int, batch: Batch = ()) -> Array:
    x, (eigenvalue, table) = unit_rows(rng, *batch, n, problems.KERNEL_DIMENSION), kernel_series()
    cosines = x @ x.mT
    operator = inverse(problems.arc_cosine(cosines), n * problems.KERNEL_RIDGE)
    test, alpha = table[(cosines * 2**15 + (2**15 + 0.5)).astype(np.intp)], operator @ x
    risk = 1 + inner(alpha, test @ alpha - 2 * eigenvalue * x) + NOISE * inner(operator @ operator.mT, test)
    return np.asarray(risk)[..., None]


def margin(rng: Generator, n: int) -> Array:
    """Block pivoting on the dual, from the rows that least squares leaves short of the margin."""
    rows = problems.signed_rows(rng, n)
    products = rows @ rows.T / rows.shape[1] + 1
    active = rows @ rows.mean(0) < np.quantile(rows @ rows.mean(0), 0.6)
    for _ in range(100):
        weights = np.zeros(n)
        weights[active] = lapack.dposv(products[np.ix_(active, active)].T, np.ones(active.sum()), overwrite_a=1)[1]
        slacks = np.where(active, 0, products @ weights - 1)
        if weights.min() >= 0 and slacks.min() > -1e-12:
            break
        active = weights > 0
        active[np.argsort(slacks)[: min(np.sum(slacks < 0), rows.shape[1] - active.sum())]] = True
    direction = weights @ rows
    return np.array([max(0, (rows @ direction).min() / np.linalg.norm(direction))])


def least_squares(rng: Generator, n: int, batch: Batch = (), ridge: float = 0) -> Array:
    """The normal equations; with a ridge, on the spectrum 1/i."""
    spectrum = np.arange(1.0, n // 2 + 1) ** (-1 if ridge else 0)
    x, beta = rng.standard_normal((*batch, n, n // 2)), unit_rows(rng, *batch, n // 2)[..., None]
    if ridge:
        x *= np.sqrt(spectrum)
    gram, right = x.mT @ x + ridge * n * np.eye(n // 2), x.mT @ (x @ beta + 0.5 * rng.standard_normal((*batch, n, 1)))
    w = np.linalg.solve(gram, right) if batch else lapack.dposv(gram.T, right, overwrite_a=1)[1]
    risk: Array = spectrum @ (w - beta) ** 2
    return risk


def ridge(rng: Generator, n: int, batch: Batch = ()) -> Array:
    return least_squares(rng, n, batch, 0.01)


def network(rng: Generator, n: int, width: int = 64) -> Array:
    """One vector of weights, the first biases as an input, and no allocation in the loop."""
    x, y = rng.standard_normal((n, 50), np.float32), rng.standard_normal((n, 10), np.float32)
    weights, velocity, gradient = np.zeros((3, 60 * width + 10), np.float32)
    (first, second, bias), (d_first, d_second, d_bias) = (
        (part[: 50 * width].reshape(50, width), part[50 * width : -10].reshape(width, 10), part[-10:])
        for part in (weights, gradient)
    )
    x[:, 49], first[:49] = 1, rng.standard_normal((49, width), np.float32) / 7
    (hidden, back, zeros), residual = np.zeros((3, n, width), np.float32), np.empty_like(y)
    is_on = np.empty((n, width), bool)
    for _ in range(300 + 1):
        np.maximum(np.matmul(x, first, out=hidden), zeros, out=hidden)
        np.matmul(hidden, second, out=residual)
        residual += bias
        residual -= y
        np.multiply(np.matmul(residual, second.T, out=back), np.greater(hidden, 0, out=is_on), out=back)
        np.matmul(x.T, back, out=d_first)
        np.matmul(hidden.T, residual, out=d_second)
        np.matmul(x[:, 49], residual, out=d_bias)
        velocity *= 0.9
        velocity += gradient
        blas.saxpy(velocity, weights, a=-0.03 / n)
    return np.array([np.sum(residual**2) / n], float)


def sample_file(path: Path) -> float:
    return float(np.loadtxt(path, delimiter=",", skiprows=1, usecols=(0, 2))[:, 1].mean())
