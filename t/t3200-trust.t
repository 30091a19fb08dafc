#!/bin/bash
# shellcheck disable=SC2016,SC2034 # sharness evaluates the quoted bodies and reads the description
test_description='What an ordinary user cannot make root do'
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

carrier=_SLURM_SPANK_OPTION_mem_model_mem_model

test_expect_success 'a forged option raises no limit, of the job or of a step' '
	completes -w loose --mem=400M --mem-model=shared,max=200M "export SLURM_MEM_PER_NODE=400
		SLURM_MEM_MODEL=shared,max=2G srun limits job; SLURM_MEM_MODEL=off srun limits job
		$carrier=shared,max=2G srun limits job; limits job" &&
	test "$(grep "^job" out | sort -u)" = "job 200 200" && test "$(grep -c "^job" out)" -ge 3
'

test_expect_success 'the output file is not written in, or through a link to, a folder of someone else' '
	install -d -o bob bobs && alice ln -s bobs/linked link &&
	completes --mem-model-output=bobs/direct "srun --mem-model-output=link true" &&
	said "cannot write bobs/direct: Permission denied" && said "cannot write link: Permission denied" &&
	test -z "$(ls bobs)"
'

test_expect_success 'a process name forges neither a line of ours nor one of the kernel' '
	cp /usr/local/bin/workload "a${LF}mem-model: ok" && cp /usr/local/bin/workload "b${LF}oom-kill:,pid" &&
	runs -w n1 --mem=64M --mem-model=shared,warn=off "for name in [ab]?[mo]*; do
		\"./\$name\" hold 150 & wait; done 2>/dev/null" &&
	! said "^mem-model: ok|^oom-kill" && said "out of memory: .a\?mem-model: ok. " &&
	reported "a\?mem-model: ok" && ! grep -E "^mem-model: ok|^oom-kill" report.txt &&
	holds ".oom_kills == 2 and (.findings | length) == 2 and
		all(.commands[].name; IN(\"a?mem-model\", \"b?oom-kill\", \"the batch script\"))"
'

test_expect_success 'an option, a settings file and a record past their limits are refused' '
	long=shared$(printf "%0100000d" 0) &&
	stored=$(echo /var/lib/mem-model/demo/*/0/$job) && truncate -s 50G $stored/huge.json &&
	alice mem-model report $job 2>error && grep "huge.json: .* at most 1 MiB" error && rm $stored/huge.json &&
	! submit --mem-model=$long true 2>error && grep "longer than 256 bytes" error &&
	ends_as FAILED --export=ALL,$carrier=$long true && said "not started: .*longer than 256 bytes" &&
	truncate -s 50G /usr/local/etc/slurm/mem-model.conf &&
	test_expect_code 1 mem-model collect 2>error && grep "mem-model.conf, line 2: " error
'

test_done
