"""Faults that the user can mend. Each message names the cause."""

import re


class TeaShootError(Exception):
    """Base of every error that is shown as one line, without a traceback."""


class ModelError(TeaShootError):
    """A model file is missing, damaged or of another kind."""


class SettingsError(TeaShootError):
    """A setting is unknown or out of range."""


class InputError(TeaShootError):
    """An image, calibration, label file or bag cannot be used."""


def kind_of_problem(message: str) -> str:
    """Stamps and sizes differ from frame to frame; the problem is the same."""
    return re.sub(r"[-+\d.]+", "", message)
