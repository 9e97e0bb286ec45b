"""The light that reaches the camera. Vectors and colours are (3, H, W); scalars are (H, W)."""

import cv2
import numpy as np
from numpy.typing import NDArray

from tea_shoot_training.simulator.looks import Look, Weather
from tea_shoot_training.simulator.raycast import CLEARANCE, RayCaster
from tea_shoot_training.simulator.surfaces import sample
from tea_shoot_training.simulator.textures import layered_noise

GROUND_LEVEL = -0.6
FARTHEST = 30.0


def colour(*rgb: float) -> NDArray:
    return np.array(rgb, np.float32)[:, None, None]


def dot(first: NDArray, second: NDArray) -> NDArray:
    return first[0] * second[0] + first[1] * second[1] + first[2] * second[2]


def normalised(vectors: NDArray) -> NDArray:
    return vectors / np.sqrt(dot(vectors, vectors) + 1e-12)


def sunlit_share(caster: RayCaster, points: NDArray, look: Look) -> NDArray:
    """1 in full sun, 0 in the shadow of a leaf or of something large outside the picture."""
    weather, rng = look.weather, np.random.default_rng(look.seed)
    # The sun is half a degree wide, so shadows are soft enough to trace at half the resolution.
    sparse = np.moveaxis(points[:, ::2, ::2], 0, -1)
    toward = weather.sun_direction + 0.006 * rng.standard_normal(sparse.shape, np.float32)
    lit = caster.is_open(sparse + 3 * CLEARANCE * toward, toward).astype(np.float32)
    if weather.shaded_share:
        overhead = layered_noise(rng, (256, 256), 50)
        flat = sparse[..., :2] - sparse[..., 2:] * (toward[..., :2] / toward[..., 2:])
        cover = cv2.remap(overhead, flat * 150 + 128, None, cv2.INTER_LINEAR)
        lit *= ((cover - np.quantile(overhead, weather.shaded_share)) * 8).clip(0, 1)
    return cv2.resize(cv2.GaussianBlur(lit, (3, 3), 0.5), points.shape[:0:-1])


def shade_plants(
    surface: list[NDArray], texture: NDArray, to_eye: NDArray, sunlit: NDArray | None, look: Look
) -> NDArray:
    """`surface` holds the sampled shape sheets, then the colour sheet."""
    normal_and_youth, bump_and_leaf, sky_light, colour_and_blemish = surface
    youth, is_leaf, open_share = normal_and_youth[3], bump_and_leaf[3], sky_light[3]
    veins, mottle, slope, blemishes = texture
    palette, weather = look.palette, look.weather

    is_under = dot(normal_and_youth, to_eye) < 0
    normal = normal_and_youth[:3] + bump_and_leaf[:3] * (slope * (0.45 - 0.15 * youth))
    normal = normalised(normal) * (1 - 2 * is_under.astype(np.float32))
    underside = is_under * is_leaf

    albedo = colour_and_blemish[:3] * (1 + 0.13 * mottle)
    albedo += (albedo * 0.25 + colour(0.035, 0.05, 0.025)) * underside
    vein_share = veins * is_leaf * palette.vein_contrast
    albedo += (albedo * 0.45 + colour(0.14, 0.19, 0.055)) * vein_share
    blemish = ((blemishes - colour_and_blemish[3]) * 2).clip(0, 0.9)
    albedo += (colour(0.13, 0.065, 0.04) - albedo) * blemish
    # Thin young leaves glow with the light that falls on their far side.
    glow = albedo * colour(1.0, 1.0, 0.4) * ((0.2 + 0.4 * youth) * (0.3 + 0.7 * is_leaf))

    facing_sky = dot(normal, sky_light)
    toward_bright = dot(normal, weather.bright_side)
    front = (0.42 * open_share + 0.75 * facing_sky).clip(0) * (0.55 + 1.1 * toward_bright.clip(0))
    back = (0.42 * open_share - 0.75 * facing_sky).clip(0)
    back *= 0.6 + 1.1 * (-toward_bright).clip(0)
    bounced = 0.012 + 0.14 * np.sqrt(open_share)
    gloss = palette.gloss * (1 - 0.7 * underside) * (1 + 0.6 * youth) * (1 + 0.18 * mottle)
    gloss *= 1 - 0.7 * np.maximum(vein_share, blemish)
    sheen = gloss * _sky_reflection(normal, to_eye, open_share, weather)
    skylight = colour(*weather.sky) * (0.15 + open_share) ** weather.gloom
    light = skylight * (albedo * (front + bounced) + glow * back + sheen * colour(0.95, 1, 1.2))
    if sunlit is not None:
        facing_sun = dot(normal, weather.sun_direction)
        direct = albedo * facing_sun.clip(0) + glow * (-facing_sun).clip(0)
        direct += gloss * _sun_glint(normal, to_eye, weather) * (facing_sun * 4).clip(0, 1)
        scattered = albedo * colour(0.8, 1, 0.4) * (bounced * 0.5 * (1 - weather.shaded_share) ** 2)
        light += colour(*weather.sun) * (direct * sunlit + scattered)
    return light


def _sky_reflection(
    normal: NDArray, to_eye: NDArray, open_share: NDArray, weather: Weather
) -> NDArray:
    cosine = dot(normal, to_eye).clip(0, 1)
    mirrored = 2 * cosine * normal - to_eye
    grazing = np.square(np.square(1 - cosine))
    sees_sky = (mirrored[2] * 1.1 + 0.45).clip(0.04, 1) * open_share
    bright = np.exp(4 * (dot(mirrored, weather.bright_side) - 1))
    return (0.045 + 0.3 * grazing) * sees_sky * (0.8 + 3.2 * bright)


def _sun_glint(normal: NDArray, to_eye: NDArray, weather: Weather) -> NDArray:
    off_mirror = 1 - dot(normal, normalised(to_eye + colour(*weather.sun_direction)))
    return 0.32 / np.square(1 + 45 * off_mirror) + 0.035 / (1 + 8 * off_mirror)


def ground_distances(origin: NDArray, rays: NDArray) -> NDArray:
    falling = np.minimum(rays[2], -1e-6)
    return np.minimum(float(GROUND_LEVEL - origin[2]) / falling, FARTHEST)


def shade_background(points: NDArray, radius: float, look: Look) -> NDArray:
    """What shows in the gaps: the dark heart of the bush, soil, other rows, and the sky."""
    rng, palette, weather = np.random.default_rng(look.seed), look.palette, look.weather
    pattern = np.dstack([layered_noise(rng, (256, 256), grain) for grain in (6, 14, 60)])
    spread = np.hypot(points[0], points[1])
    # Far rows stand upright, so their pattern shrinks more slowly than flat ground's would.
    packing = 260 / (1 + 0.6 * spread)
    grit, leaves, patches = sample(pattern, points[0] * packing + 128, points[1] * packing + 128)
    foliage = colour(*palette.mature) + colour(*palette.young) * (leaves - 0.2).clip(0, 1) * 0.4
    is_soil = (patches * 3 - rng.uniform(0, 7)).clip(0, 1)
    albedo = (foliage + (colour(*palette.soil) - foliage) * is_soil) * np.exp(0.45 * grit)
    exposed = ((spread / radius - 1.1 + 0.2 * patches) * 0.9).clip(0.015, 0.8)
    ground = albedo * exposed * colour(*(weather.sky + 0.7 * weather.sun))
    return np.where(points[2] > GROUND_LEVEL + 0.01, colour(*weather.sky) * 2, ground)
