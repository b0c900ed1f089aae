#!/usr/bin/env bash
# The tests and the benchmark compare grep and glob with ripgrep.
set -euo pipefail
# shellcheck source=scripts/peers.sh
source "$(dirname "$0")/../peers.sh"

system_program rg ripgrep
