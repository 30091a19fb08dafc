#!/bin/bash
# shellcheck disable=SC2016,SC2034 # sharness evaluates the quoted bodies and reads the description
test_description='A retry passes no limit, changes no CPUs, and leaves no job pending for ever'
# shellcheck source=t/retry-lib.sh
. "$(dirname "$0")/retry-lib.sh"

# stops_at SIZE REASON OPTION...: a job that needs far more is retried once, with that size.
stops_at() {
	submit --mem-model=auto,warn=off "${@:3}" "workload hold 300" && is_retried_with "$1" && finish &&
		has_failed && said "not retried: $2 allows no more memory"
}

test_expect_success 'a job with several partitions queues for the one that allows its new size' '
	add_partition small MaxMemPerNode=80 PriorityTier=2 &&
	submit -p small,main --mem=64M --mem-model=auto,warn=off "echo \$SLURM_JOB_PARTITION >>places; workload hold 90" &&
	is_retried_with 128M && finish && test $state = COMPLETED && test "$(xargs <places)" = "small main"
'

test_in_full_run 'but not for one in which it could never start' '
	add_partition first MaxMemPerNode=100 PriorityTier=2 && add_partition brief MaxTime=1 &&
	stops_at 100M "the partition.s limit" -p first,brief -t 9 --mem=64M
'

test_in_full_run 'a step whose --mem is that of the job is retried on any node, and its advice falls' '
	for srun in "srun -N1 -r1 --mem=\$SLURM_MEM_PER_NODE" "exec srun --mem \${SLURM_MEM_PER_NODE}M"; do
		submit -N2 --mem=100M --mem-model=auto,warn=off "$srun workload hold 110" && is_retried_with 200M &&
		finish && test $state = COMPLETED && said "next time: --mem=1[3-7].M" || return
	done
'

test_in_full_run 'a literal --mem equal to that of the job is named at the first kill' '
	forget_outputs && submit --mem=100M --mem-model=auto,warn=off "srun --mem=100 workload hold 110" &&
	was_not_retried && said "next time: .*, and use srun --mem=150M for step 0"
'

test_in_full_run 'the cap of the site may differ by partition' '
	site comment-field=none "retry-max = 1G, main:90M" && test_when_finished "site comment-field=none" &&
	stops_at 90M "the site.s cap for retries" --mem=64M
'

test_in_full_run 'MaxMemPerNode holds a request per CPU too' '
	add_partition capped MaxMemPerNode=110 && stops_at 55M "the partition.s limit" -p capped -c2 --mem-per-cpu=40M
'

test_in_full_run 'MaxMemPerCPU, which would add CPUs, holds both forms' '
	add_partition thin MaxMemPerCPU=50 && stops_at 100M "the partition.s limit" -p thin -c2 --mem=70M &&
	wait_for has_attempts AllocCPUS "2 2" && stops_at 50M "the partition.s limit" -p thin -c2 --mem-per-cpu=35M &&
	wait_for has_attempts AllocCPUS "2 2"
'

test_in_full_run 'the largest node holds it' '
	submit -w n1 --mem=2000M --mem-model=auto,max=5%,warn=off "workload hold 300" && is_retried_with 3000M &&
	finish && said "not retried: the largest node that it can use allows no more"
'

test_in_full_run 'the limits of a QOS hold, per node and per job, and a size that cannot start is undone' '
	sacctmgr -i add account lab && sacctmgr -i add qos small MaxTRESPerNode=mem=90 &&
	sacctmgr -i add qos tight MaxTRESPerJob=mem=200 && sacctmgr -i add qos cheap MaxTRESPerJob=billing=100 &&
	sacctmgr -i add user alice account=lab qos=normal,small,tight,cheap &&
	test_when_finished "wait_for nothing_runs; sacctmgr -i delete user alice; sacctmgr -i delete qos small,tight,cheap" &&
	configure AccountingStorageEnforce=limits,qos "PartitionName=billed Nodes=n1 TRESBillingWeights=Mem=1" &&
	stops_at 90M "the QOS.s limit" --qos=small --mem=64M &&
	stops_at 50M "the QOS.s limit" --qos=tight -N2 -c2 --mem-per-cpu=35M &&
	submit -p billed --qos=cheap --mem=64M --mem-model=auto,warn=off "workload hold 300" &&
	is_retried_with 128M && finish && has_failed && said "has --mem=64M again, since Slurm did not take 128M" &&
	said "not retried: Slurm did not take its last increase"
'

test_in_full_run 'an update that job_submit refuses or alters is undone, and the retries end' '
	cat >/etc/slurm/job_submit.lua <<-\LUA &&
		function slurm_job_submit() return slurm.SUCCESS end
		function slurm_job_modify(change, job)
			if change.min_mem_per_node == 128 and job.name == "altered" then change.min_mem_per_node = 70 end
			return change.min_mem_per_node == 128 and slurm.ERROR or slurm.SUCCESS
		end
	LUA
	test_when_finished "rm /etc/slurm/job_submit.lua" && configure JobSubmitPlugins=lua &&
	for name in refused altered; do
		submit -J $name -w n1 --mem=64M --mem-model=auto,warn=off "workload hold 300" &&
		wait_for eval "field Comment | grep refusal=" && is_retried_with 64M && finish && has_failed &&
		said "has --mem=64M again, since Slurm did not take 128M" &&
		said "not retried: Slurm did not take its last increase" || return
	done && said "read back as 70M"
'

test_done
