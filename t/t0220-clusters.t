#!/bin/bash
# shellcheck disable=SC2016,SC2034 # sharness evaluates the quoted bodies and reads the description
test_description='report and advise, on a store that several clusters share'
# shellcheck source=t/made-up-store.sh
. "$(dirname "$0")/made-up-store.sh"

# plugstack.conf cannot name a path with a space, such as that of sharness's own folder.
cd "$SHARNESS_TEST_DIRECTORY" || exit
export SLURM_CONF=$PWD/slurm.conf
mem-model() { "$top/build/mem-model" "$@"; }
here() { echo "$1" >slurm.conf; }
jobs_of() { report --json "$@" | jq -r '"\(.cluster):\(.job_id)"' | sort | paste -sd ' '; }

# member CLUSTER ID TASK PEAK_MIB: of array 6.
member() {
	on=$1 record "$2" "$me" pair "$4" ".array_job_id = 6 | .array_task_id = $3" &&
		ln -s "$2" "store/$1/$me/0/6/member.$3"
}

test_expect_success 'a store' '
	here "ClusterName=East" && echo "required mem_model.so store=$PWD/store" >plugstack.conf &&
	on=east record 1 $me sim 1000 && on=west record 1 $me sim 2000 && : >job.sh &&
	on=west record 2 $me job.sh 100 ".script = \"$(pwd -P)/job.sh\"" && on=far record 3 $me far 100 &&
	mkdir store/lost+found
'

test_expect_success 'this cluster is the default' '
	test "$(jobs_of)" = east:1 && test "$(jobs_of 1)" = east:1 &&
	advise --json --name sim | jq -e ".runs == 1 and .highest_peak_bytes == 1000 * 1048576" &&
	report --waste --json | jq -e ".jobs == 1" &&
	! report 1 | grep CLUSTER && ! report | grep CLUSTER
'

test_expect_success 'others are chosen as in Slurm' '
	test "$(jobs_of -M west)" = "west:1 west:2" && test "$(jobs_of --cluster " WEST, Far,west,")" = "far:3 west:1 west:2" &&
	test "$(jobs_of --clusters=All 1)" = "east:1 west:1" &&
	test "$(SLURM_CLUSTERS=far jobs_of)" = far:3 && test "$(SLURM_CLUSTERS= jobs_of)" = east:1 &&
	test "$(SLURM_CLUSTERS=far jobs_of -Meast)" = east:1 &&
	test "$(advise --option -M west --name sim)" = --mem=2300M &&
	advise --json -M all 1 | jq -e ".runs == 2" && test_expect_code 2 report -M " ," &&
	report -M wets,east 2>error && grep "no jobs of cluster .wets., only of east, far, west$" error
'

test_expect_success 'with several, each job is shown with its cluster' '
	test "$(report -M all --summary 1 | grep -oE "^CLUSTER.*|peak [0-9.]+" | xargs)" = \
		"CLUSTER: east peak 1000 CLUSTER: west peak 2.0" &&
	report -M all --sort -peak | sed -n 2p | grep " west$" &&
	report -M all --csv 3 >csv && grep ",notes,cluster,borrowed_bytes,taken_back_bytes$" csv && grep ",\"far\",0,0$" csv
'

test_expect_success 'without -M, the CSV has no column for the cluster' '
	SLURM_CLUSTERS=all report --csv | head -1 | grep ",notes,borrowed_bytes,taken_back_bytes$"
'

test_expect_success 'what is only on another cluster is pointed out' '
	test_expect_code 1 report 2 2>error && grep "job 2 only on another cluster; add -M west$" error &&
	test_expect_code 1 advise 3 2>error && grep -e "-M far$" error &&
	test_expect_code 1 advise job.sh 2>error && grep -e "-M west$" error &&
	advise --option job.sh >out 2>error && ! test -s out && grep -e "-M west$" error &&
	for form in --table --json --waste; do
		report --name far $form 2>error && grep -e "-M far$" error || return 1
	done &&
	test_expect_code 1 report 9 2>error && ! grep -e -M error
'

test_expect_success 'arrays with the same id stay apart' '
	member east 6 1 100 && member east 7 2 100 && member west 6 1 3000 &&
	test "$(jobs_of "6_*")" = "east:6 east:7" &&
	test "$(jobs_of -M all "6_*")" = "east:6 east:7 west:6" &&
	test "$(report -M all --roll-up 6 | grep -oE "^CLUSTER.*|^array 6: ." | xargs)" = \
		"CLUSTER: east array 6: 2 CLUSTER: west array 6: 1" &&
	advise --json --name pair | jq -e ".advice_mem_bytes < 200 * 1048576" &&
	advise --json -M all --name pair | jq -e ".advice_mem_bytes > 3000 * 1048576" &&
	test_expect_code 1 report -M far --roll-up 6 2>error && grep -e "-M east,west$" error
'

[ "$me" != 0 ] || test_set_prereq ROOT
test_expect_success ROOT 'collect takes the pending jobs of every cluster, or of those that it is given' '
	echo "required mem_model.so store=$PWD/store comment-field=none" >plugstack.conf &&
	mkdir store/.owed && for on in east west far; do ln -s owed store/.owed/9.0.$on; done &&
	mem-model collect -M east &&
	test "$(ls store/.owed | xargs)" = "9.0.far 9.0.west" &&
	mem-model collect -M WEST && test "$(ls store/.owed)" = 9.0.far &&
	mem-model collect && rmdir store/.owed
'

test_expect_success "a new cluster does not get the others' jobs, but an archive is read" '
	here ClusterName=new && test_expect_code 1 mem-model report 3 2>error && grep -e "-M far$" error &&
	mkdir archive && cp -a store/far archive && test "$(jobs_of --store archive)" = far:3
'

test_expect_success "without slurm.conf it is a job's own cluster, or else all" '
	rm slurm.conf && test "$(SLURM_CLUSTER_NAME=west jobs_of 1)" = west:1 &&
	test "$(jobs_of 1)" = "east:1 west:1" && report | grep " far$" &&
	advise --name sim | grep "several clusters; for one, use -M"
'

test_done
