#!/bin/bash
# shellcheck disable=SC2016,SC2034 # sharness evaluates the quoted bodies and reads the description
test_description='Which command used the memory, in real programs'
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

cat >pool.py <<'END'
import multiprocessing, os, sys

def work(barrier):
    own = b"y" * (20 << 20)
    barrier.wait()
    barrier.wait()

if __name__ == "__main__":
    context = multiprocessing.get_context(sys.argv[1])
    count = int(os.environ.get("WORKERS", 3))
    data = b"x" * (60 << 20)
    barrier = context.Barrier(count + 1)
    for _ in range(count):
        context.Process(target=work, args=(barrier,)).start()
    barrier.wait()
    os.system("workload samples 20")
    barrier.wait()
END

test_expect_success 'Python workers are one command, named by the script alone' '
	completes --mem=400M --mem-model=shared "python3 pool.py fork --token=SECRET" &&
	said "peak at .*: python3 pool.py \(4 processes\) 1[23]. MiB" && ! grep -r SECRET /var/lib/mem-model &&
	holds ".peak_command == \"python3 pool.py\" and .commands[0].peak_bytes > .peak_bytes - 8 * MiB"
'

# predicts COUNT SCRIPT: by the last job's figures, the script's peak with that many workers.
predicts() {
	local name mib
	local sum=".shared_by_workers_bytes + $1 * .per_worker_bytes"
	holds .commands && name=$(jq -r .peak_command record.json) &&
		mib=$(jq ".commands[0] | ($sum) / 1048576 | round" record.json) &&
		completes --mem=900M --mem-model=shared "WORKERS=$1 $2" && command_is "$name" "$mib" &&
		holds ".commands[0].worker_count == $1" &&
		echo "# measured: $mib MiB predicted, $(jq '.commands[0].peak_bytes / 1048576 | round' record.json) used"
}

test_expect_success 'the report divides their memory into a shared part and one for each' '
	reported "pool.py: [67]. MiB shared \+ 3 workers x 2[0-4] MiB; with 1 worker, about [89]. MiB$"
'

test_in_full_run 'those parts predict the peak with more workers' '
	predicts 8 "python3 pool.py fork"
'

test_expect_success 'two commands that fork at the same time are told apart' '
	cp "$(command -v workload)" readers && cp readers writers &&
	completes --mem=400M --mem-model=shared "./readers hold 60 sharers 3 meet both 2 samples 24 &
		./writers hold 40 sharers 1 rewrite meet both 2 samples 24; wait" &&
	command_is readers 60 && command_is writers 80
'

test_expect_success 'a spike has the name of a process that lives on, and ranks are one command' '
	completes -n 2 -O --mem=400M --mem-model=shared "./readers hold 10 samples 8 spike 100 samples 16
		srun workload hold 30 meet ranks 2 samples 16" &&
	holds ".peak_command == \"readers\"" && command_is readers 110 && command_is workload 60
'

test_expect_success 'a name is only text, in the output and in the picture' '
	cp readers "$(printf "<a&\033[2J")" &&
	completes --mem=200M --mem-model=shared "./\<a* hold 50 samples 16" &&
	said "peak at .*: <a&\?\[2J [45]. MiB" && svg_text | grep -F "<a&?[2J"
'

test_in_full_run 'spawned Python workers are one command too' '
	completes --mem=400M --mem-model=shared "python3 pool.py spawn" &&
	holds ".peak_command == \"python3 pool.py\" and .commands[0].peak_bytes > .peak_bytes - 8 * MiB"
'

test_in_full_run 'their parts predict the peak too, and those of a fork server' '
	predicts 6 "python3 pool.py spawn" &&
	completes --mem=400M --mem-model=shared "python3 pool.py forkserver" &&
	predicts 6 "python3 pool.py forkserver"
'

cat >fit.R <<'END'
data <- rep(1, 100 * 2^17)
count <- as.integer(Sys.getenv("WORKERS"))
invisible(parallel::mclapply(seq_len(count), mc.cores = count, function(i) {
    own <- rep(2, 40 * 2^17)
    system(sprintf("workload meet fitted%d %d samples 24", count, count))
    sum(own) + sum(data)
}))
END

test_in_full_run 'so do those of mclapply' '
	completes --mem=900M --mem-model=shared "WORKERS=6 Rscript fit.R" && predicts 2 "Rscript fit.R"
'

test_in_full_run 'an MPI window counts once, for its ranks' '
	completes --mem=400M --mem-model=shared "$mpirun -n 4 mpi-window 100" &&
	holds ".peak_command == \"mpi-window\" and .commands[0].process_count == 4 and
		.commands[0].peak_bytes > 100 * MiB and ([.commands[].at_peak_bytes] | add) <= .peak_bytes"
'

test_done
