"""RViz markers for the pickable shoots."""

from geometry_msgs.msg import Point, Pose
from std_msgs.msg import ColorRGBA
from vision_msgs.msg import Detection3D, Detection3DArray
from visualization_msgs.msg import Marker, MarkerArray

from tea_shoot_detector import drawing
from tea_shoot_detector.ros.messages import set_xyz

APPROACH_LENGTH = 0.02
ARROW_SCALE = (0.001, 0.003, 0.004)


def shoot_markers(detections: Detection3DArray) -> MarkerArray:
    # Clearing first takes a plucked shoot off the screen at once.
    markers = [Marker(header=detections.header, action=Marker.DELETEALL)]
    for detection in detections.detections:
        markers += _markers_for(detection)
    return MarkerArray(markers=markers)


def _markers_for(shoot: Detection3D) -> list[Marker]:
    def marker(
        name: str, kind: int, pose: Pose, scale: tuple[float, ...], rgb: tuple[int, int, int]
    ) -> Marker:
        made = Marker(header=shoot.header, ns=name, id=int(shoot.id) % 2**31, type=kind, pose=pose)
        made.color = ColorRGBA(r=rgb[0] / 255, g=rgb[1] / 255, b=rgb[2] / 255, a=1.0)
        set_xyz(made.scale, scale)
        return made

    pose, size, middle = shoot.results[0].pose.pose, shoot.bbox.size, shoot.bbox.center
    box = marker("box", Marker.CUBE, middle, (size.x, size.y, size.z), drawing.PICKABLE)
    box.color.a = 0.2
    axis = marker("axis", Marker.ARROW, pose, ARROW_SCALE, drawing.AXIS)
    axis.points = [Point(), Point(z=size.z)]
    approach = marker("approach", Marker.ARROW, pose, ARROW_SCALE, drawing.BOX_ONLY)
    approach.points = [Point(x=APPROACH_LENGTH), Point()]
    label = marker("id", Marker.TEXT_VIEW_FACING, middle, (0.0, 0.0, 0.008), drawing.AXIS)
    label.text = shoot.id
    return [
        box,
        axis,
        approach,
        label,
        marker("cut", Marker.SPHERE, pose, (0.004,) * 3, drawing.CUT),
    ]
