import os
from glob import glob

from setuptools import find_packages, setup

NAME = "tea_shoot_detector"
# From 4.12, OpenCV's wheels demand NumPy 2, which would break a robot's other nodes.
OPENCV_CAP = ",<4.12" if "ROS_DISTRO" in os.environ else ""
SHARED = ("launch", "config", "models", "samples")

setup(
    name=NAME,
    version="0.1.0",
    description="Finds tea shoots in colour and depth images, and publishes 3D picking poses.",
    license="Apache-2.0",
    python_requires=">=3.10",
    packages=find_packages(include=[NAME, f"{NAME}.*"]),
    package_data={NAME: ["py.typed"]},
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{NAME}"]),
        (f"share/{NAME}", ["package.xml"]),
        *((f"share/{NAME}/{part}", glob(f"{part}/*.*")) for part in SHARED),
    ],
    install_requires=[
        "click>=8.0",
        "faster-coco-eval>=1.6",
        # Later releases of these two demand a newer NumPy than Humble's.
        "contourpy<1.3; python_version < '3.11'",
        "matplotlib>=3.5,<3.9; python_version < '3.11'",
        "matplotlib>=3.6; python_version >= '3.11'",
        "lz4",
        "mcap>=1.2",
        "numpy>=1.21",
        "opencv-python-headless>=4.5,<4.12; python_version < '3.11'",
        f"opencv-python-headless>=4.5{OPENCV_CAP}; python_version >= '3.11'",
        "openvino>=2025.0",
        "pillow>=9.0",
        "pyyaml>=5.4",
        "rosbags>=0.11",
        "safetensors>=0.4",
        "tqdm>=4.57",
        "zstandard>=0.19",
    ],
    extras_require={"torch": ["torch"], "test": ["pytest"]},
    entry_points={
        "console_scripts": [
            f"detector_node = {NAME}.ros.main:main",
            f"play_bag = {NAME}.ros.player:main",
            f"tea-shoot = {NAME}.cli.main:main",
        ]
    },
)
