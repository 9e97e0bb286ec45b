from click.testing import CliRunner

from tea_shoot_detector import Detector
from tea_shoot_detector.evaluation.datasets import read_split
from tea_shoot_detector.evaluation.metrics import compare_photos, score
from tea_shoot_training.cli import main

SMALL_STEPS = ["input_size=128", "crop_size=96", "batch_size=8", "colour=0.2", "learning_rate=4e-3"]


def tea_train(*words):
    return CliRunner().invoke(main, [str(word) for word in words], catch_exceptions=False)


def ap50(model, data):
    detector = Detector(model)
    return score(compare_photos(detector, *read_split(data, "valid"))).ap50
