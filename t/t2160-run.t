#!/bin/bash
# shellcheck disable=SC2016,SC2034 # sharness evaluates the quoted bodies and reads the description
test_description='mem-model run'
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

run() { mem-model run "$@" >out 2>&1; local status=$?; cat out; return $status; }

test_expect_success 'it passes on streams, arguments and the exit status' '
	echo in | test_expect_code 7 mem-model run --mem=1gb --mem-model-output=m.json \
		sh -c "cat; echo \"\$1\"; workload hold 50; exit 7" sh "\$HOME a" >stdout 2>out &&
	test "$(xargs <stdout)" = "in \$HOME a" && test "$(wc -l <out)" -le 3 &&
	said "^mem-model: job [0-9]+ peak 5. MiB of 1.0 GiB requested \(5%\) on guest$" &&
	jq -e ".complete and .job_name == \"sh\"" m.json &&
	test_expect_code 2 run --mem=100M --mem-model=shared,max=1G touch ran && ! test -e ran &&
	test_expect_code 2 run --mem=50% true && test_expect_code 2 run --mem=1G
'

test_expect_success 'a command that cannot be run gets no summary' '
	test_expect_code 127 run -- no-such-program && said "cannot run" && test "$(wc -l <out)" = 1 &&
	test_expect_code 126 run /etc/passwd && said "cannot run" && test "$(wc -l <out)" = 1 &&
	test_expect_code 127 run sh -c "exit 127" && said "^mem-model: job [0-9]+ peak"
'

test_expect_success 'it passes on signals' '
	{ mem-model run bash -c "trap \"kill %1; exit 5\" RTMIN; workload stay & : >trapped; wait" & } &&
	wait_for test -e trapped && kill -RTMIN $! && test_expect_code 5 wait $! &&
	{ mem-model run sh -c "workload stay & echo \$! >child; wait" & } && wait_for test -s child &&
	kill -KILL $! && wait_for test ! -e /proc/$(cat child)
'

test_expect_success 'signal and oom=job need no Slurm' '
	run --mem=200M --mem-model=shared,warn=50%,signal=B:USR1 \
		bash -c "trap \"kill %1; exit 0\" USR1; workload hold 120 stay & wait" &&
	said "warning: the job on guest is using" &&
	test_expect_code 137 run --mem=100M --mem-model=shared,oom=job bash -c "workload hold 150; workload stay"
'

test_expect_success 'a user with no systemd of their own is told the fix' '
	test_expect_code 1 alice mem-model run touch ran 2>out && said "not started: .*enable-linger" &&
	! test -e ran && alice mem-model run --best-effort touch ran 2>out && said "running unmeasured" && rm ran
'

test_expect_success 'with one, a user has the same limits and reports' '
	systemctl start user@$(id -u alice) && test_when_finished "systemctl stop user@$(id -u alice)" &&
	test_expect_code 137 su alice -c "mem-model run --mem=100M --mem-model-output=a.json \
		bash -c \"limits job; exec workload hold 150\"" >out 2>&1; cat out &&
	said "^job 100 100$" && said "was killed on guest, at the job.s limit of 100 MiB" &&
	jq -e ".oom_kills == 1" a.json && wait_for has_no_scope
'

limited=/sys/fs/cgroup/limited
in_limited() { bash -c "echo 0 >$limited/cgroup.procs; $1" >out 2>&1; local status=$?; cat out; return $status; }

test_expect_success 'alone in a limited cgroup it stays under that limit, and leaves it as it was' '
	mkdir $limited && echo 100M >$limited/memory.max &&
	test_expect_code 137 in_limited "exec mem-model run --mem=1G bash -c \"cat /proc/self/cgroup; exec workload hold 150\"" &&
	said "^0::/limited/job/" && said "mem=1G is above the limit of 100 MiB that it was started under" &&
	said "next time: .*cgroup that it was started in" &&
	test -z "$(find $limited -mindepth 1 -type d; cat $limited/cgroup.subtree_control)"
'

test_expect_success 'so it does at the root of a cgroup namespace, as in a container' '
	in_limited "exec unshare -Cm sh -c \"umount /sys/fs/cgroup && mount -t cgroup2 none /sys/fs/cgroup &&
		exec mem-model run --mem=70M limits job\"" && said "^job 70 70$"
'

test_expect_success 'with other processes in that cgroup, it does not leave it' '
	test_expect_code 1 in_limited "mem-model run touch ran; exit" && ! test -e ran &&
	said "not started: a new cgroup would escape the memory.max of /limited" &&
	in_limited "mem-model run --best-effort cat /proc/self/cgroup; exit" && said "^0::/limited$" &&
	wait_for rmdir $limited
'

test_expect_success 'nor does it leave a Slurm job' '
	ends_as FAILED "exec mem-model run touch ran" && said "inside a Slurm job" && ! test -e ran &&
	wait_for has_no_scope
'

test_done
