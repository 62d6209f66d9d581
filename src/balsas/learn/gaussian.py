"""One Gaussian with a full covariance, held as a mean and a whitening matrix."""

import numpy as np

from balsas.core.arrays import Array


def covariance(frames: Array) -> Array:
    """The sample covariance (divisor n − 1), with a tiny ridge in case a feature is constant."""
    found = np.atleast_2d(np.cov(frames, rowvar=False))
    ridged: Array = found + np.diag(1e-7 * np.diag(found) + 1e-12)
    return ridged


def whitening(covariance: Array) -> Array:
    """The triangular whitening matrix W of a covariance C, with W·Wᵀ = C⁻¹."""
    return np.triu(np.linalg.inv(np.linalg.cholesky(covariance)).T)


def mean_log_density(means: Array, whitenings: Array, frames: Array) -> Array:
    """The frames' mean log density under each of a stack of Gaussians.

    For one frame f it is −½[D·ln 2π + ln|C| + (f−μ)ᵀC⁻¹(f−μ)].
    """
    centre = frames.mean(axis=0, dtype=float)
    scatter = (frames - centre).T @ (frames - centre) / len(frames)
    offsets = np.einsum("nd,nde->ne", centre - means, whitenings)
    squares = traces(scatter, whitenings) + (offsets**2).sum(axis=1)
    log_determinants = -2 * np.log(np.diagonal(whitenings, axis1=1, axis2=2)).sum(axis=1)
    densities: Array = -(len(centre) * np.log(2 * np.pi) + log_determinants + squares) / 2
    return densities


def sphericity(whitenings: Array, other: Array) -> Array:
    """The sphericity distance from each of a stack of Gaussians to the covariance `other`.

    It is ln[tr(C₁C₂⁻¹)·tr(C₂C₁⁻¹)/D²].
    """
    roots = np.linalg.inv(whitenings).swapaxes(1, 2)  # R·Rᵀ = C
    product = traces(other, whitenings) * traces(np.linalg.inv(other), roots)
    distances: Array = np.log(product / len(other) ** 2)
    return distances


def traces(matrix: Array, factors: Array) -> Array:
    """Compute tr(matrix·F·Fᵀ) for each F in `factors`."""
    found: Array = (matrix @ factors * factors).sum(axis=(1, 2))
    return found
