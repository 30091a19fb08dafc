#!/bin/bash
# shellcheck disable=SC2016,SC2034 # sharness evaluates the quoted bodies and reads the description
# Beside the release of commit 4c5213b
test_description='An upgrade under a running job, with one node left on the old release and the same store'
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

old=/opt/release/usr/local
files=(lib/slurm/mem_model.so libexec/mem-model-monitor bin/mem-model)

# As a package manager does: running programs keep the files that they have.
install_from() {
	local file
	for file in "${files[@]}"; do
		cp "$1/$file" "/usr/local/$file.new" && mv "/usr/local/$file.new" "/usr/local/$file" || return
	done
}
on_n2() { nsenter -t "$(systemctl show -P MainPID slurmd-n2)" -m "$@"; }
keep_n2_old() { on_n2 mount --bind $old/lib/slurm /usr/local/lib/slurm && on_n2 mount --bind $old/libexec /usr/local/libexec; }

# All that the old command prints of a job, the new one prints the same.
reads_the_same() {
	$old/bin/mem-model report --json "$1" >old.json && mem-model report --json "$1" >new.json &&
		jq -e --slurpfile new new.json '. as $old | all(paths(type != "object" and type != "array");
			. as $path | ($old | getpath($path)) == ($new[0] | getpath($path)))' old.json &&
		diff <($old/bin/mem-model report --csv "$1") <(mem-model report --csv "$1" | cut -d, -f1-12)
}

test_expect_success 'the old release runs one job to its end, and starts another' '
	mkdir new && (cd /usr/local && cp --parents "${files[@]}" "$OLDPWD/new") && install_from $old &&
	site store=/var/lib/upgraded &&
	completes -w n1 --mem=200M --mem-model=shared "workload hold 50" && before=$job &&
	submit -N2 --mem=400M --mem-model=shared,max=300M \
		"srun workload hold 100; pause; srun workload hold 20; srun limits job" && paused
'

test_expect_success 'upgraded under it, that job keeps its limits, its peak and its token' '
	keep_n2_old && install_from new && resume && finish && test $state = COMPLETED &&
	test "$(grep -cx "job 300 300" out)" = 2 && said "job $job peak 10. MiB .*highest of 2 nodes" &&
	holds .complete && reads_the_same $job && reads_the_same $before &&
	wait_for accounted $job "${token/1\/1/2/2}"
'

test_expect_success 'a job on both releases has one summary and one token, and each release reads the records of both' '
	ranks "0 workload hold 20" "1 workload hold 80" &&
	completes -N2 --mem=400M --mem-model=shared "srun --multi-prog ranks" &&
	said "job $job peak 8. MiB .* on n2 \(highest of 2 nodes\)" && advises --mem=120M &&
	holds ".complete and .format == 1 and (.nodes[0].release != .nodes[1].release)" && reads_the_same $job &&
	wait_for accounted $job "${token/1\/1/2/2}"
'

cleanup 'on_n2 umount -l /usr/local/lib/slurm /usr/local/libexec'
test_done
