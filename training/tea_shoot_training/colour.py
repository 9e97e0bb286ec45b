"""Makes a picture look as if another camera had taken it, in other light."""

import cv2
import numpy as np
from numpy.typing import NDArray

_LEVELS = np.linspace(0, 1, 256)[:, None]


def vary_colour(rgb: NDArray, rng: np.random.Generator, strength: float) -> NDArray:
    """Change hue, saturation, white balance, exposure, tone, focus and noise."""

    def factor(spread: float, count: int | None = None) -> NDArray:
        return np.exp(rng.uniform(-spread, spread, count) * strength)

    # Now and then any hue at all, so that shape must tell a shoot: cultivars differ in colour.
    turn = rng.uniform(-1, 1) * strength * (np.pi if rng.random() < 0.08 else 0.35)
    rgb = cv2.transform(rgb, _hue_and_saturation(turn, float(factor(0.5))))
    floor = rng.uniform(-0.08, 0.06) * strength
    # A picture that is already bright would burn out.
    gain = min(float(factor(0.3)), max(170 / (rgb[::8, ::8].mean() + 1), 1.0))
    curves = floor + (1 - floor) * _LEVELS ** factor(0.35) * gain * factor(0.12, 3)
    rgb = cv2.LUT(rgb, (curves.clip(0, 1) * 255).round().astype(np.uint8)[:, None])
    if rng.random() < 0.3 * strength:
        blurred = cv2.GaussianBlur(rgb, (0, 0), rng.uniform(0.4, 1.2))
        rgb = blurred if rng.random() < 0.6 else cv2.addWeighted(rgb, 2, blurred, -1, 0)
    if rng.random() < 0.2 * strength:
        amplitude = int(rng.integers(2, 12))
        noise = rng.integers(0, 2 * amplitude + 1, rgb.shape, np.uint8)
        rgb = cv2.addWeighted(rgb, 1, noise, 1, -amplitude)
    return rgb


def _hue_and_saturation(turn: float, saturation: float) -> NDArray:
    """The (3, 3) matrix that turns RGB about the grey axis, and scales the distance from it."""
    grey = np.full((3, 3), 1 / 3)
    rotation = cv2.Rodrigues(np.full(3, turn / np.sqrt(3)))[0]
    return grey + saturation * (rotation - grey)
