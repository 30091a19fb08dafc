# shellcheck shell=bash disable=SC2034,SC2154 # shared with the benchmarks and guest.sh
# The workloads of known size, and their inputs. A script has $id, $node and $time.

# A pause at the peak lets the tools that poll see it.
w="\$time workload" rest=${rest-sleep 1500}
step="srun -n1 --exact --mem=200M $w"
declare -A empty=(
	[alone]="$w hold 0 $rest"
	[ranks]="srun $w meet all 4 $rest"
	[step]="$step hold 0 $rest"
	[steps]="$step meet all 2 $rest & $step meet all 2 $rest; wait"
)
# NAME|SHAPE|MiB|SCRIPT. With no size, the truth is what the kernel counts when nothing is cache.
workloads=(
	"Ten forked readers|alone|300|$w hold 200 readers 10 10"
	"Ten forked writers|alone|220|$w hold 20 writers 10"
	"100 GiB reserved|alone|85|$w reserve 102400 hold 85 $rest"
	"One /dev/shm file, four ranks|ranks|100|srun $w shm /dev/shm/\$id 100 meet all 4 $rest"
	"One SysV segment, four ranks|ranks|100|srun $w sysv \$id 100 meet all 4 $rest"
	"An unmapped /dev/shm file|alone|120|$w shm /dev/shm/\$id 100 release hold 20 $rest"
	"Writes a large file|alone|30|$w hold 30 write big 500 $rest"
	"Reads a large file|alone|30|$w hold 30 read ../input/\$node.big $rest"
	"100,000 small files|alone|30|$w hold 30 files many 100000 $rest"
	"A spike|alone|250|$w hold 50 $rest spike 200 $rest"
	"A spike, with the cache at the limit|alone|250|$w hold 50 read ../input/\$node.big $rest spike 200"
	"Ends at once|alone|16|$w hold 16"
	"Two steps in turn|step|100|$step hold 100 $rest; $step hold 60 $rest"
	"Two steps at once|steps|160|$step hold 100 meet all 2 $rest & $step hold 60 meet all 2 $rest; wait"
	"A locked file|alone|100|$w lock ../input/\$node.small $rest"
	"Rereads what does not fit|alone|320|$w hold 320 scan ../input/\$node.small 2 $rest"
	"One large rank of four|ranks|330|srun bash -c '$w hold \$((SLURM_PROCID ? 10 : 300)) meet all 4 $rest'"
	"MADV_FREE, then used again|alone|250|$w hold 150 lazyfree rewrite hold 100 $rest"
	"jemalloc, freeing lazily|alone||LD_PRELOAD=libjemalloc.so.2 MALLOC_CONF=background_thread:true,dirty_decay_ms:10,muzzy_decay_ms:-1 $w churn 150 hold 100 $rest"
	"argon2|alone||\$time argon2 some-salt -t 1 -m 18 <<<password"
	"sort|alone||\$time sort -S 300M ../input/\$node.text >/dev/null"
	"Python multiprocessing|alone||\$time python3 ../pool.py"
	"Open MPI, a shared window|alone||\$time $mpirun -n 4 mpi-window 100"
)

cat >pool.py <<'PYTHON'
import multiprocessing, time
table = b"x" * (100 << 20)
together = multiprocessing.Barrier(4)
def work(_):
    own = b"y" * (25 << 20)
    total = sum(table[::4096])
    together.wait()
    time.sleep(1.5)
    return total + len(own)
with multiprocessing.get_context("fork").Pool(4) as pool:
    pool.map(work, range(4), chunksize=1)
PYTHON

make_inputs() {
	local peer
	mkdir -p input
	for peer in "${peers[@]}"; do
		workload write "input/${node_of[$peer]}.big" 500 write "input/${node_of[$peer]}.small" 100
		seq -f %1000g 80000 >"input/${node_of[$peer]}.text"
	done
}

evict_inputs() { for file in input/*; do workload evict "$file"; done; }
