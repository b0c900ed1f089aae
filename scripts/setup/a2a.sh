#!/usr/bin/env bash
# The official A2A SDK for Python, and a PostgreSQL server, which the tests start themselves.
set -euo pipefail
# shellcheck source=scripts/peers.sh
source "$(dirname "$0")/../peers.sh"

python_env a2a-sdk 'a2a-sdk[http-server]==1.3.0' uvicorn==0.58.0
system_program openssl openssl

# Debian keeps the server's programs off PATH.
find_initdb() {
    command -v initdb || compgen -G '/usr/lib/postgresql/*/bin/initdb' | sort -V | tail -n 1
}
[[ -n "$(find_initdb)" ]] || system_program initdb postgresql
ln -sfn "$(dirname "$(readlink -f "$(find_initdb)")")" "$peers/postgres"
