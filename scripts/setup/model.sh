#!/usr/bin/env bash
# Real model servers for the agent tests: llama.cpp and Ollama, with SmolLM2-135M-Instruct (Apache-2.0).
set -euo pipefail
# shellcheck source=scripts/peers.sh
source "$(dirname "$0")/../peers.sh"

home="$peers/model"
llama="llama.cpp=9222=cpu*"
ollama="ollama=0.24.0=cpu*"

if [[ ! -x "$home/llama/bin/llama-server" || ! -x "$home/ollama/bin/ollama" ]]; then
    if ! command -v micromamba >/dev/null; then
        echo "micromamba is not on PATH, so llama.cpp is not installed and the real-model tests are skipped." >&2
        echo "Install micromamba, or set MODIS_TEST_BASE_URL to a server of your own." >&2
        [[ -z "${CI:-}" ]] # In CI, no test may be skipped.
        exit
    fi
    micromamba create --yes --quiet --prefix "$home/llama" --override-channels --channel conda-forge "$llama"
    micromamba create --yes --quiet --prefix "$home/ollama" --override-channels --channel conda-forge "$ollama"
fi

if [[ ! -f "$home/model.gguf" ]]; then
    python_env model/converter gguf==0.19.0 huggingface_hub==2.8.0 numpy==2.4.6 safetensors==0.8.0
    "$home/converter/bin/python" "$(dirname "$0")/../../tests/agent/server/convert.py" "$home/model.partial"
    mv "$home/model.partial" "$home/model.gguf"
fi
