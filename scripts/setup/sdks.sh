#!/usr/bin/env bash
# The providers' official Python SDKs, whose types the dialects are checked against.
set -euo pipefail
# shellcheck source=scripts/peers.sh
source "$(dirname "$0")/../peers.sh"

python_env sdks openai==3.76.1 anthropic==2.25.0 google-genai==3.12.0 mcp==2.4.1 jsonschema==4.26.0
