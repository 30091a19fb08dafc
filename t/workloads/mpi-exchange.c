/* mpi-exchange ROUNDS: all ranks sum a vector of 1 MiB that many times. */
#include <mpi.h>
#include <stdlib.h>

#define LENGTH (1 << 18)

static unsigned own[LENGTH];
static unsigned sum[LENGTH];

int main(int argc, char **argv)
{
	long rounds = argc > 1 ? strtol(argv[1], NULL, 10) : 0;

	MPI_Init(&argc, &argv);
	while (rounds-- > 0)
		MPI_Allreduce(own, sum, LENGTH, MPI_UNSIGNED, MPI_SUM, MPI_COMM_WORLD);
	return MPI_Finalize();
}
