#!/usr/bin/env bash
# Installs pytest, whose projects must work in the sandbox.
set -euo pipefail
# shellcheck source=scripts/peers.sh
source "$(dirname "$0")/../peers.sh"

python_env pytest pytest==8.4.2
