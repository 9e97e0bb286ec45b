"""From light to an 8-bit picture, with a small camera's faults."""

import cv2
import numpy as np
from numpy.typing import NDArray

from tea_shoot_training.simulator.looks import Optics

LUMINANCE = np.array([0.25, 0.65, 0.1], np.float32)
DEFOCUS_STEPS = (0.7, 1.5, 3.0, 6.0)  # pixels


def auto_exposure(light: NDArray, on_plants: NDArray, optics: Optics) -> float:
    """Meter on the leaves, and let the sky and the brightest patches burn out."""
    metered = light[::4, ::4][on_plants[::4, ::4]] if on_plants.mean() > 0.05 else light
    luminance = metered @ LUMINANCE
    middle = np.minimum(luminance, np.quantile(luminance, 0.85)).mean()
    return optics.brightness / float(max(middle, np.quantile(luminance, optics.metering) / 3.6))


def develop(
    light: NDArray,
    depth: NDArray,
    focus: float,
    exposure: float,
    optics: Optics,
    rng: np.random.Generator,
) -> NDArray:
    """Linear `light` (H, W, 3) to uint8 RGB."""
    height, width = depth.shape
    light = np.minimum(light * np.float32(exposure), 4)
    light = _smeared(_defocused(light, depth, focus, optics), optics.smear * width)
    y, x = np.ogrid[-1 : 1 : height * 1j, -1 : 1 : width * 1j]
    light *= (1 - optics.vignette * (x**2 + y**2) / 2).astype(np.float32)[..., None]
    grey = np.tile(LUMINANCE, (3, 1))
    mixing = (grey + optics.saturation * (np.eye(3) - grey)) * optics.white_balance
    light = cv2.transform(light, np.column_stack([mixing, optics.haze])).clip(1e-5)
    tone = cv2.pow(light / 0.18, optics.contrast / 2.2) * 0.46
    tone -= 0.3 * np.square((tone - 0.6).clip(0, 1.6))  # a soft shoulder
    noise = cv2.GaussianBlur(rng.standard_normal(tone.shape, np.float32), (3, 3), 0.6)
    tone += noise * (2 * optics.noise)
    blurred = cv2.GaussianBlur(tone, (0, 0), 1.2)
    tone = cv2.addWeighted(tone, 1 + optics.sharpening, blurred, -optics.sharpening, 0)
    return (tone.clip(0, 1) * 255 + 0.5).astype(np.uint8)


def _defocused(light: NDArray, depth: NDArray, focus: float, optics: Optics) -> NDArray:
    spread = optics.blur(depth, focus) * depth.shape[1]
    spread = cv2.GaussianBlur(spread.astype(np.float32), (0, 0), 1.0)
    result, previous = light, 0.0
    for step in DEFOCUS_STEPS:
        share = ((spread - previous) / (step - previous)).clip(0, 1)
        if share.any():
            result = cv2.blendLinear(
                cv2.GaussianBlur(light, (0, 0), step), result, share, 1 - share
            )
        previous = step
    return result


def _smeared(light: NDArray, shift_xy: NDArray) -> NDArray:
    reach = int(np.abs(shift_xy).max() / 2 + 0.5)
    if not reach:
        return light
    kernel = np.zeros((2 * reach + 1,) * 2, np.float32)
    x, y = (np.linspace(-shift_xy / 2, shift_xy / 2, 50) + reach).round().astype(int).T
    np.add.at(kernel, (y, x), 1 / 50)
    return cv2.filter2D(light, -1, kernel)
