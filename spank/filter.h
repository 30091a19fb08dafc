/*
 * In sbatch: taking a note from contrib/mem_model_filter.lua. Lua cannot set a variable, and to
 * change --export or --comment would change the job, so it writes to a file that we hold.
 */
#ifndef MM_SPANK_FILTER_H
#define MM_SPANK_FILTER_H

/* Before cli_filter runs: name the file in SLURM_MEM_MODEL_FILTER. */
void mm_filter_open(void);

/* After it: put the note, if there is one, in the job's environment. */
void mm_filter_export(void);

#endif
