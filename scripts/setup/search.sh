#!/usr/bin/env bash
# A real embedding model for the tests of tool search: all-MiniLM-L6-v2 (Apache-2.0), on ONNX Runtime.
set -euo pipefail
# shellcheck source=scripts/peers.sh
source "$(dirname "$0")/../peers.sh"

python_env embeddings huggingface_hub==2.8.0 numpy==2.4.6 onnxruntime==1.32.0 tokenizers==1.0.1
home="$peers/embeddings"
if [[ ! -f "$home/model/onnx/model.onnx" || ! -f "$home/model/tokenizer.json" ]]; then
    "$home/bin/hf" download Xenova/all-MiniLM-L6-v2 onnx/model.onnx tokenizer.json --quiet --local-dir "$home/model"
fi
