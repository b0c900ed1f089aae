#!/usr/bin/env bash
# Installs Chromium, for the browser tests.
set -euo pipefail
# shellcheck source=scripts/peers.sh
source "$(dirname "$0")/../peers.sh"

system_program "${CHROME:-chromium}" chromium
