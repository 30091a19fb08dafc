# shellcheck shell=bash disable=SC2034 # build-deb and build-rpm use these variables
# Shared by build-deb and build-rpm: check the arguments, find the versions, and copy the sources.

top=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)

die() {
	printf '%s: %s\n' "${0##*/}" "$*" >&2
	exit 1
}

usage() {
	echo "usage: ${0##*/} [OUT-FOLDER]    (by default, build/packages in the source tree)"
	echo "If Slurm is not under /usr, set SLURM_PREFIX."
}

# Sets $slurm, such as 24.11, and $next_slurm, the lowest version of any later release.
find_slurm_release() {
	local number
	number=$(printf '#include <slurm/spank.h>\nSLURM_VERSION_NUMBER\n' |
		cpp -P ${SLURM_PREFIX:+"-I$SLURM_PREFIX/include"} | tail -n 1) || :
	[[ $number =~ ^0x[[:xdigit:]]+$ ]] ||
		die "cannot read Slurm's version: install gcc, and libslurm-dev (Debian) or" \
			"slurm-devel (RPM); or set SLURM_PREFIX"
	printf -v slurm %d.%02d $((number >> 16)) $((number >> 8 & 255))
	printf -v next_slurm %d.%02d $((number >> 16)) $(((number >> 8 & 255) + 1))
}

# A release includes the manual pages as roff. Those of a checkout are converted here, so that the
# package's own build never needs go-md2man.
add_man_pages() {
	local page roff
	for page in "$top"/man/*.md; do
		roff=${page%.md}.roff
		if [[ -f $roff && ! $page -nt $roff ]]; then
			cat "$roff"
		else
			"$top/man/to-roff" "$page"
		fi >"$work/$name/man/${roff##*/}"
	done
}

# prepare [OUT-FOLDER]: sets $out, $version, and $work, which holds the sources in $work/$name.
prepare() {
	case $#:${1:-} in
	1:-h | 1:--help) usage && exit ;;
	0: | 1:[!-]*) out=${1:-$top/build/packages} ;;
	*) usage >&2 && exit 2 ;;
	esac
	# With a wrong prefix the compiler would use /usr, and build for the wrong Slurm.
	[[ ! ${SLURM_PREFIX:-} || $SLURM_PREFIX == /* && -d $SLURM_PREFIX/include/slurm ]] ||
		die "SLURM_PREFIX must be an absolute path that holds include/slurm"
	find_slurm_release
	version=$(sed -n 's/^AC_INIT(.*, \[\(.*\)\])$/\1/p' "$top/configure.ac")
	name=slurm-mem-model-$version
	mkdir -p "$out"
	work=$(mktemp -d)
	trap 'rm -rf "$work"' EXIT
	mkdir "$work/$name"
	"$top/t/guest/sources" | tar -x --no-same-owner -C "$work/$name"
	add_man_pages
}

# deliver FILE...: move the packages out, and print their paths.
deliver() {
	local file
	for file; do
		mv "$file" "$out/"
		echo "$out/${file##*/}"
	done
}
