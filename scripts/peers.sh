# shellcheck shell=bash
# Functions that the scripts in scripts/setup share. What they install goes under .peers.

peers="$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)/.peers"
mkdir -p "$peers"

# python_env NAME REQUIREMENT...: makes .peers/NAME a virtual environment with these packages.
python_env() {
    local home="$peers/$1"
    shift
    [[ -f "$home/installed" && "$(cat "$home/installed")" == "$*" ]] && return
    python3 -m venv --clear "$home"
    "$home/bin/pip" install --quiet --disable-pip-version-check "$@"
    echo "$*" >"$home/installed"
}

# node_packages NAME PACKAGE...: installs these npm packages in .peers/NAME.
node_packages() {
    local home="$peers/$1"
    shift
    [[ -f "$home/installed" && "$(cat "$home/installed")" == "$*" ]] && return
    system_program npm npm
    rm -rf "$home"
    npm install --prefix "$home" --save-exact --no-audit --no-fund --loglevel=error "$@"
    echo "$*" >"$home/installed"
}

# system_program PROGRAM PACKAGE: installs Debian's PACKAGE unless PROGRAM is on PATH.
system_program() {
    command -v "$1" >/dev/null && return
    if ! command -v apt-get >/dev/null; then
        echo "The tests need $1 on PATH (Debian calls the package $2)." >&2
        return 1
    fi
    local as_root=()
    [[ $EUID -eq 0 ]] || as_root=(sudo)
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "$2" >/dev/null
}
