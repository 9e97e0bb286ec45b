"""Square crops round the boxes, for the picker and for its training alike."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from tea_shoot_detector.camera.depth import zero_where_unknown
from tea_shoot_detector.detection.boxes import box_centres, box_sizes_wh

CROP_SIZE = 48
MAP_SIZE = 24  # of the mask and the depth
MARGIN = 1.4  # the cut point lies below a tight box
MAX_SHRINKING = 1.7  # sampling more sparsely than this would miss a stem
_CROPS_PER_CALL = 512  # OpenCV's remap takes under 32768 rows


@dataclass(frozen=True)
class Windows:
    """Crop coordinates run from -0.5 to 0.5 across a window."""

    centres: NDArray  # (N, 2), from the image's corner
    sides: NDArray  # (N,)
    box_shares: NDArray  # (N, 2) the box's width and height, in crop coordinates

    @classmethod
    def around(cls, boxes: NDArray) -> "Windows":
        sizes = box_sizes_wh(boxes).astype(np.float32)
        sides = np.maximum(sizes.max(axis=1), 2) * MARGIN
        return cls(box_centres(boxes).astype(np.float32), sides, sizes / sides[:, None])

    def to_pixels(self, points: NDArray) -> NDArray:
        """(N, K, 2) crop coordinates to pixels, with the first pixel's centre at 0."""
        return self.centres[:, None] + points * self.sides[:, None, None] - 0.5

    def from_pixels(self, uv: NDArray) -> NDArray:
        return (uv + 0.5 - self.centres[:, None]) / self.sides[:, None, None]

    def colour(self, rgb: NDArray) -> NDArray:
        """(N, CROP_SIZE, CROP_SIZE, 3)."""
        crops = np.empty((len(self.sides), CROP_SIZE, CROP_SIZE, 3), np.uint8)
        levels = np.ceil(np.log2(self.sides / (CROP_SIZE * MAX_SHRINKING))).clip(0).astype(int)
        full_wh, image = np.array(rgb.shape[1::-1]), rgb
        for level in range(levels.max(initial=-1) + 1):
            if level:
                image = cv2.resize(
                    image, (max(image.shape[1] // 2, 1), max(image.shape[0] // 2, 1))
                )
            rows = np.flatnonzero(levels == level)
            crops[rows] = self._sample(image, full_wh, rows, CROP_SIZE, cv2.INTER_LINEAR)
        return crops

    def nearest(self, plane: NDArray, image_wh: tuple[int, int], size: int = MAP_SIZE) -> NDArray:
        """(N, size, size) of a map that is aligned with the image, at any resolution."""
        rows = np.arange(len(self.sides))
        return self._sample(plane, np.array(image_wh), rows, size, cv2.INTER_NEAREST)

    def depth(self, depth_m: NDArray, image_wh: tuple[int, int]) -> NDArray:
        return zero_where_unknown(self.nearest(depth_m, image_wh))

    def facts(self, focal_length: float) -> NDArray:
        """(N, 4): the box's shares, how finely the crop was seen, and its distance in sides."""
        columns = [self.box_shares, np.log(self.sides / CROP_SIZE), focal_length / self.sides]
        return np.column_stack(columns).astype(np.float32)

    def _sample(
        self, image: NDArray, full_wh: NDArray, rows: NDArray, size: int, interpolation: int
    ) -> NDArray:
        scale = (np.array(image.shape[1::-1]) / full_wh).astype(np.float32)
        offsets = self.sides[rows, None] * cell_centres(size)
        x, y = ((self.centres[rows, i, None] + offsets) * scale[i] - 0.5 for i in (0, 1))
        crops = np.empty((len(rows), size, size, *image.shape[2:]), image.dtype)
        for start in range(0, len(rows), _CROPS_PER_CALL):
            part = slice(start, start + _CROPS_PER_CALL)
            map_x = np.repeat(x[part], size, axis=0)
            map_y = np.repeat(y[part].reshape(-1, 1), size, axis=1)
            crops[part] = cv2.remap(image, map_x, map_y, interpolation).reshape(crops[part].shape)
        return crops


def cell_centres(size: int) -> NDArray:
    """Crop coordinates of the rows, or the columns, of a `size` by `size` map."""
    return (np.arange(size, dtype=np.float32) + 0.5) / size - 0.5
