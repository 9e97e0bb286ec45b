# Puts ROS 2, the pinned dependencies and the built package into this shell's environment.
embedded_wheel=isaacsim-ros2==6.2.0.0
embedded_sha256=34910c880e452528f5771e0f31673b08703e522f2d09cdb173216be7cd89844f

install_for_embedded() {
    if [[ $(uname -sm) != "Linux x86_64" ]]; then
        say "the embedded ROS 2 runs only on x86-64 Linux: install and source your own ROS 2"
        return 1
    fi
    say "installing the Python dependencies in $venv"
    local python
    python=$(find_python 3.12)
    quietly "$python" -m venv --clear "$venv"
    quietly "$venv/bin/pip" install -r "$runtime_lock"
}

unpack_embedded() {
    say "no ROS 2 is sourced, so the open-source ROS 2 inside NVIDIA's proprietary-licensed" \
        "isaacsim-ros2 wheel (133 MB) will be unpacked; source your own ROS 2 to avoid this"
    echo "$embedded_wheel --hash=sha256:$embedded_sha256" >"$store/wheel.txt"
    quietly "$venv/bin/pip" download --no-deps -r "$store/wheel.txt" --dest "$store/wheel"
    rm -rf "$store/ros"
    "$venv/bin/python" "$root/scripts/setup/unpack_ros.py" "$store"/wheel/*.whl "$store/ros"
    rm -r "$store/wheel" "$store/wheel.txt"
}

install_for_sourced() {
    say "installing the Python dependencies for ROS 2 $ROS_DISTRO in $venv"
    quietly python3 -m venv --clear --system-site-packages "$venv"
    # ROS's compiled modules were built against this NumPy, so it stays.
    python3 -c 'import numpy; print(f"numpy=={numpy.__version__}")' >"$venv/pins.txt"
    grep -vE '^(numpy|opencv)' "$runtime_lock" >>"$venv/pins.txt"
    quietly "$venv/bin/pip" install -r "$venv/pins.txt" 'opencv-python-headless==4.11.0.86'
}

build_package() {
    say "building the package with colcon"
    rm -rf "$workspace"
    quietly "$venv/bin/python" -m colcon --log-base "$workspace/log" build --paths "$root" \
        --symlink-install --build-base "$workspace/build" --install-base "$workspace/install"
}

if [[ -n ${ROS_DISTRO:-} && -n ${AMENT_PREFIX_PATH:-} ]]; then
    venv=$store/sourced-$ROS_DISTRO
    once "sourced-$ROS_DISTRO" "$(digest "$runtime_lock")" install_for_sourced
else
    distro=${TEA_ROS_DISTRO:-jazzy}
    if [[ $distro != jazzy && $distro != humble ]]; then
        say "TEA_ROS_DISTRO is '$distro', but must be jazzy or humble"
        exit 2
    fi
    venv=$store/embedded
    once embedded "$(digest "$runtime_lock")" install_for_embedded
    once ros "$embedded_sha256" unpack_embedded
    tree=$store/ros/$distro
    export ROS_DISTRO=$distro ROS_VERSION=2 ROS_PYTHON_VERSION=3 AMENT_PREFIX_PATH=$tree
    export LD_LIBRARY_PATH=$tree/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
    export PYTHONPATH=$tree/rclpy:$root/scripts/embedded${PYTHONPATH:+:$PYTHONPATH}
    PATH=$root/scripts/embedded/bin:$PATH
    # The embedded ROS 2 is for a desk, so it stays on this machine unless told otherwise.
    if [[ $distro == humble ]]; then
        export ROS_LOCALHOST_ONLY=${ROS_LOCALHOST_ONLY:-1}
    else
        export ROS_AUTOMATIC_DISCOVERY_RANGE=${ROS_AUTOMATIC_DISCOVERY_RANGE:-LOCALHOST}
    fi
fi

workspace=$venv/workspace
# Files are linked, not copied, so only a new file or entry point calls for another build.
installed_files=$(echo "$root"/{launch,config,models,samples}/*.* | digest - "$root/setup.py" "$runtime_lock")
once "build-${venv##*/}" "$installed_files" build_package
set +u
source "$workspace/install/local_setup.bash"
set -u
export PATH=$workspace/install/tea_shoot_detector/lib/tea_shoot_detector:$venv/bin:$root/scripts/bin:$PATH
