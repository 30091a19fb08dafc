/*
 * mpi-trouble leak|window|flood|backlog MIB FILE [RATE]: rank 1 holds that much until FILE exists.
 * The last two are messages, sent at RATE MiB a second. Only a backlog is received in the end.
 */
#include <mpi.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MIB (1 << 20)
/* Small enough to be sent at once, and kept by the library until it is asked for. */
#define MESSAGE_BYTES 2048
#define MESSAGES_PER_MIB (MIB / MESSAGE_BYTES)
#define MESSAGES_PER_ROUND 128

static char message[MESSAGE_BYTES];
/* Their own, so that a barrier need not search through them. */
static MPI_Comm messages;

/* By the clock, so that the rate holds however slow the machine is. */
static void flood(int rank, long count, double per_second)
{
	double start = MPI_Wtime();

	MPI_Comm_dup(MPI_COMM_WORLD, &messages);
	for (long sent = 0; sent < count; sent += MESSAGES_PER_ROUND) {
		while (per_second > 0 && (double)sent > (MPI_Wtime() - start) * per_second)
			usleep(20000);
		for (int i = 0; rank == 0 && i < MESSAGES_PER_ROUND; i++)
			MPI_Send(message, MESSAGE_BYTES, MPI_CHAR, 1, 0, messages);
		/* The library takes messages in only while it is called. */
		MPI_Barrier(MPI_COMM_WORLD);
	}
}

static void receive(long count)
{
	while (count-- > 0)
		MPI_Recv(message, MESSAGE_BYTES, MPI_CHAR, 0, 0, messages, MPI_STATUS_IGNORE);
}

int main(int argc, char **argv)
{
	long mebibytes = argc >= 4 ? strtol(argv[2], NULL, 10) : 0;
	double rate = argc == 5 ? strtod(argv[4], NULL) : 0;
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
		flood(rank, mebibytes * MESSAGES_PER_MIB, rate * MIB / MESSAGE_BYTES);
	if (rank == 1 && block)
		memset(block, 1, (size_t)mebibytes * MIB);
	while (access(argv[3], F_OK) != 0)
		usleep(100000);
	if (rank == 1 && strcmp(argv[1], "backlog") == 0)
		receive(mebibytes * MESSAGES_PER_MIB);
	MPI_Barrier(MPI_COMM_WORLD);
	if (strcmp(argv[1], "window") == 0)
		MPI_Win_free(&window);
	return MPI_Finalize();
}
