#include "cgroup/stat.h"

#include "cgroup/file.h"
#include "core/units.h"

void mm_stat_parse(const char *text, uint64_t swap_current_bytes, uint64_t page_bytes,
		   struct mm_sample *sample)
{
	/* Not "file": that includes shared memory and locked files, which cannot be dropped. */
	uint64_t file_cache = mm_file_key(text, "active_file") + mm_file_key(text, "inactive_file");
	uint64_t slab_cache = mm_file_key(text, "slab_reclaimable");
	uint64_t unevictable = mm_file_key(text, "unevictable");
	uint64_t held =
		mm_file_key(text, "active_anon") + mm_file_key(text, "inactive_anon") + unevictable;
	uint64_t huge_page_bytes = page_bytes / sizeof(uint64_t) * page_bytes;

	sample->cache_bytes = file_cache + slab_cache;
	sample->shared_bytes = mm_file_key(text, "shmem");
	sample->locked_file_bytes = mm_min(
		unevictable, mm_less(mm_file_key(text, "file"), sample->shared_bytes + file_cache));
	sample->hugetlb_bytes = mm_file_key(text, "hugetlb");
	sample->private_bytes = mm_less(held, sample->shared_bytes + sample->locked_file_bytes) +
				sample->hugetlb_bytes;
	/* Compressed swap is kernel memory, and is counted at full size under swap. */
	sample->kernel_bytes =
		mm_less(mm_file_key(text, "kernel"), slab_cache) + mm_file_key(text, "sock");
	sample->swap_bytes = mm_less(swap_current_bytes,
				     mm_file_key(text, "swapcached") + mm_file_key(text, "zswap"));
	sample->reclaimed_bytes = mm_file_key(text, "pgsteal") * page_bytes;
	sample->refaulted_bytes = mm_file_key(text, "workingset_refault_file") * page_bytes;
	sample->faulted_bytes = mm_file_key(text, "pgfault") * page_bytes +
				mm_file_key(text, "thp_fault_alloc") * huge_page_bytes;
}
