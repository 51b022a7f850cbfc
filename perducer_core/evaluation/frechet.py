"""The Fréchet distance between two sets of points, each taken as a Gaussian."""

import numpy as np


def frechet_distance(a: np.ndarray, b: np.ndarray, *, scalar_means: bool = False) -> float:
    """|m_a - m_b|² + tr(C_a + C_b - 2 (C_a C_b)^½), for two or more points each: [points, dim].

    With `scalar_means`, each mean is averaged over its dimensions too, as in the code of GTP's authors.
    """
    a, b = a.astype(np.float64), b.astype(np.float64)
    gap = a.mean() - b.mean() if scalar_means else a.mean(axis=0) - b.mean(axis=0)
    # With C = RᵀR, the root's trace is the sum of the singular values of R_a R_bᵀ. Unlike the matrix root,
    # that stays real and finite where the covariances are singular, which APE's always are.
    root_a, root_b = (np.linalg.qr(x - x.mean(axis=0), mode="r") / np.sqrt(len(x) - 1) for x in (a, b))
    shared = np.linalg.norm(root_a @ root_b.T, "nuc")
    return max(0.0, float(np.sum(gap**2) + np.sum(root_a**2) + np.sum(root_b**2) - 2 * shared))
