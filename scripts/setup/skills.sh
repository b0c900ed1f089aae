#!/usr/bin/env bash
# Installs the Agent Skills reference validator, which strict mode is compared with.
set -euo pipefail
# shellcheck source=scripts/peers.sh
source "$(dirname "$0")/../peers.sh"

python_env skills-ref skills-ref==0.1.1
