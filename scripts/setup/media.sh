#!/usr/bin/env bash
# The vendors' own Python SDKs, whose requests the shipped media styles are compared with.
set -euo pipefail
# shellcheck source=scripts/peers.sh
source "$(dirname "$0")/../peers.sh"

python_env media-sdks openai==3.76.1 fal-client==1.0.3 elevenlabs==2.85.0
