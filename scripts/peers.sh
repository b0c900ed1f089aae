# shellcheck shell=bash
# Functions that the other scripts share. What they install goes under .peers.

peers="$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)/.peers"
mkdir -p "$peers"

# python_env NAME REQUIREMENT...: makes .peers/NAME a virtual environment with these packages.
python_env() {
    local home="$peers/$1"
    shift
    [[ -f "$home/installed" && "$(cat "$home/installed")" == "$*" ]] && return
    python3 -m venv --clear "$home"
    "$home/bin/pip" install --quiet --disable-pip-version-check --no-compile "$@"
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

# cargo_program CRATE VERSION: builds this program in .peers/CRATE, unoptimised whatever its manifest asks for.
cargo_program() {
    local home="$peers/$1"
    [[ -f "$home/installed" && "$(cat "$home/installed")" == "$2" ]] && return
    cargo install --quiet --locked --debug --force --root "$home" "$1@$2" \
        --config profile.dev.debug=false --config 'profile.dev.package."*".opt-level=0'
    echo "$2" >"$home/installed"
}

# as_root COMMAND...: runs the command as root, through sudo for any other user.
as_root() {
    if [[ $EUID -eq 0 ]]; then "$@"; else sudo "$@"; fi
}

# system_program PROGRAM PACKAGE: installs Debian's PACKAGE unless PROGRAM is on PATH.
system_program() {
    command -v "$1" >/dev/null && return
    if ! command -v apt-get >/dev/null || ! as_root apt-get update -qq; then
        echo "$1 is not on PATH, and cannot be installed from here. Debian calls its package $2." >&2
        echo "docs/development.md lists all that the tests need." >&2
        return 1
    fi
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "$2" >/dev/null
}

# features CHECKOUT: the library's features that users may name.
features() {
    sed -n '/^\[features\]/,/^\[dependencies\]/s/^\([a-z][a-z0-9_]*\) = .*/\1/p' "$1/modis-tools/Cargo.toml"
}
