#!/bin/sh
# Installs the programs that the tests run into .tools. Needs no root, and is safe to run again.
set -eu
cd "$(dirname "$0")/.."
tools=$PWD/.tools
mkdir -p "$tools"

# conda writes a package's record only after all its files are in place.
has_packages() {
    prefix=$1
    shift
    for package; do
        case $package in
            *=*) record="${package%=*}-${package#*=}-" ;;
            *) record="$package-" ;;
        esac
        ls "$prefix/conda-meta/$record"*.json >/dev/null 2>&1 || return 1
    done
}

from_conda_forge() {
    prefix=$tools/$1
    shift
    if [ ! -e "$prefix.unfinished" ] && has_packages "$prefix" "$@"; then
        return
    fi
    micromamba=${MAMBA_EXE:-micromamba}
    if ! command -v "$micromamba" >/dev/null; then
        cat >&2 <<EOF
The tests run real Helm, etcd and Kubernetes programs, which micromamba installs, and micromamba is not on PATH.
It is a single file: 'brew install micromamba', or see
https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html
EOF
        exit 1
    fi
    echo "Installing $* into $prefix"
    touch "$prefix.unfinished"
    rm -rf "$prefix"
    "$micromamba" create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$@"
    rm "$prefix.unfinished"
}

# Lists and cache of its own let apt work without root, and on a machine whose lists are empty.
private_apt() {
    apt-get -qq -o "Dir::State::Lists=$work/lists" -o "Dir::Cache=$work/cache" -o "APT::Sandbox::User=$(id -un)" "$@"
}

unpack_debian_package() {
    mkdir -p "$work/lists/partial" "$work/cache" "$tools/debian/bin" &&
        { [ -e "$work/updated" ] || { private_apt update && touch "$work/updated"; }; } &&
        (cd "$work" && private_apt download "$2") &&
        dpkg -x "$work/$2"_*.deb "$work/$1" &&
        mv "$(find "$work/$1" -type f -path "*/bin/$1")" "$tools/debian/bin/$1"
}

# Takes a program, what needs it, and its package if that has another name.
from_debian() {
    if command -v "$1" >/dev/null || [ -x "$tools/debian/bin/$1" ]; then
        return
    fi
    if command -v apt-get >/dev/null; then
        echo "Unpacking $1 into $tools/debian"
        unpack_debian_package "$1" "${3:-$1}" && return
    fi
    echo "$1 is not on PATH and could not be had from apt: the tests of $2 will be skipped." >&2
}

from_conda_forge main kubernetes-helm=4.2.0 kubernetes-server=1.34.3 kubernetes-client=1.34.3 etcd=3.4.16 \
    helmfile=1.5.2 caddy=2.11.2 crane=0.21.6 cosign=3.0.4 kustomize=5.8.1 openssl
from_conda_forge helm3 kubernetes-helm=3.19.0
# Debian's Prometheus cannot discover pods, and this one comes without promtool.
from_conda_forge prometheus prometheus=2.34.0
from_conda_forge bubblewrap bubblewrap=0.11.1

work=$(mktemp -d "$tools/apt.XXXXXX")
trap 'rm -rf "$work"' EXIT
from_debian busybox "scripts that run inside pods"
from_debian docker-registry "registries that need a password"
from_debian promtool "alerts" prometheus
