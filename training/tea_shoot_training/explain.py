"""Grad-CAM (Selvaraju et al., 2017): where in a photo a detector finds its evidence."""

import cv2
import numpy as np
import torch
from numpy.typing import NDArray

from tea_shoot_detector.detection.letterbox import letterbox
from tea_shoot_detector.detection.model_files import DetectorInfo
from tea_shoot_detector.detection.torch_backend import to_network_input
from tea_shoot_detector.networks.heads import DetectorNetwork


def grad_cam(network: DetectorNetwork, info: DetectorInfo, rgb: NDArray) -> NDArray:
    """(H, W) from 0 to 1: the neck's three maps, weighted by their part in the confident scores."""
    padded, to_original = letterbox(rgb, info.input_size)
    features = network.features(to_network_input(torch.from_numpy(padded[None])))
    scores = [x.unflatten(1, (3, -1))[:, :, 4].sigmoid() for x in network.answer(features)]
    evidence = torch.stack([level[level >= info.confidence].sum() for level in scores]).sum()
    heat = np.zeros(padded.shape[:2], np.float32)
    for maps, slopes in zip(features[3:], torch.autograd.grad(evidence, features[3:]), strict=True):
        cam = (slopes.sum((2, 3), keepdim=True) * maps.detach()).sum(1)[0]
        # A head's large negative bias puts even shoots near zero, so count from the background.
        heat += cv2.resize((cam - cam.median()).relu().numpy(), heat.shape[::-1])
    width, height = np.rint(rgb.shape[1::-1] / to_original).astype(int)
    return cv2.resize(heat[:height, :width], rgb.shape[1::-1]) / max(heat.max(), 1e-9)


def overlay(rgb: NDArray, heat: NDArray) -> NDArray:
    colours = cv2.applyColorMap((255 * heat).astype(np.uint8), cv2.COLORMAP_TURBO)
    return cv2.addWeighted(rgb, 0.55, cv2.cvtColor(colours, cv2.COLOR_BGR2RGB), 0.45, 0)
