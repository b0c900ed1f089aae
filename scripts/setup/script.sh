#!/usr/bin/env bash
# The TypeScript compiler, which judges the declarations that scripts are written against.
set -euo pipefail
# shellcheck source=scripts/peers.sh
source "$(dirname "$0")/../peers.sh"

node_packages typescript typescript@7.1.2
