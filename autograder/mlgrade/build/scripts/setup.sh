#!/usr/bin/env bash
# Gradescope runs this once, as root, to build the image. Any failure fails the build.
set -euo pipefail
umask 022 # student code runs as another user, and imports from this environment

source=/autograder/source
environment=/opt/mlgrade

# Gradescope's own harness runs on the system python3, so nothing is installed into it.
export DEBIAN_FRONTEND=noninteractive
apt-get update
apt-get install --yes --no-install-recommends --no-upgrade python3 python3-venv libseccomp2
if ! /usr/bin/python3 -c 'import sys; sys.exit(not (3, 10) <= sys.version_info < (3, 15))'; then
    echo "mlgrade needs Python 3.10 to 3.14. Choose the Ubuntu 22.04 base image." >&2
    exit 1
fi
/usr/bin/python3 -m venv --clear "$environment"
python=$environment/bin/python
if [[ -f $source/torch.txt ]]; then
    # pip's own choice is a CUDA build of several GB. uv knows where the CPU builds are kept.
    "$python" -m pip install --no-cache-dir uv==0.13.15
    "$python" -m uv pip install --python "$python" --no-cache --compile-bytecode \
        --torch-backend cpu --requirement "$source/torch.txt" ||
        echo "No CPU build of torch could be had, so pip will install its larger one." >&2
    "$python" -m pip uninstall --yes uv
fi
"$python" -m pip install --no-cache-dir --prefer-binary --requirement "$source/requirements.txt"
"$python" -m pip check

# Each submission gets a new container, so whatever is not cached now is worked out every time.
"$python" -m compileall -q -x '/assignment/(?!(public|checks|mistakes)\.py$)' \
    "$source/engine" "$source/assignment"
env -i "$python" -c 'import matplotlib.font_manager'

# Grade the solution just as a student's work is graded.
trial=$(mktemp -d)
trap 'rm -rf "$trial"' EXIT
ln -s "$source" "$trial/source"
cp -R "$source/solution" "$trial/submission"
AUTOGRADER_ROOT=$trial bash "$source/run_autograder"
cd "$source/engine"
"$python" -m mlgrade.gradescope.verify "$trial/results/results.json"
