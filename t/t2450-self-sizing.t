#!/bin/bash
# shellcheck disable=SC2016,SC2034 # sharness evaluates the quoted bodies and reads the description
test_description='The advice for programs that size themselves, and for files outside a local disk'
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

sources=/opt/mem-model/t/workloads
# on_n1 HISTORY SIZE SCRIPT: run it, and wait until its history has it.
on_n1() { runs -w n1 --mem="$2" --mem-model="shared,history=$1" "$3" && wait_for no_monitor; }
java='java -XX:TieredStopAtLevel=1'

test_expect_success 'a process that reads the limit keeps the request, whatever its name' '
	cat >sizer <<-\TEXT && chmod +x sizer &&
		#!/bin/bash
		read -r cgroup </proc/self/cgroup && cgroup=/sys/fs/cgroup${cgroup#0::} file=max
		read -r bytes <"${cgroup%/step_*}/memory.$file"
		exec workload hold $((bytes >> 23)) meet sized 2
	TEXT
	submit -w n1 --mem=480M --mem-model=shared,history=limit ./sizer &&
	release_when sized ".nodes[0].sized_by == \"limit\"" && finish && advises --mem=480M &&
	said "reads its memory limit; --mem=1[01]0M fits"
'

test_expect_success 'a reader outside the job changes nothing' '
	submit -w n1 --mem=480M --mem-model=shared,history=outside "pause; workload hold 20 samples 6" &&
	paused &&
	for file in /sys/fs/cgroup/system.slice/n1_slurmstepd.scope/*/memory.max; do
		read -r _ <"$file" || return 1
	done && resume && finish && advises --mem=64M
'

test_expect_success 'so does a batch script that uses its request, though it is gone at once' '
	on_n1 request 480M "exec workload hold \$((SLURM_MEM_PER_NODE / 8))" && advises --mem=480M &&
	said "the batch script reads its request"
'

# Like a compiled program that reads the variable, which nothing shows.
hidden='name=SLURM_MEM; name+=_PER_NODE; ((${!name} >= 200)) && workload hold 40'

test_expect_success 'after a failure at the advised size, all give the last request that worked' '
	on_n1 hidden 360M "$hidden" && advises --mem=80M &&
	on_n1 hidden 80M "$hidden" && test "$state" = FAILED && advises --mem=360M &&
	on_n1 hidden 360M "$hidden" && advises --mem=360M && said "it has failed with --mem=80M" &&
	test "$(alice mem-model advise --option --history hidden)" = --mem=360M &&
	alice mem-model report --waste --json --history hidden | jq -e ".advice_option == \"--mem=360M\""
'

test_in_full_run 'a JVM with no -Xmx keeps its request, and the pair that is offered works' '
	javac -J-XX:TieredStopAtLevel=1 -d . $sources/Keep.java &&
	on_n1 java 1100M "$java Keep 170" && test "$state" = COMPLETED && advises --mem=1100M &&
	[[ $(<out) =~ or\ use\ --mem=([0-9]+M)\ with\ java\ (-Xmx[0-9]+m) ]] &&
	pair=("${BASH_REMATCH[@]:1}") && on_n1 java ${pair[0]} "$java ${pair[1]} Keep 170" &&
	test "$state" = COMPLETED && holds ".nodes[0].sized_by == null"
'

test_in_full_run 'one whose heap is too small is told that Java has its own limit' '
	on_n1 heap 700M "$java -Xmx90m Keep 170" && said OutOfMemoryError && advises --mem=700M &&
	said "--mem was not reached, but Java has its own limit"
'

test_in_full_run 'Node.js sees only the limit of its task, and keeps its request only if it has one' '
	on_n1 node 900M "node $sources/keep.js 100" && advises "--mem=[12].0M" &&
	runs -w n1 -n2 --mem=1800M --mem-model=per-task "srun node $sources/keep.js 100" &&
	said "of a heap of [4-6].. MiB" && advises --mem=1800M && said "node keep.js. reads its memory limit"
'

test_in_full_run 'Dask keeps its request, which only its Python file reads' '
	patience=400 on_n1 dask 1300M "python3 $sources/dask-keep.py 220" && test "$state" = COMPLETED &&
	advises --mem=1300M && said "python3 dask-keep.py. reads its request"
'

test_in_full_run 'a file that is read again through FUSE is covered, and one that is read once is not' '
	mkdir tree && alice mkdir mounted && head -c 40M /dev/urandom | base64 | head -c 50M >tree/data &&
	mksquashfs tree image -quiet -no-progress -comp lz4 && chmod 666 /dev/fuse &&
	read_image() {
		workload evict image && on_n1 fuse$1 500M "squashfuse image mounted &&
			for pass in {1..$1}; do workload read mounted/data; done; fusermount3 -u mounted"
	} &&
	read_image 5 && advises "--mem=1[2-4]0M" && read_image 1 && advises --mem=64M
'

test_in_full_run 'writing zeros to NFS is not taken for reading cached files' '
	mkdir /zeros-export /zeros && chown alice: /zeros-export && systemctl start nfs-server &&
	test_when_finished "umount /zeros && systemctl stop nfs-server" &&
	exportfs -o rw,fsid=7,no_subtree_check 127.0.0.1:/zeros-export &&
	mount -t nfs -o vers=3,nolock 127.0.0.1:/zeros-export /zeros &&
	on_n1 zeros 500M "dd if=/dev/zero of=/zeros/file bs=1M count=160" && test "$state" = COMPLETED &&
	said "next time" && ! said "cached files"
'

test_done
