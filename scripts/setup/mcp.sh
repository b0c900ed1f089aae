#!/usr/bin/env bash
# Installs the MCP tests' peers: Node 22, the conformance suite, server-everything, the Python SDK and FastMCP.
set -euo pipefail
# shellcheck source=scripts/peers.sh
source "$(dirname "$0")/../peers.sh"

# The suite needs Node 22, and only its 0.2 line knows the 2026-07-28 revision.
node_packages mcp-node node@22.22.3 @modelcontextprotocol/conformance@0.2.0-alpha.12 \
    @modelcontextprotocol/server-everything@2026.8.31
python_env mcp-python mcp==2.4.1
python_env fastmcp 'fastmcp[tasks]==4.2.8'
