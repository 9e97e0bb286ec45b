# Shared by the set-up scripts. `root` is the checkout; all that is installed goes in `store`.
store=$root/.environment
runtime_lock=$root/requirements/runtime.lock

say() { echo "tea_shoot_detector: $*" >&2; }

# Usage: once NAME KEY COMMAND...
# Runs COMMAND, on stderr, unless it has already succeeded with this KEY.
once() {
    local record=$store/done/$1 key=$2
    shift 2
    [[ -f $record && $(<"$record") == "$key" ]] && return
    mkdir -p "$store/done"
    touch "$store/COLCON_IGNORE"
    (
        flock 9 # another terminal may be setting up too
        [[ -f $record && $(<"$record") == "$key" ]] && exit
        rm -f "$record"
        "$@"
        echo "$key" >"$record"
    ) 9>"$store/lock" >&2 </dev/null
}

# Environments hold absolute paths, so a moved checkout needs new ones.
digest() { { echo "$root"; cat "$@"; } | cksum; }

# Shows a command's output only if it fails.
quietly() {
    "$@" >"$store/last.log" 2>&1 && return
    cat "$store/last.log"
    say "set-up failed in: $*"
    return 1
}

# Usage: find_python 3.12
find_python() {
    local candidate
    for candidate in "python$1" "${PYENV_ROOT:-$HOME/.pyenv}"/"versions/$1"*"/bin/python$1"; do
        "$candidate" -c 'import ensurepip, sys; print(sys.executable)' 2>/dev/null && return
    done
    say "no Python $1 with venv was found, so uv will fetch one"
    quietly python3 -m venv "$store/uv" >&2 &&
        quietly "$store/uv/bin/pip" install uv==0.14.0 >&2 || return
    export UV_PYTHON_INSTALL_DIR=$store/python
    "$store/uv/bin/uv" python install --no-bin "$1" >&2 && "$store/uv/bin/uv" python find "$1"
}
