"""Small vectors and rotations, spelt out: XLA fuses these, and not tiny matrix products."""

import jax.numpy as jnp
from jax import Array

from tabv.onboard.observation import Tensor


def dot(a: Tensor, b: Tensor) -> Array:
    return sum((a[i] * b[i] for i in range(1, len(a))), start=a[0] * b[0])


def cross(a: Tensor, b: Tensor) -> Array:
    return jnp.stack([a[i - 2] * b[i - 1] - a[i - 1] * b[i - 2] for i in range(3)])


def rotate(rotation: Array, vector: Tensor) -> Array:
    return dot(rotation.T, vector)


def rotation_matrix(quaternion_xyzw: Array) -> Array:
    x, y, z, w = quaternion_xyzw
    return 2.0 * jnp.array(
        [
            [0.5 - y * y - z * z, x * y - z * w, x * z + y * w],
            [x * y + z * w, 0.5 - x * x - z * z, y * z - x * w],
            [x * z - y * w, y * z + x * w, 0.5 - x * x - y * y],
        ]
    )


def spin(quaternion_xyzw: Array, angles_rad: Array) -> Array:
    """Turn about the body's own axes by a small rotation vector."""
    vector, w = quaternion_xyzw[:3], quaternion_xyzw[3]
    half = 0.5 * angles_rad
    turned = jnp.append(vector + w * half + cross(vector, half), w - dot(vector, half))
    return turned / jnp.sqrt(dot(turned, turned))
