/* loop ROUNDS BYTES: only malloc and free, of sizes from 16 to 16 + BYTES, a power of two. */
#include <stdlib.h>

#define LIVE 1024

int main(int argc, char **argv)
{
	static void *volatile blocks[LIVE];
	long rounds = argc == 3 ? strtol(argv[1], NULL, 10) : 0;
	size_t mask = argc == 3 ? strtoul(argv[2], NULL, 10) - 1 : 0;
	unsigned random = 1;

	for (long i = 0; i < rounds; i++) {
		random = random * 1664525 + 1013904223;
		free(blocks[i % LIVE]);
		blocks[i % LIVE] = malloc(16 + (random >> 8 & mask));
	}
	return rounds <= 0;
}
