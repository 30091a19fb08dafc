#!/bin/bash
# shellcheck disable=SC2016,SC2034 # sharness evaluates the quoted bodies and reads the description
test_description='The heap library and the profiler, on real programs'
# shellcheck source=t/host-lib.sh
. "$(dirname "$0")/host-lib.sh"

library=$top/build/libmem-model-heap.so

# profile [OPTION...] -- COMMAND...
profile() {
	local options=()
	while [ "$1" != -- ]; do options+=("$1") && shift; done
	timeout 300 "$top/build/t/heap/profile" "${options[@]}" profile.json "${@:2}"
}

# holds FILTER: of the last profile. `has(FUNCTION; MIB)` allows 10%, and 5 MiB for 0.
holds() {
	jq -e 'def near($mib): (. / 1048576 - $mib | fabs) <= ([$mib / 10, 5] | max);
		def has($name; $mib): [.allocations[] | select(.function == $name).bytes] | add + 0 | near($mib);
		all(.profiles[]; ([.allocations[]?.bytes] | add) + .unexplained_bytes <= .bytes) and ('"$1)" \
		profile.json && return
	cat profile.json
	return 1
}

# Sampling misses the 10% in about one run of 300, so it is a fault only if that happens twice.
measures() { profile -- "${@:2}" && { holds "$1" || { profile -- "${@:2}" && holds "$1"; }; }; }

summary_is() { jq -r .summary profile.json | tee summary && grep -qE -- "$1" summary; }
is_killed() { test_expect_code 137 profile -i 200 -k "$1" -- "${@:2}"; }

# is_unharmed COMMAND...: it succeeds and prints the same with the library as without.
is_unharmed() { "$@" >expected 2>&1 && profile -- "$@" >actual 2>&1 && diff expected actual; }

test_expect_success 'the test programs build' '
	for name in owners hazards; do
		cc -O2 -Wall -Wextra -Werror -D_GNU_SOURCE -pthread -o $name "$top/t/heap/$name.c" -lm || return 1
	done &&
	printf "%s\n" "#include <stdlib.h>" "void *volatile kept;" \
		"__attribute__((constructor, destructor)) void f(void) { free(kept); kept = malloc(1 << 22); }" |
		cc -shared -fPIC -xc -o plugin.so - &&
	printf "%s\n" "#include <stdio.h>" "#include <stdlib.h>" \
		"int main(void) { char *p = calloc(50, 1 << 20); printf(\"%d\", *p); free(p); }" >small.c
'

test_expect_success 'each of the malloc family and mmap is measured, beside temporaries' '
	measures "has(\"churn\"; 0) and all(has(\"small_blocks\", \"zeroed_blocks\", \"aligned_blocks\",
		\"growing_buffer\", \"own_mapping\"; 300); .)" ./owners family
'

test_expect_success 'only what is resident counts, and the rest is unexplained' '
	measures "has(\"untouched\"; 0) and has(\"only_read\"; 0) and has(\"partly_touched\"; 100) and
		has(\"shared_mapping\"; 100) and (.unexplained_bytes | near(100))" ./owners residency
'

test_expect_success 'mappings that are trimmed to a sixteenth are not overweighted' '
	measures "has(\"trimmed_mappings\"; 300) and has(\"one_block\"; 100)" ./owners trimmed
'

test_expect_success 'threads that start together lose no block' '
	measures "has(\"one_block\"; 400) and has(\"small_blocks\"; 300)" ./owners threads
'

test_expect_success 'a fork has what it inherited and its own, and its parent has neither' '
	measures "(.profiles[0] | has(\"one_block\"; 100) and has(\"zeroed_blocks\"; 300) and has(\"own_mapping\"; 0)) and
		(.profiles[1] | (.allocations | length) == 1 and has(\"own_mapping\"; 300))" ./owners fork
'

test_expect_success 'exec starts afresh' '
	measures "has(\"one_block\"; 0) and has(\"own_mapping\"; 300)" ./owners exec
'

test_expect_success 'more samples and stacks than the table holds are thinned fairly' '
	measures "has(\"branch\"; 1660) and has(\"growing_buffer\"; 2000)" ./owners crowd
'

test_expect_success 'the table outlives SIGKILL, and the last rise goes to the owner that grew' '
	test_expect_code 137 profile -i 100000 -k 900 -- ./owners leak &&
	holds ".profiles[0].killed and has(\"untouched\"; 0) and has(\"one_block\"; 100) and has(\"zeroed_blocks\"; 800)"
'

test_expect_success 'files that were evicted before the kill are not subtracted from it' '
	file=$(mktemp -p /var/tmp) && test_when_finished "rm $file" && # /tmp may be a tmpfs
	head -c 200M /dev/zero >"$file" && test_expect_code 137 profile -i 100000 -k 300 -- ./owners evicted <"$file" &&
	holds ".profiles[0].killed and .allocations[0].bytes > 290 * 1048576"
'

test_expect_success 'a process that was never looked at is not given more than it had' '
	test_expect_code 137 profile -i 100000 -k 300 -- ./owners fill &&
	holds ".profiles[0].bytes as \$all | has(\"fill\"; \$all / 1048576)"
'

test_expect_success 'C++ is demangled, std:: is skipped, and an inlined function is found' '
	for options in -O0 "-O2 -g"; do
		g++ $options -o mesh "$top/t/workloads/mesh.cc" && is_killed 300 ./mesh 50 &&
		summary_is "^mesh: mesh \((solver::)?log_step\) ... MiB and growing, mesh \(solver::Mesh::build\) [0-9]+ MiB, " ||
		return 1
	done
'

test_expect_success 'a lambda that is inlined into std::thread belongs to the program' '
	printf "%s\n" "#include <csignal>" "#include <string>" "#include <thread>" "std::string *kept;" \
		"int main() { std::thread([] { kept = new std::string(100 << 20, 1); }).join(); raise(SIGSTOP); }" |
		g++ -O2 -pthread -xc++ -o lambda - && profile -- ./lambda && summary_is "^lambda: lambda 100 MiB, "
'

test_expect_success 'a stripped program has no function' '
	strip -o stripped owners && measures "has(null; 300) and .allocations[0].library == \"stripped\"" ./stripped mapping
'

test_expect_success 'nor has one that was replaced while it ran' '
	cp hazards "replaced (deleted)" && measures "has(null; 300)" \
		bash -c "cp owners replaced && exec 3<replaced && rm replaced && exec /proc/self/fd/3 mapping"
'

test_expect_success 'Fortran is named as in its source' '
	gfortran -o grid "$top/t/heap/grid.f90" && measures "has(\"build_grid\"; 100)" ./grid
'

test_expect_success 'a pandas script is told which of its own functions leaks' '
	is_killed 400 /usr/bin/python3 "$top/t/workloads/tables.py" 50 &&
	summary_is "^python3: numpy \(remember\) ... MiB and growing, numpy \(load_table\) [0-9]+ MiB, "
'

test_expect_success 'a name that steers a terminal stays text' '
	name=$(printf "a\033[2J\nb") && cp owners "$name" && profile -- "./$name" mapping &&
	holds ".allocations[0].library == \"a?[2J?b\""
'

test_expect_success 'jemalloc runs after the library, counted once, or before it' '
	LD_PRELOAD=libjemalloc.so.2 measures "has(\"one_block\"; 400) and has(\"small_blocks\"; 300)" ./owners threads &&
	profile -- sh -c "LD_PRELOAD=libjemalloc.so.2:\$LD_PRELOAD exec ./owners threads" && summary_is "^owners: jemalloc "
'

test_expect_success 'a static program is not profiled' '
	cc -static -D_GNU_SOURCE -pthread -o static "$top/t/heap/owners.c" && profile -- ./static mapping &&
	summary_is "^static: 30. MiB, not profiled" && holds ".allocations == null"
'

test_expect_success 'ulimit -f does not kill a program' '
	profile -- sh -c "ulimit -f 1; exec ./owners mapping" && summary_is "^owners: unexplained 30. MiB$"
'

for hazard in 'forks beside threads that hold the loader' 'loads and constructors' \
	'signals whose handlers allocate and fork' 'stacks that are small, or wrongly described' \
	'state such as errno, descriptors and floating-point flags'; do
	test_expect_success "no harm from: $hazard" "is_unharmed ./hazards ${hazard%% *} && holds .had_table"
done

test_expect_success 'nor with no profiler, or no socket' '
	./hazards state >expected && LD_PRELOAD=$library ./hazards state | diff expected - &&
	LD_PRELOAD=$library MEM_MODEL_HEAP_SOCKET=mem-model-heap/none.$$ ./hazards state | diff expected -
'

test_expect_success 'nor to programs with a sanitizer, or with musl' '
	echo "const char *__asan_default_options(void) { return \"\"; }" >options.c &&
	gcc -fsanitize=address -o small small.c && is_unharmed env ASAN_OPTIONS= ./small &&
	for compiler in "gcc -fsanitize=address options.c" "clang -fsanitize=address" musl-gcc; do
		$compiler -o small small.c && is_unharmed ./small || return 1
	done
'

test_expect_success 'the library needs no version of libc, and at most 4 MiB with its table' '
	readelf -dV "$library" >elf && test "$(grep -oP "NEEDED.*\[\K[^]]+" elf)" = libdl.so.2 && ! grep GLIBC elf &&
	echo "int main(void) { return sizeof(struct mm_heap_table) >> 16; }" |
		cc -include "$top/policy/measure/heap-table.h" -xc -o table - &&
	{ ./table; table_bytes=$((($? + 1) << 16)); } &&
	test $((table_bytes + $(size "$library" | awk "NR == 2 { print \$4 }"))) -le $((4 << 20))
'

test_in_full_run "Python's own tests pass" '
	(. "$top/t/guest/host.sh" && install_missing "lib$(readlink /usr/bin/python3)-testsuite") &&
	profile -- /usr/bin/python3 -m test -j2 test_{array,bytes,ctypes,dict,fork1,gc,json,mmap,re,signal} \
		test_{subprocess,threading,tracemalloc,zlib}
'

test_done
