/* mpi-trouble leak|window|flood MIB FILE: rank 1 holds that much until FILE exists. */
#include <mpi.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MIB (1 << 20)
/* Small enough to be sent at once, and kept by the library until it is asked for. */
#define MESSAGE_BYTES 2048

static void flood(int rank, long mebibytes)
{
	static char message[MESSAGE_BYTES];

	for (long sent = 0; rank == 0 && sent < mebibytes * (MIB / MESSAGE_BYTES); sent++)
		MPI_Send(message, MESSAGE_BYTES, MPI_CHAR, 1, 0, MPI_COMM_WORLD);
}

int main(int argc, char **argv)
{
	long mebibytes = argc == 4 ? strtol(argv[2], NULL, 10) : 0;
	static char *block;
	MPI_Win window;
	int rank;

	if (mebibytes <= 0)
		return 2;
	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	if (strcmp(argv[1], "window") == 0)
		MPI_Win_allocate_shared(rank == 1 ? mebibytes * MIB : 0, 1, MPI_INFO_NULL,
					MPI_COMM_WORLD, &block, &window);
	else if (strcmp(argv[1], "leak") == 0)
		block = malloc((size_t)mebibytes * MIB);
	else
		flood(rank, mebibytes);
	if (rank == 1 && block)
		memset(block, 1, (size_t)mebibytes * MIB);
	while (access(argv[3], F_OK) != 0) {
		int arrived;

		/* The library takes messages in only while it is called. */
		MPI_Iprobe(0, 1, MPI_COMM_WORLD, &arrived, MPI_STATUS_IGNORE);
		if (strcmp(argv[1], "flood") != 0)
			usleep(100000);
	}
	MPI_Barrier(MPI_COMM_WORLD);
	if (strcmp(argv[1], "window") == 0)
		MPI_Win_free(&window);
	return MPI_Finalize();
}
