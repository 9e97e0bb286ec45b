"""Vectors and rigid transforms. Quaternions are x, y, z, w, as in ROS."""

import numpy as np
from numpy.typing import ArrayLike, NDArray


def unit(vectors: NDArray) -> NDArray:
    """Normalise along the last axis."""
    return vectors / np.sqrt(np.einsum("...i,...i", vectors, vectors) + 1e-30)[..., None]


def squared_distances(first: NDArray, second: NDArray) -> NDArray:
    """(N, D) and (M, D) to (N, M)."""
    squared = np.zeros((len(first), len(second)), np.float32)
    for ours, theirs in zip(first.T.astype(np.float32), second.T.astype(np.float32), strict=True):
        squared += np.square(ours[:, None] - theirs)
    return squared


def outer(vectors: NDArray) -> NDArray:
    """(N, 3) to (N, 3, 3): the covariance of an error along each vector."""
    return vectors[:, :, None] * vectors[:, None]


def across(vectors: NDArray, axes: NDArray) -> NDArray:
    """The unit part of `vectors` that is perpendicular to the unit `axes`."""
    return unit(vectors - axes * np.einsum("...i,...i", vectors, axes)[..., None])


def any_across(axes: NDArray) -> NDArray:
    """Some unit vector perpendicular to each of the unit `axes`."""
    return across(np.eye(3)[np.abs(axes).argmin(axis=-1)], axes)


def rotations_from_axes(x_axes: NDArray, z_axes: NDArray) -> NDArray:
    """(..., 3, 3) right-handed rotations with these perpendicular unit columns."""
    return np.stack([x_axes, np.cross(z_axes, x_axes), z_axes], axis=-1)


def to_quaternions(rotations: NDArray) -> NDArray:
    """(N, 3, 3) to (N, 4)."""
    trace = np.trace(rotations, axis1=1, axis2=2)[:, None, None]
    transposed = rotations.transpose(0, 2, 1)
    # This matrix is 4 q q'. Its largest row gives q with the least rounding.
    products = np.empty((len(rotations), 4, 4))
    products[:, :3, :3] = rotations + transposed + (1 - trace) * np.eye(3)
    products[:, :3, 3] = products[:, 3, :3] = (rotations - transposed)[:, [2, 0, 1], [1, 2, 0]]
    products[:, 3, 3] = 1 + trace[:, 0, 0]
    largest = products.diagonal(axis1=1, axis2=2).argmax(axis=1)
    return unit(products[np.arange(len(products)), largest])


def rigid_transform(translation: ArrayLike, quaternion: ArrayLike) -> NDArray:
    """The (4, 4) matrix that turns, then moves."""
    x, y, z, w = unit(np.asarray(quaternion, float))
    skew = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    matrix = np.eye(4)
    matrix[:3, :3] += 2 * w * skew + 2 * skew @ skew
    matrix[:3, 3] = translation
    return matrix


def is_rigid(matrix: NDArray) -> bool:
    if getattr(matrix, "shape", None) != (4, 4) or not np.isfinite(matrix).all():
        return False
    return bool(
        np.abs(matrix[:, :3].T @ matrix[:, :3] - np.eye(3)).max() < 1e-3 and matrix[3, 3] == 1
    )


def transform_points(matrix: NDArray, points: NDArray) -> NDArray:
    return points @ matrix[:3, :3].T + matrix[:3, 3]
