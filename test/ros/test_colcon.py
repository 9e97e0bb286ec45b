import json
import os
import subprocess
import sys

from recording import ROOT
from tea_shoot_detector.camera.photos import write_image


def test_a_copying_colcon_build_runs_away_from_the_checkout(tmp_path, frame, shoots):
    """scripts/run has already shown that a build with --symlink-install works."""
    colcon = [sys.executable, "-m", "colcon", "build", "--paths", ROOT]
    subprocess.run(colcon, cwd=tmp_path, check=True)
    write_image(tmp_path / "a.png", frame.rgb)
    script = """source install/local_setup.bash
        python -c 'import tea_shoot_detector as t; print(t.__file__)'
        ros2 launch tea_shoot_detector detect.launch.py --show-args | grep -c max_uncertainty
        ros2 run tea_shoot_detector tea-shoot detect a.png --json -"""
    output = subprocess.check_output(["bash", "-ec", script], cwd=tmp_path, text=True)
    module, _, record = output.splitlines()
    assert os.path.realpath(module).startswith(str(tmp_path / "install"))
    assert len(json.loads(record)["shoots"]) == len(shoots)
