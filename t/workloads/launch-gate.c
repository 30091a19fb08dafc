/*
 * A SPANK plugin, listed before ours. It holds a step in user_init, where slurmstepd is the user.
 */
#include <fcntl.h>
#include <slurm/spank.h>
#include <unistd.h>

SPANK_PLUGIN(launch_gate, 1)

/* Like `pause` in t/lib.sh, whose files are in the job's working directory. */
int slurm_spank_user_init(spank_t spank, int argc, char **argv)
{
	int fd = open("gate", O_RDWR);
	char byte;

	(void)spank;
	(void)argc;
	(void)argv;
	if (fd < 0)
		return 0;
	close(creat("paused", 0644));
	if (read(fd, &byte, 1) < 0)
		slurm_error("launch-gate: %m");
	close(fd);
	return 0;
}
