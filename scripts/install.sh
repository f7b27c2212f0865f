#!/usr/bin/env bash
# Installs the named packages on Debian and Ubuntu. Elsewhere it asks for them.
set -euo pipefail

[ $# -gt 0 ] || exit 0
if ! command -v apt-get >/dev/null; then
    echo "Install these first, or their equivalents: $*" >&2
    exit 1
fi
as_root=(env DEBIAN_FRONTEND=noninteractive)
[ "$(id -u)" -eq 0 ] || as_root=(sudo "${as_root[@]}")
"${as_root[@]}" apt-get update -qq
"${as_root[@]}" apt-get install -y -qq "$@"
