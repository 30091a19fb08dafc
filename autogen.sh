#!/bin/sh
# Generate ./configure.
set -eu
cd "$(dirname "$0")"

for need in autoreconf:autoconf:autoconf automake:automake:automake libtoolize:libtool:libtool \
	pkg-config:pkg-config:pkgconf-pkg-config; do
	packages=${need#*:}
	if ! command -v "${need%%:*}" >/dev/null; then
		echo "${need%%:*} is missing; install ${packages%:*} (Debian) or ${packages#*:} (RPM)" >&2
		exit 1
	fi
done
mkdir -p build-aux/m4
autoreconf --install --force
