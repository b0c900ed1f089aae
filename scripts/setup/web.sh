#!/usr/bin/env bash
# Installs the peers of the web tests: Poppler, searx, and the Valyu and Tavily SDKs.
# With --bench, also the benchmark's rival and the Python manual.
set -euo pipefail
# shellcheck source=scripts/peers.sh
source "$(dirname "$0")/../peers.sh"

# unpack NAME PACKAGE: unpacks Debian's PACKAGE, and what it needs that this machine lacks, into
# .peers/NAME. Nothing is installed, so no service is set up.
unpack() {
    local home="$peers/$1" needed
    [[ -f "$home/installed" ]] && return
    apt-cache show "$2" >/dev/null 2>&1 || as_root apt-get update -qq
    mapfile -t needed < <(
        { echo "$2" && apt-get install -s --no-install-recommends "$2" | awk '/^Inst/ { print $2 }'; } | sort -u
    )
    rm -rf "$home"
    mkdir -p "$home/packages"
    (cd "$home/packages" && apt-get download -qq "${needed[@]}")
    for package in "$home"/packages/*.deb; do dpkg -x "$package" "$home"; done
    rm -r "$home/packages"
    touch "$home/installed"
}

system_program pdftotext poppler-utils
system_program /usr/bin/python3 python3
unpack searx searx
python_env search-sdks valyu==2.13.1 tavily-python==0.8.5

if [[ "${1:-}" == --bench ]]; then
    python_env trafilatura trafilatura==2.4.0
    unpack python-manual python3.11-doc
fi
