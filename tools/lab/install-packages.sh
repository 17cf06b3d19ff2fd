#!/usr/bin/env bash
# Installs the Debian packages that a lab with real guests needs, unless they are there.
set -euo pipefail

packages=(
  binutils gcc libc6-dev libvirt-dev pkg-config  # to build the guest, uWSGI and libvirt's Python binding
  haproxy openssl rabbitmq-server
  libvirt-clients libvirt-daemon libvirt-daemon-driver-qemu qemu-system-x86 qemu-utils
)
installed=$(dpkg-query --show --showformat='${db:Status-Status}\n' "${packages[@]}" 2>/dev/null | grep -cx installed) || true
[ "$installed" -lt "${#packages[@]}" ] || exit 0

if [ "$(id -u)" != 0 ]; then
  echo "Real guests need Debian packages that only root can install. Run this once: sudo $0" >&2
  exit 1
fi

# The lab starts daemons of its own, on loopback. The packages' services would listen on every address.
policy=/usr/sbin/policy-rc.d
if [ -e $policy ]; then
  mv $policy $policy.before-lab
  trap 'mv $policy.before-lab $policy' EXIT
else
  trap 'rm $policy' EXIT
fi
printf '#!/bin/sh\nexit 101\n' >$policy
chmod 755 $policy

echo "Installing ${packages[*]}" >&2
apt-get -qq update
DEBIAN_FRONTEND=noninteractive apt-get -qq install --no-install-recommends "${packages[@]}" >/dev/null
