"""The profile that makes a player latch a topic."""

from rosbags.interfaces import (
    Qos,
    QosDurability,
    QosHistory,
    QosLiveliness,
    QosReliability,
    QosTime,
)

_UNSET = QosTime(0, 0)
LATCHED = Qos(
    QosHistory.KEEP_LAST, 1, QosReliability.RELIABLE, QosDurability.TRANSIENT_LOCAL,
    _UNSET, _UNSET, QosLiveliness.AUTOMATIC, _UNSET, False,
)  # fmt: skip
