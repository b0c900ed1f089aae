#!/usr/bin/env bash
# FastAPI, whose own OpenAPI document is imported and then called against the running app.
set -euo pipefail
# shellcheck source=scripts/peers.sh
source "$(dirname "$0")/../peers.sh"

python_env fastapi fastapi==0.168.4 pydantic==2.14.4 python-multipart==0.0.37 pyyaml==6.0.5 uvicorn==0.58.0
