"""Takes pictures of a bush."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from tea_shoot_training.simulator import sensor, shading, surfaces
from tea_shoot_training.simulator.looks import Look
from tea_shoot_training.simulator.organs import NO_SHOOT
from tea_shoot_training.simulator.plants import Bush
from tea_shoot_training.simulator.raycast import RayCaster
from tea_shoot_training.simulator.stereo import match_depth
from tea_shoot_training.simulator.views import View

OVERSAMPLING = 1.5
TEXEL_METRES = 0.0003


@dataclass(frozen=True)
class Picture:
    rgb: NDArray
    true_depth: NDArray  # metres along Z; 0 for the sky
    shoot_map: NDArray  # the shoot that each pixel shows, or NO_SHOOT
    stereo_depth: NDArray | None  # metres; 0 where the matcher found nothing


class Scene:
    """A bush made ready for any number of pictures."""

    def __init__(self, bush: Bush, sky_light: NDArray | None = None) -> None:
        """Pass an earlier scene's `sky_light` when the bush has only swayed."""
        self.bush = bush
        self.caster = RayCaster(bush.organs)
        self.sky_light = self.caster.sky_light() if sky_light is None else sky_light
        self._sheets = surfaces.shape_sheets(bush.organs, self.sky_light)

    def photograph(
        self, view: View, look: Look, baseline: float | None, rng: np.random.Generator
    ) -> Picture:
        """With a `baseline` in metres, a second eye to the right gives stereo depth."""
        sheets = [*self._sheets, surfaces.colour_sheet(self.bush.organs, look)]
        light, depth, organs = self._trace(view, view.pose, look, sheets)
        exposure = sensor.auto_exposure(light, organs >= 0, look.optics)
        settings = (view.distance, exposure, look.optics, rng)
        rgb, stereo_depth = sensor.develop(light, depth, *settings), None
        if baseline is not None:
            beside = view.pose
            beside[:3, 3] += baseline * beside[:3, 0]
            right_light, right_depth, _ = self._trace(view, beside, look, sheets)
            right = sensor.develop(right_light, right_depth, *settings)
            stereo_depth = match_depth(rgb, right, view.camera.fx, baseline)
        true_depth = np.where(depth < shading.FARTHEST, depth, 0)
        return Picture(rgb, true_depth, self.shoots_of(organs), stereo_depth)

    def shoots_of(self, hit_organs: NDArray) -> NDArray:
        return np.append(self.bush.organs.shoots, NO_SHOOT)[hit_organs]

    def _trace(
        self, view: View, pose: NDArray, look: Look, sheets: list[NDArray]
    ) -> tuple[NDArray, NDArray, NDArray]:
        """Light (H, W, 3), depth and the organ seen, from a camera at `pose`."""
        size_wh = view.camera.size_wh
        fine = view.camera.resized(
            (round(size_wh[0] * OVERSAMPLING), round(size_wh[1] * OVERSAMPLING))
        )
        origin = pose[:3, 3].astype(np.float32)
        directions = cv2.transform(fine.pixel_rays(), pose[:3, :3])
        hits = self.caster.first_hits(origin, directions)
        rays, missed = np.stack(cv2.split(directions)), hits.organs < 0
        depth = np.where(missed, shading.ground_distances(origin, rays), hits.distances)
        points = origin[:, None, None] + rays * depth
        blur = max(0.35 * view.distance / fine.fx / TEXEL_METRES, 0.4)
        light = shading.shade_plants(
            surfaces.sample_sheets(sheets, hits),
            surfaces.sample_leaf_texture(hits, blur),
            -shading.normalised(rays),
            shading.sunlit_share(self.caster, points, look) if look.weather.sun.any() else None,
            look,
        )
        light = np.where(missed, shading.shade_background(points, self.bush.radius, look), light)
        light = cv2.resize(cv2.merge(list(light)), size_wh, interpolation=cv2.INTER_AREA)
        depth, organs = (
            cv2.resize(exact, size_wh, interpolation=cv2.INTER_NEAREST_EXACT)
            for exact in (depth, hits.organs)
        )
        return light, depth, organs
