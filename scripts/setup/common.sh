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
