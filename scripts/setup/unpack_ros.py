"""Unpacks only the open-source ROS 2 trees from the isaacsim-ros2 wheel."""

import sys
import zipfile

PREFIX = "isaacsim/exts/isaacsim.ros2.core/"

with zipfile.ZipFile(sys.argv[1]) as wheel:
    for member in wheel.infolist():
        inside = member.filename.removeprefix(PREFIX)
        if inside.startswith(("jazzy/", "humble/")) and "isaac_" not in inside:
            member.filename = inside
            wheel.extract(member, sys.argv[2])
