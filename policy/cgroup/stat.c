#include "cgroup/stat.h"

#include "cgroup/file.h"
#include "core/units.h"

#include <stdlib.h>
#include <unistd.h>

void mm_stat_parse(const char *text, uint64_t swap_current_bytes, uint64_t page_bytes,
		   struct mm_sample *sample)
{
	/* Not "file": that includes shared memory and locked files, which cannot be dropped. */
	uint64_t file_lists = mm_file_key(text, "active_file") + mm_file_key(text, "inactive_file");
	uint64_t slab_cache = mm_file_key(text, "slab_reclaimable");
	uint64_t unevictable = mm_file_key(text, "unevictable");
	uint64_t held =
		mm_file_key(text, "active_anon") + mm_file_key(text, "inactive_anon") + unevictable;
	uint64_t anon = mm_file_key(text, "anon");
	uint64_t shared = mm_file_key(text, "shmem");
	uint64_t files = mm_sub_sat(mm_file_key(text, "file"), shared);
	uint64_t huge_page_bytes = page_bytes / sizeof(uint64_t) * page_bytes;

	/* MADV_FREE moves a page to the file lists, and a later write does not move it back. */
	sample->lazy_bytes = mm_min(mm_sub_sat(file_lists, files), mm_sub_sat(anon + shared, held));
	sample->file_cache_bytes = file_lists - sample->lazy_bytes;
	sample->cache_bytes = sample->file_cache_bytes + slab_cache;
	sample->shared_bytes = shared;
	sample->locked_file_bytes = mm_min(unevictable, mm_sub_sat(files, file_lists));
	sample->mapped_bytes =
		mm_sub_sat(mm_file_key(text, "file_mapped"), shared + sample->locked_file_bytes);
	sample->hugetlb_bytes = mm_file_key(text, "hugetlb");
	/* New pages wait in a per-CPU batch before joining the LRU; "anon" counts them at once. */
	sample->private_bytes =
		mm_max(mm_sub_sat(held, shared + sample->locked_file_bytes) + sample->lazy_bytes,
		       anon) +
		sample->hugetlb_bytes;
	/* Compressed swap is kernel memory, and is counted at full size under swap. */
	sample->kernel_bytes =
		mm_sub_sat(mm_file_key(text, "kernel"), slab_cache) + mm_file_key(text, "sock");
	sample->swap_bytes = mm_sub_sat(swap_current_bytes, mm_file_key(text, "swapcached") +
								    mm_file_key(text, "zswap"));
	sample->reclaimed_bytes = mm_file_key(text, "pgsteal") * page_bytes;
	sample->refaulted_bytes = mm_file_key(text, "workingset_refault_file") * page_bytes;
	sample->faulted_bytes = mm_file_key(text, "pgfault") * page_bytes +
				mm_file_key(text, "thp_fault_alloc") * huge_page_bytes;
}

int mm_stat_read(const char *cgroup, struct mm_sample *sample)
{
	char text[8192];
	char swap[32] = "";

	if (mm_file_read_in(cgroup, "memory.stat", text, sizeof(text)) < 0)
		return -1;
	/* A kernel that counts no swap lacks this file. */
	mm_file_read_in(cgroup, "memory.swap.current", swap, sizeof(swap));
	mm_stat_parse(text, strtoull(swap, NULL, 10), (uint64_t)sysconf(_SC_PAGESIZE), sample);
	return 0;
}
