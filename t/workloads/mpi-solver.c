/*
 * mpi-solver: runs until it is killed. Rank 0 holds a mesh of 60 MiB. In each round, it leaks 1 MiB
 * and uses a temporary, and rank 1 sends it 2 MiB that it never receives.
 */
#include <mpi.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MIB (1 << 20)
/* Small enough to be sent at once, and kept by the library until it is asked for. */
#define MESSAGE_BYTES 2048

static void *volatile kept;

static void fill(void *block, size_t bytes)
{
	kept = block;
	if (block)
		memset(kept, 1, bytes);
}

static __attribute__((noinline)) void build_mesh(void)
{
	fill(malloc(60 * MIB), 60 * MIB);
}

static __attribute__((noinline)) void relax(void)
{
	fill(malloc(4 * MIB), 4 * MIB);
	free(kept);
}

static __attribute__((noinline)) void log_step(void)
{
	for (int i = 0; i < MIB / 1024; i++)
		fill(malloc(1024), 1024);
}

int main(int argc, char **argv)
{
	static char message[MESSAGE_BYTES];
	MPI_Comm unread;
	int rank;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Comm_dup(MPI_COMM_WORLD, &unread);
	if (rank == 0)
		build_mesh();
	for (;;) {
		for (int i = 0; rank == 1 && i < 2 * MIB / MESSAGE_BYTES; i++)
			MPI_Send(message, MESSAGE_BYTES, MPI_CHAR, 0, 0, unread);
		MPI_Barrier(MPI_COMM_WORLD);
		if (rank == 0)
			relax(), log_step();
		usleep(200000);
	}
}
