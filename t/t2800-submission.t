#!/bin/bash
# shellcheck disable=SC2016,SC2034 # sharness evaluates the quoted bodies and reads the description
test_description='Refusal at submission, by the job_submit module in slurmctld'
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

# The site's own script. slurmctld would miss a change within one second, so it has two policies.
cat >/etc/slurm/job_submit.lua <<'LUA'
local mem_model = dofile("/opt/mem-model/contrib/mem_model_submit.lua")
local options = { threads_per_core = 1, default_mem = "80M" }
local other_options = { ceiling = "150%", require_mem = true }

function slurm_job_submit(job_desc, part_list, submit_uid)
	return mem_model.check(job_desc, part_list, job_desc.req_nodes and other_options or options)
end

function slurm_job_modify(job_desc, job_rec, part_list, modify_uid)
	return slurm.SUCCESS
end
LUA

cp /etc/slurm/slurm.conf usual.conf
cleanup 'cp usual.conf /etc/slurm/slurm.conf && rm /etc/slurm/job_submit.lua && restart_slurm'

try() { alice "$@" >out 2>&1; local code=$?; cat out; return $code; }
passes() { try sbatch --test-only "$@" --wrap true; }
refused() { ! try "$@" && said "mem-model: "; }
batch_refused() { refused sbatch --hold "$@" --wrap true; }

test_expect_success 'slurmctld loads the module' '
	printf "%s\n" JobSubmitPlugins=lua \
		"PartitionName=whole Nodes=n2 OverSubscribe=EXCLUSIVE" >>/etc/slurm/slurm.conf &&
	restart_slurm && passes --mem=200M --mem-model=shared,max=200M
'

test_expect_success 'sbatch, salloc and srun are refused, whatever they export' '
	big="--mem=200M --mem-model=shared,max=1G" &&
	message="mem-model: max=1G is above --mem=200M$" &&
	batch_refused $big --export=NONE && said "$message" &&
	said "use: --mem=200M --mem-model=shared,max=200M$" &&
	said "or:  --mem=1G --mem-model=shared,max=1G$" &&
	refused salloc $big true && said "$message" &&
	refused srun $big --export=NONE true && said "$message"
'

test_expect_success 'so are an #SBATCH line and a later component; a percent sign comes through' '
	printf "%s\n" "#!/bin/sh" "#SBATCH --mem=200M --mem-model=Shared,HIGH=150%" >script &&
	refused sbatch --hold script && said "high=150% is above --mem=200M$" &&
	batch_refused --mem=1G --mem-model=shared,max=1G : --mem=100M && said "above --mem=100M$"
'

test_expect_success 'an option that another job left in the environment does not count' '
	try env SLURM_MEM_MODEL_CLOSER=none \
		SLURM_SPANK__SLURM_SPANK_OPTION_mem_model_mem_model=shared,max=1G \
		srun --test-only --mem=100M true
'

test_expect_success '--mem-per-cpu is refused only where the CPUs are known' '
	each="--mem-per-cpu=100M --mem-model=shared,max=400M" &&
	passes $each -n2 -c2 && batch_refused $each -n1 -c3 && said "at most 3 CPUs" &&
	batch_refused $each -N2 --ntasks-per-node=2 && said "at most 2 CPUs" &&
	passes $each --exclusive && passes $each -p whole &&
	passes --mem=0 --mem-model=shared,max=1G
'

test_expect_success 'a job with no request gets the default' '
	try sbatch --hold --wrap true && job=$(grep -oP "batch job \K\d+" out) &&
	test_when_finished "scancel $job" && said "the job gets --mem=80M$" &&
	test "$(squeue -hj $job -o %m)" = 80M
'

test_expect_success 'a request can be required, and a higher ceiling agrees with the node' '
	batch_refused -p all -w roomy && said "needs a memory request" &&
	batch_refused -p all -w roomy --mem=200M --mem-model=shared,max=301M &&
	completes -w roomy --mem=200M --mem-model=shared,max=300M "limits job" &&
	said "^job 200 300$"
'

test_done
