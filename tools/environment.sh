# Sourced by demo and test. `prepare [EXTRAS]` builds the checkout into .venv, and puts that first on the PATH.

root=$(cd "$(dirname "$0")/.." && pwd)

prepare() {
    [ -x "$root/.venv/bin/pip" ] || "${PYTHON:-python3}" -m venv "$root/.venv"
    PATH="$root/.venv/bin:$PATH"
    echo "Building edgefourier in $root/.venv" >&2
    python -m pip install --quiet --disable-pip-version-check --editable "$root${1-}"
}
