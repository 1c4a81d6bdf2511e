# shellcheck shell=bash
# What the examples' scripts share. It moves into a scratch copy of the calling script's folder.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
export PYTHONPATH=$root PYTHONDONTWRITEBYTECODE=1
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cp "$(dirname "$0")"/* "$scratch"
cd "$scratch"

say() { printf '\n# %s\n' "$1"; }
play() {
  printf '$ %s\n' "$1"
  bash -c "$1" 2>&1
}
sql() { play "sqlite3 erp.db \"$1\""; }
