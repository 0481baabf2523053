#!/usr/bin/env bash
# Runs a zip's own setup.sh and run_autograder at /autograder, in a bare Debian or Ubuntu root.
#
#     sudo scripts/debian-rehearsal.sh [ASSIGNMENT | autograder.zip]
#
# It needs root, debootstrap and unshare. The release and mirror are the host's own unless SUITE and
# MIRROR say otherwise. BASE names a root that debootstrap has already made, to copy instead.
set -euo pipefail

fail() { echo "$0: $1" >&2 && exit 2; }
[[ $EUID -eq 0 ]] || fail "run this as root."
for tool in debootstrap unshare mlgrade python3; do
    command -v "$tool" >/dev/null || fail "$tool is not on PATH."
done

work=$(mktemp -d)
trap 'rm -rf --one-file-system "$work"' EXIT
root=$work/root
zip=${1:-losses}
if [[ $zip != *.zip ]]; then
    # The secret of a rehearsal is thrown away with it.
    python3 -c 'import secrets; print(secrets.token_hex(32))' >"$work/secret"
    MLGRADE_SECRET_FILE=$work/secret mlgrade build "$zip" --out "$work/built"
    zip=$work/built/autograder.zip
fi

if [[ -n ${BASE:-} ]]; then
    cp -a "$BASE" "$root"
else
    suite=${SUITE:-$(. /etc/os-release && echo "$VERSION_CODENAME")}
    mirrors=$(apt-get indextargets --format '$(REPO_URI)' "Release: $suite" "Component: main")
    mirror=${MIRROR:-${mirrors%%$'\n'*}}
    [[ -n $mirror ]] || fail "apt knows no mirror for $suite; run apt-get update, or set MIRROR."
    components=main
    [[ $(readlink "/usr/share/debootstrap/scripts/$suite") != gutsy ]] || components+=,universe
    unshare --mount debootstrap --variant=minbase --components="$components" \
        --include=ca-certificates "$suite" "$root" "$mirror" >"$work/log" || { tail "$work/log" && exit 1; }
fi

# Reach the network as the host does: its name servers, certificates, proxies and package index.
cp -L --remove-destination /etc/resolv.conf /etc/hosts "$root/etc/"
cp -L "${PIP_CERT:-${SSL_CERT_FILE:-/etc/ssl/certs/ca-certificates.crt}}" "$root/etc/host-ca.crt"
apt-config dump Acquire::http Acquire::https >"$root/etc/apt/apt.conf.d/90host"
echo 'Acquire::https::CaInfo "/etc/host-ca.crt";' >>"$root/etc/apt/apt.conf.d/90host"
settings=(PATH=/usr/sbin:/usr/bin:/sbin:/bin HOME=/root PIP_CERT=/etc/host-ca.crt)
index=${PIP_INDEX_URL:-$(python3 -m pip config get global.index-url 2>/dev/null || true)}
[[ -z $index ]] || settings+=("PIP_INDEX_URL=$index")
for name in http_proxy https_proxy no_proxy HTTP_PROXY HTTPS_PROXY NO_PROXY; do
    [[ -z ${!name:-} ]] || settings+=("$name=${!name}")
done

python3 -m zipfile --extract "$zip" "$root/autograder/source"
install -m 755 "$root/autograder/source/run_autograder" "$root/autograder/"
cat >"$root/rehearse.sh" <<'INSIDE'
set -euo pipefail
mount -t proc proc /proc
bash /autograder/source/setup.sh
rm -rf /tmp/* /var/tmp/* /var/lib/apt/lists/* # as the image build does

cd /autograder
mkdir submission results
cp -R source/solution/. submission/
echo '{}' >submission_metadata.json
export TIMEOUT_SECONDS=600 MLGRADE_CONFINE=rlimits,uid,seccomp # assume no Landlock there
time ./run_autograder | tee results/stdout
grep -q '^Confinement: rlimits, uid, seccomp$' results/stdout
cd source/engine
/opt/mlgrade/bin/python -m mlgrade.gradescope.verify /autograder/results/results.json
echo "$(/opt/mlgrade/bin/python --version), environment of $(du -sm /opt/mlgrade | cut -f1) MB"
INSIDE
# In namespaces of its own, no mount and no process outlives the rehearsal.
unshare --mount --pid --fork --kill-child env -i "${settings[@]}" chroot "$root" bash /rehearse.sh
