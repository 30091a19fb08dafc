#!/bin/bash
# shellcheck disable=SC2016,SC2034 # sharness evaluates the quoted bodies and reads the description
test_description='The .deb, from installing to purging'
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

stack=/etc/slurm/plugstack.conf timer=mem-model-collect.timer
installed() { dpkg-query -Wf '${db:Status-Status} ${Version}' slurm-mem-model; }
offers_the_option() { sbatch --help >help && grep -q -- --mem-model help; }

# Indexing the manual pages is slow under emulation.
indexing=/var/lib/man-db/auto-update
[ ! -e $indexing ] || { rm $indexing && cleanup "touch $indexing"; }
cleanup "echo '$(<$stack)' >$stack && rm -f /etc/slurm/mem-model.conf"
cleanup '[ ! -e /usr/bin/mem-model ] || { : >$stack && dpkg --purge slurm-mem-model; }'
: >$stack

test_expect_success 'installing activates nothing' '
	dpkg --install /opt/mem-model/old.deb &&
	! offers_the_option && grep -q -- --mem-per-cpu help &&
	test "$(systemctl show --value -p ActiveState,UnitFileState $timer | xargs)" = \
		"inactive disabled" && test "$(systemctl is-enabled mem-model-metrics.timer)" = disabled
'

test_expect_success 'with the line and a site default, a job is limited by the packaged monitor' '
	echo "required /usr/lib/slurm/mem_model.so" >$stack &&
	printf "%s\n" default=shared comment-field=none >/etc/slurm/mem-model.conf &&
	submit -w loose --mem=200M "limits job; pause; srun limits job; workload hold 100" &&
	paused && said "^job 200 200$" && monitor=$(monitors) &&
	test "$(readlink /proc/$monitor/exe)" = /usr/libexec/mem-model-monitor
'

test_expect_success 'an upgrade under that job leaves it its monitor, limits and summary' '
	before=$(installed) && dpkg --install /opt/mem-model/new.deb &&
	test "$(installed)" = "$before+1" &&
	test "$(readlink /proc/$monitor/exe)" = "/usr/libexec/mem-model-monitor (deleted)" &&
	resume && finish && test $state = COMPLETED &&
	test "$(grep -cx "job 200 200" out)" = 2 &&
	said "^mem-model: job $job peak 1[0-2][0-9] MiB of 200 MiB requested" &&
	alice /usr/bin/mem-model report $job >report && grep "peak 1[0-2][0-9] MiB" report && grep "step 0" report
'

test_expect_success 'it cannot be removed while Slurm requires it' '
	! dpkg --remove slurm-mem-model 2>error && grep "required in $stack" error &&
	test "$(installed)" = "$before+1" && offers_the_option
'

test_expect_success 'without the line it is purged, and the records stay' '
	: >$stack && wait_for no_monitor && dpkg --purge slurm-mem-model &&
	! test -e /usr/lib/slurm/mem_model.so && ! test -e /usr/bin/mem-model &&
	holds ".peak_bytes > 100 * MiB"
'

test_done
