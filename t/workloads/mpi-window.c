/* mpi-window MIB: every rank writes all of one MPI shared window of that size. */
#include <mpi.h>
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	MPI_Aint bytes = argc > 1 ? strtol(argv[1], NULL, 10) << 20 : 0;
	MPI_Win window;
	char *base;
	int rank;
	int unit;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Win_allocate_shared(rank == 0 ? bytes + 1 : 0, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base,
				&window);
	MPI_Win_shared_query(window, 0, &bytes, &unit, &base);
	for (MPI_Aint at = 0; at < bytes; at += 4096)
		((volatile char *)base)[at] = 1;
	MPI_Barrier(MPI_COMM_WORLD);
	usleep(1500000);
	MPI_Win_free(&window);
	return MPI_Finalize();
}
