#!/usr/bin/env bash
# Runs pytest on Windows Python, under Wine. It needs micromamba, on an x86-64 Linux.
#
#     scripts/windows-tests.sh [pytest's arguments]
#
# Python and its packages are kept in WINDOWS_HOME for the next run. Remove it to start afresh.
set -euo pipefail
cd "$(dirname "$0")/.."

if ! command -v wine >/dev/null && command -v apt-get >/dev/null && [[ $EUID -eq 0 ]]; then
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends wine wine64
fi
for tool in wine micromamba; do
    command -v "$tool" >/dev/null || { echo "$0: $tool is not on PATH. See docs/systems.md." >&2 && exit 2; }
done

home=${WINDOWS_HOME:-${XDG_CACHE_HOME:-$HOME/.cache}/mlgrade-windows}
export WINEPREFIX=$home/wine WINEDEBUG=-all WINEPATH="Z:$home/python/Library/bin"
# Wine's own C library lacks functions that numpy 2 calls, so Microsoft's is loaded from beside
# Python. Neither .NET, a browser nor a debugger's window is wanted.
export WINEDLLOVERRIDES='ucrtbase=n,b;mscoree,mshtml,winedbg.exe='
export LC_ALL=C.UTF-8 # for file names; to Python the code page is 1252, as on an English Windows

# Python cannot start if Wine hands it a file as a standard stream, so they are pipes.
windows() { true | wine "$@" 2>&1 | cat; }
python=$home/venv/Scripts/python.exe

if [[ ! -e $home/installed ]]; then
    mkdir -p "$home"
    # Wine 8 cannot run the platform module of Python 3.12.
    micromamba create -y -q -p "$home/python" --platform win-64 -c conda-forge python=3.11
    windows winecfg -v win10
    windows "$home/python/python.exe" -m venv "Z:$home/venv"
fi
wanted="$PWD $(cat pyproject.toml scripts/windows-tests.sh | cksum)"
if [[ $(cat "$home/installed" 2>/dev/null) != "$wanted" ]]; then
    windows "$python" -m pip install --quiet --disable-pip-version-check --only-binary :all: \
        --editable . hypothesis pandas pytest pytest-xdist scipy \
        jsonschema==4.17.3 # later ones need rpds, which Wine 8 cannot load
    echo "$wanted" >"$home/installed"
fi

windows "$python" -m compileall -q autograder reference
[[ $# -gt 0 ]] || set -- tests/{audit,build,classroom,cli,kit,sandbox,similarity,web} \
    tests/test_{parallel,text}.py
windows "$python" -m pytest --numprocesses=auto --dist=loadfile --quiet -m "not slow or windows" "$@"
