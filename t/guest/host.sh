# shellcheck shell=bash
# What the scripts that run outside the guest share: places, privileges, packages.

top=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)

# Images are built by root and shared; running guests belong to one user and one checkout.
# shellcheck disable=SC2034 # for those who source this file
images=${MEM_MODEL_IMAGES:-/var/cache/slurm-mem-model}
checkout=$(printf '%s\n' "$(id -u)" "$top" | sha256sum | cut -c1-8)
guests=${MEM_MODEL_GUESTS:-${XDG_RUNTIME_DIR:-/tmp}/slurm-mem-model-$checkout}

# shellcheck disable=SC2034
build_packages=(autoconf automake gcc go-md2man libc6-dev libcgroup-dev libcmocka-dev libdw-dev
	libinih-dev libjson-c-dev libslurm-dev libsmartcols-dev libtool make perl pkg-config)
# shellcheck disable=SC2034
test_packages=(clang g++ gfortran jq libclang-rt-dev libjemalloc2 lintian lua5.1 lua5.4 man-db
	musl-tools python3-pandas rpm sharness)

say() { printf '==> %s\n' "$*" >&2; }

die() {
	printf '%s: %s\n' "${0##*/}" "$*" >&2
	exit 1
}

as_root() {
	if [ "$(id -u)" = 0 ]; then
		"$@"
	else
		command -v sudo >/dev/null || die "packages and images need root: install sudo, or be root"
		sudo "$@"
	fi
}

# The Debian release that packages each Slurm version we test.
suite_of() {
	case $1 in
	22.05) echo bookworm ;;
	24.11) echo trixie ;;
	26.05) echo forky ;;
	*) die "no guest for Slurm '$1'; choose 22.05, 24.11 or 26.05" ;;
	esac
}

install_missing() {
	local package missing=()
	command -v apt-get >/dev/null || die "this needs Debian, or a system derived from it"
	for package; do
		[ "$(dpkg-query -Wf '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] ||
			missing+=("$package")
	done
	[ ${#missing[@]} -gt 0 ] || return 0
	say "installing ${missing[*]}"
	# The linters and the tests start together, and a second apt would fail rather than wait.
	as_root flock /var/lib/apt apt-get -qq update
	as_root flock /var/lib/apt env DEBIAN_FRONTEND=noninteractive apt-get -qq install \
		--no-install-recommends "${missing[@]}" >/dev/null
}

install_guest_tools() {
	[ "$(uname -m)" = x86_64 ] || die "the guests need an x86-64 host"
	install_missing debian-archive-keyring e2fsprogs mmdebstrap openssh-client qemu-system-x86 socat
}

# Run a command with its output in the file $1, which is shown only if it fails.
logged() {
	local log=$1
	shift
	"$@" >"$log" 2>&1 && return
	tail -n 40 "$log" >&2
	die "failed: $*; the whole output is in $log"
}

make_guests_folder() {
	mkdir -m 700 "$guests" 2>/dev/null || true
	[[ -O $guests && ! -L $guests ]] || die "$guests belongs to someone else"
}
