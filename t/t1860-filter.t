#!/bin/bash
# shellcheck disable=SC2016,SC2034 # sharness evaluates the quoted bodies and reads the description
test_description='Sizing at submission, by the cli_filter module in sbatch'
# shellcheck source=t/retry-lib.sh
. "$(dirname "$0")/retry-lib.sh"

cat >/etc/slurm/cli_filter.lua <<'LUA'
local found, mem_model = pcall(dofile, "/opt/mem-model/contrib/mem_model_filter.lua")

function slurm_cli_pre_submit(options, offset)
	return found and mem_model.size(options, offset) or slurm.SUCCESS
end

function slurm_cli_setup_defaults() return slurm.SUCCESS end
function slurm_cli_post_submit() return slurm.SUCCESS end
LUA

# Only Slurm's commands read this key, so no daemon need restart.
for node in n1 n2; do ln -s ../cli_filter.lua /etc/slurm/$node; done
cp /etc/slurm/slurm.conf usual.conf
echo CliFilterPlugins=lua >>/etc/slurm/slurm.conf
cleanup 'cp usual.conf /etc/slurm/slurm.conf && rm /etc/slurm/{,n1/,n2/}cli_filter.lua'

is_remembered() { grep -sqE "^[0-9]+ $job - - ${1:-0} " /var/lib/mem-model/*/*/history/[0-9]*; }
learns() { completes --mem-model=auto,lower=yes "$@" && wait_for is_remembered; }

# The filter's option for this submission, which is then cancelled. Sets $option.
proposes() {
	job=$(alice sbatch --parsable --hold --mem-model=auto,lower=yes "$@" 2>err) && scancel "$job" &&
		show err && option=$(sed -n 's/^mem-model: submitting with \(\S*\) .*/\1/p' err)
}
lowers() { proposes "$@" && [ -n "$option" ]; }
keeps() { proposes "$@" && ! test -s err; }

test_expect_success 'the second run gets what advise says, and remembers its typed request' '
	learns -J node --mem=800M "workload hold 60" 2>err && ! test -s err &&
	mib=$(($(alice mem-model advise --json script | jq .auto_mem_bytes) >> 20)) && ((mib < 200)) &&
	completes -J node --mem=800M --mem-model=auto,lower=yes "workload hold 60" 2>err && show err &&
	grep -x "mem-model: submitting with --mem=${mib}M instead of 800M, going by 1 completed run" err &&
	holds ".request_bytes == $mib * MiB and .typed_mem_bytes == 800 * MiB and .placement > 0 and
		.findings == []"
'

test_expect_success 'it keeps its request without lower=yes, and report says why if it cannot be requeued' '
	keeps -J node --mem=800M --mem-model=auto script &&
	learns -J node --mem=800M --no-requeue "workload hold 60" && holds ".request_bytes == 800 * MiB" &&
	reported "auto did not lower the request, since Slurm may not requeue it"
'

test_in_full_run 'it stays above the minimum of a QOS, or of the default one' '
	sacctmgr -i add qos least MinTRESPerJob=mem=500 && test_when_finished "sacctmgr -i delete qos least" &&
	wait_for knows_qos least && add_partition floored QOS=least && same="-J node --mem=800M" &&
	lowers $same -p main,floored script && test $option = --mem=500M &&
	sacctmgr -i add account genomes && sacctmgr -i add user alice account=genomes qos=normal,least defaultqos=least &&
	test_when_finished "wait_for nothing_runs; sacctmgr -i delete user alice; sacctmgr -i delete account genomes" &&
	wait_for eval "scontrol show assoc_mgr flags=assoc | grep UserName=alice" &&
	lowers $same script && test $option = --mem=500M
'

test_in_full_run 'on a node that cannot measure it, its script starts only with the typed request' '
	without_monitor && submit -J node --mem=800M --mem-model=auto,lower=yes "echo \$SLURM_MEM_PER_NODE >>starts" 2>err &&
	grep "instead of 800M" err && is_retried_with 800M && finish && test $state = COMPLETED && test "$(<starts)" = 800
'

test_in_full_run 'the options that Slurm shows the filter are read rightly' '
	same="-J node --mem=800M" && lowers $same script && mib=${option//[!0-9]} &&
	lowers $same -N1 -n1 -c1 -D /tmp ./script &&
	lowers $same --export=NONE --requeue script && SBATCH_MEM_PER_NODE=800 lowers -J node script &&
	alice sbatch --quiet --hold --mem-model=auto,lower=yes $same script 2>err && ! test -s err &&
	test "$(squeue -hn node -t pending -o %m)" = ${mib}M && scancel -n node &&
	keeps $same -t9 --deadline=now+1hour script && keeps $same --no-requeue script && keeps $same --exclusive script &&
	keeps $same -c2 script && keeps $same --mincpus=1 script && keeps -J node --mem=0 script &&
	keeps -J node script && keeps $same --wrap true && keeps $same --mem-model=shared script
'

test_in_full_run '--wrap and a label have their histories too' '
	job=$(alice sbatch --parsable -o out --mem=800M --mem-model=auto --wrap true) && finish &&
	wait_for is_remembered && lowers --mem=800M --wrap false && keeps --mem=800M -D /tmp --wrap true &&
	learns -n2 --mem=800M --mem-model=auto,history=Sort true &&
	lowers -n2 --mem=800M --mem-model=auto,lower=yes,history=sort --wrap true
'

test_in_full_run 'memory per CPU is sized for the fullest CPU of two unequal nodes' '
	ranks "0,1 workload hold 40 meet all 3" "2 workload hold 90 meet all 3" &&
	layout="-J cpu -w n1,n2 -N2 -n3 --mem-per-cpu=400M" && work="srun --multi-prog ranks; rm all" &&
	learns $layout "$work" && learns $layout "$work" 2>err && show err &&
	mib=$(grep -oP -- "--mem-per-cpu=\K\d+(?=M instead of 400M)" err) && ((mib > 90 && mib < 200)) &&
	holds ".restart_count == 0 and .typed_mem_bytes == 400 * MiB and
		([.nodes[].request_bytes] | sort) == [$mib * MiB, 2 * $mib * MiB]"
'

test_in_full_run 'a job keeps the CPUs that MaxMemPerCPU gives it' '
	add_partition thin MaxMemPerCPU=400 && learns -J thin -p thin --mem=800M "workload hold 60" &&
	keeps -J thin -p thin --mem=800M script
'

test_in_full_run 'a job that needed a retry starts with more next time' '
	submit -J up --mem=100M --mem-model=auto "workload hold 130" && wait_for is_remembered &&
	wait_for is_pending && wait_for is_after $EPOCHSECONDS &&
	wait_for scontrol update job=$job StartTime=now && wait_for is_remembered 1 &&
	learns -J up --mem=100M "workload hold 130" &&
	holds ".restart_count == 0 and .request_bytes > 130 * MiB and .request_bytes <= 200 * MiB" &&
	keeps -J up --mem=100M -p all script
'

test_in_full_run 'where the site lends, plain auto is lowered, and a larger run borrows' '
	site borrow=yes lower=yes && test_when_finished "site comment-field=none" &&
	completes -J lent --mem=800M --mem-model=auto "workload hold 60" && wait_for is_remembered &&
	completes -J lent --mem=800M --mem-model=auto "workload hold 500" &&
	holds ".restart_count == 0 and .request_bytes < 200 * MiB and .borrowed_bytes > 300 * MiB"
'

test_done
