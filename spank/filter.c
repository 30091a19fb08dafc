#include "filter.h"

#include "options.h"

#include "core/auto-note.h"
#include "core/text.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define PATH_VARIABLE "SLURM_MEM_MODEL_FILTER"

static int note_fd = -1;

void mm_filter_open(void)
{
	char path[48];

	unsetenv(PATH_VARIABLE);
	note_fd = memfd_create("mem-model-note", MFD_CLOEXEC);
	MM_FORMAT(path, "/proc/self/fd/%d", note_fd);
	if (note_fd >= 0)
		setenv(PATH_VARIABLE, path, 1);
}

void mm_filter_export(void)
{
	char text[MM_NOTE_SIZE] = "";
	struct mm_note note;

	unsetenv(PATH_VARIABLE);
	if (note_fd < 0)
		return;
	if (pread(note_fd, text, sizeof(text) - 1, 0) > 0 && mm_note_parse(mm_trim(text), &note))
		setenv(MM_NOTE_VARIABLE, mm_note_format(&note).text, 1);
	close(note_fd);
	note_fd = -1;
}
