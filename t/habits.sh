# shellcheck shell=bash disable=SC2016 # the jobs expand these
# Scripts as people write them, for the differential test. `big` prints 1500 lines, and needs 90 MiB
# half-way through. Each script starts with the files "input" and "input.gz", and no "set -e".
#
# habit NAME OUTCOME [OPTION...] SCRIPT. In an array, member 2 is the large one. OUTCOME is what a
# retry must leave:
#   same     the files of a run with enough memory
#   fails    a failed job
#   flagged  a job that is said to have skipped work
#   appends  the same lines, some of them twice, and a job that is said to have been restarted

habit plain same 'big >res'
habit pipe same 'big | wc -l >res'
habit long-pipe same 'big | sort -rn | gzip -n | gunzip | tail -n 3 >res; echo ok >status'
habit done-file same 'set -e; [ -e done ] && exit 0; big | wc -l >res; touch done'
habit done-file-with-oom-job same --mem-model=auto,oom=job '[ -e done ] && exit 0; big >res; touch done'
habit deleted-input same 'big <input >res; cat input >>res; rm input'
habit moved-input same 'big >res; mkdir -p seen; mv input seen/'
habit substitution same 'lines=$(big | wc -l); echo "$lines" >res; rm input'
habit process-substitution same 'wc -l < <(big) >res; rm input'
habit rename-when-done same '[ -e res ] || { big >res.tmp; mv res.tmp res; }'
habit stages same 'for n in 1 2 3; do [ -e $n.ok ] && continue; if [ $n = 2 ]; then big; else seq $n; fi >$n.txt; touch $n.ok; done'
habit fallback same 'big >res || echo "cheap estimate" >res'
habit ignored-failure same 'big >res 2>/dev/null || true; exit 0'
habit own-retries same 'for try in 1 2 3; do big >res && break; done; echo "$try" >tries'
habit exit-trap same 'trap "rm input; touch cleaned" EXIT; big >res; cat input >>res'
habit term-trap same '[ -e done ] && exit; trap "touch done; exit 0" TERM; big >res & wait'
habit background same 'big >res & seq 5 >other & wait; rm input'
habit subshell same '(big >res; rm input) & wait'
habit setsid same 'setsid -w sh -c "big >res; rm input"'
habit tee same 'exec > >(tee log.tmp >/dev/null); big >res; rm input; exec >&-; wait $!; rm log.tmp'
habit xargs-pool same 'seq 3 | xargs -P 3 -I{} sh -c "if [ {} = 2 ]; then big; else seq {}; fi | wc -l >{}.n"; cat ./*.n >res; rm input'
habit forked-pool same 'perl -e "for \$n (1..3) { fork or exec(\$n == 2 ? qq(big >\$n.out) : qq(seq \$n >\$n.out)) } 1 while wait > 0"; cat ./*.out | wc -l >res'
habit pool-that-hangs same 'mkfifo ready.tmp 2>/dev/null; perl -e "fork or do { \$x = 1 x (45 << 20); \$y = \$x . 2; open F, q(>ready.tmp); print F 1; exit }; open F, q(<ready.tmp); print <F>" >res; rm ready.tmp'
habit make same 'printf "all: a b\n\tcat a b >res\na:\n\tseq 3 >a\nb:\n\tbig >b.tmp; mv b.tmp b\n" >Makefile; make -s -k -j2; rm input'
habit flock same 'exec 9>lock; flock -n 9 || exit 0; big >res'
habit stdout-as-result same -o res -e /dev/null 'big'
habit srun same 'srun big | wc -l >res; rm input'
habit srun-script same -n2 'srun sh -c "if [ \$SLURM_PROCID = 1 ]; then big >res; rm input; fi"; touch done'
habit srun-jobs-memory same 'srun --mem=$SLURM_MEM_PER_NODE big >res; rm input'
habit other-node same -N2 '[ -e done ] && exit; srun -N1 -n1 -r1 big >res; rm input; touch done'
habit other-node-in-background same -N2 '(srun -N1 -n1 -r1 big >res; rm input) & wait'
habit both-nodes same -N2 'trap "rm input" EXIT; srun sh -c "big | wc -l >res.\$SLURM_PROCID"; cat input >copy'
habit array-outlier same --array=1-3 'n=$SLURM_ARRAY_TASK_ID; [ -e $n.done ] && exit; if [ $n = 2 ]; then big; else seq $n; fi >$n.txt; touch $n.done'
habit array-with-one-log same --array=1-3 -o all.tmp 'n=$SLURM_ARRAY_TASK_ID; if [ $n = 2 ]; then big; else seq $n; fi | wc -l >$n.txt'
habit non-empty-result flagged '[ -s res ] || big >res'
habit lock-folder flagged 'mkdir lock || exit 0; big >res; rmdir lock'
habit claimed-input flagged 'mv input claimed || exit 0; big >res'
habit skipped-srun flagged -N2 '[ -e res ] || srun -N1 -n1 -r1 big >res'
habit unpacked-input fails 'gunzip -f input.gz && big >res'
habit new-folder fails 'set -e; mkdir results; big >results/res'
habit append appends 'big >>res'
habit log-then-work appends 'echo start >>res; big | wc -l >>res'

# Only this guest has Python and R.
if [[ $(sinfo -V) = *' 24.11.'* ]]; then
	habit python-pool same 'python3 -c "
import multiprocessing
def work(n): return len(bytes([n]) * ((80 if n == 2 else 1) << 20))
print(multiprocessing.Pool(2).map(work, range(4)))" >res; rm input'
	habit mclapply same 'Rscript -e "r <- parallel::mclapply(1:4, function(n) sum(numeric(if (n == 2) 1e7 else 10) + 1), mc.cores = 2); cat(unlist(r))" >res; rm input'
fi
