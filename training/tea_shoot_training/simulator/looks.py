"""What differs between two pictures of one bush: cultivar, weather and camera. RGB is linear."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

# Reflectance of the newest leaves, and how often each cultivar is drawn.
CULTIVARS = {
    "green": ((0.23, 0.31, 0.04), 0.48),
    "deep green": ((0.13, 0.22, 0.04), 0.14),
    "pale green": ((0.27, 0.36, 0.12), 0.12),
    "yellow": ((0.46, 0.43, 0.05), 0.12),
    "purple": ((0.11, 0.045, 0.05), 0.08),
    "bronze": ((0.22, 0.15, 0.05), 0.06),
}


def _varied(rng: np.random.Generator, rgb: ArrayLike, tint: float, level: float = 0.0) -> NDArray:
    return (np.asarray(rgb) * np.exp(rng.normal(0, tint, 3) + rng.normal(0, level))).astype(
        np.float32
    )


def _from_above(rng: np.random.Generator, lowest_degrees: float) -> NDArray:
    height, bearing = np.radians(rng.uniform(lowest_degrees, 85)), rng.uniform(0, 2 * np.pi)
    flat = np.cos(height)
    return np.array([flat * np.cos(bearing), flat * np.sin(bearing), np.sin(height)], np.float32)


@dataclass(frozen=True)
class Palette:
    cultivar: str
    mature: NDArray
    young: NDArray
    bud: NDArray
    stalk: NDArray
    wood: NDArray
    soil: NDArray
    fading: float  # small: the leaves below a shoot are as bright as it is
    gloss: float
    vein_contrast: float
    weathered_share: float  # of mature leaves, turned tan or blotched

    @classmethod
    def random(cls, rng: np.random.Generator) -> "Palette":
        cultivar = str(rng.choice(list(CULTIVARS), p=[share for _, share in CULTIVARS.values()]))
        young = _varied(rng, CULTIVARS[cultivar][0], 0.1) * rng.uniform(0.65, 1.1)
        mature = _varied(rng, (0.042, 0.072, 0.026), 0.13, 0.22)
        down, green = rng.uniform(0, 0.45), rng.uniform(0, 0.7)
        return cls(
            cultivar=cultivar,
            mature=mature + young * float(rng.choice([0, rng.uniform(0, 0.3)], p=[0.7, 0.3])),
            young=young,
            bud=young * (1 - down) + _varied(rng, (0.36, 0.42, 0.2), 0.06) * down,
            stalk=young * (1 - green) + _varied(rng, (0.2, 0.26, 0.05), 0.12) * green,
            wood=_varied(
                rng, [(0.11, 0.042, 0.025), (0.14, 0.1, 0.07)][rng.random() < 0.3], 0.12, 0.3
            ),
            soil=_varied(rng, (0.2, 0.13, 0.08), 0.15, 0.4),
            fading=float(rng.choice([rng.uniform(0.4, 1), rng.uniform(1, 3)])),
            gloss=rng.uniform(0.45, 1.4),
            vein_contrast=rng.uniform(0.35, 1),
            weathered_share=float(rng.choice([0.02, rng.uniform(0, 0.35)])),
        )


@dataclass(frozen=True)
class Weather:
    sky: NDArray
    bright_side: NDArray  # where the sky is brightest
    sun: NDArray  # black under cloud
    sun_direction: NDArray
    gloom: float  # how much faster than the open sky the light fails inside the bush
    shaded_share: float  # of the bush, in the hard shadow of a tree or the robot

    @classmethod
    def random(cls, rng: np.random.Generator) -> "Weather":
        strength = rng.choice([0, rng.uniform(0.5, 2), rng.uniform(2, 7)], p=[0.45, 0.15, 0.4])
        blue = rng.uniform(0, 0.55)
        return cls(
            sky=_varied(rng, (1 - 0.5 * blue, 1, 1 + blue), 0.02),
            bright_side=_from_above(rng, 15),
            sun=_varied(rng, (1.05, 1, 0.85), 0.03) * np.float32(strength),
            sun_direction=_from_above(rng, 20),
            gloom=rng.uniform(0.1, 1.1),
            shaded_share=float(rng.choice([0, rng.uniform(0.3, 0.92)], p=[0.65, 0.35])),
        )


@dataclass(frozen=True)
class Optics:
    """Lengths are shares of the picture's width."""

    defocus: float  # the blur of a point at infinity
    softness: float
    smear: NDArray  # x, y
    white_balance: NDArray
    haze: NDArray
    brightness: float
    metering: float  # the share of the leaves that is kept from burning out
    contrast: float
    saturation: float
    vignette: float
    noise: float
    sharpening: float

    def blur(self, depth: NDArray, focus: float) -> NDArray:
        return np.hypot(self.defocus * np.abs(1 - focus / depth), self.softness)

    @classmethod
    def random(cls, rng: np.random.Generator) -> "Optics":
        cast = [(1, 1, 1), (1.08, 0.95, 1.25), (1.1, 1, 0.85)][rng.choice(3, p=[0.55, 0.35, 0.1])]
        return cls(
            defocus=float(
                rng.choice([rng.uniform(0, 0.003), rng.uniform(0.003, 0.01)], p=[0.7, 0.3])
            ),
            softness=rng.uniform(0, 0.0007),
            smear=rng.normal(0, 0.004, 2) * (rng.random() < 0.15),
            white_balance=_varied(rng, cast, 0.05),
            haze=_varied(rng, np.power(cast, 3), 0.1) * np.float32(rng.uniform(0, 0.016)),
            brightness=rng.uniform(0.08, 0.22),
            metering=float(rng.choice([0.85, 0.97, 0.995], p=[0.15, 0.35, 0.5])),
            contrast=rng.uniform(0.95, 1.4),
            saturation=rng.uniform(0.75, 1.3),
            vignette=rng.uniform(0, 0.4),
            noise=rng.uniform(0.002, 0.014),
            sharpening=rng.uniform(0, 0.7),
        )


@dataclass(frozen=True)
class Look:
    palette: Palette
    weather: Weather
    optics: Optics
    seed: int  # fixes each leaf's own tint and the ground's pattern

    @classmethod
    def random(cls, rng: np.random.Generator) -> "Look":
        parts = (Palette.random(rng), Weather.random(rng), Optics.random(rng))
        return cls(*parts, int(rng.integers(2**31)))
