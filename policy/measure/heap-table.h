/*
 * The samples of one process's live allocations. The library in heap/ writes them to shared memory,
 * and the profiler reads them, even after the process is killed. Every store leaves the table
 * usable, so neither side takes a lock. docs/internals.md has the method.
 */
#ifndef MM_MEASURE_HEAP_TABLE_H
#define MM_MEASURE_HEAP_TABLE_H

#include <stddef.h>
#include <stdint.h>

/* The name of the abstract socket that takes the tables of a job's processes. */
#define MM_HEAP_SOCKET_VARIABLE "MEM_MODEL_HEAP_SOCKET"

/* AddressSanitizer would refuse to start, since it is no longer the first library. */
#define MM_HEAP_ASAN_OPTION "verify_asan_link_order=0"

/* Change it with the layout: after an upgrade, a new library may meet an old profiler. */
#define MM_HEAP_LAYOUT UINT64_C(0x31706165682d6d6d)

/* At level N, the mean interval between samples is this many bytes, times 2 to the power N. */
#define MM_HEAP_INTERVAL_BYTES (UINT64_C(256) * 1024)
#define MM_HEAP_TOP_LEVEL 15

#define MM_HEAP_BUCKETS 1024
#define MM_HEAP_WAYS 64
#define MM_HEAP_BLOCKS ((size_t)MM_HEAP_BUCKETS * MM_HEAP_WAYS)
#define MM_HEAP_MAPPINGS 16384
#define MM_HEAP_SITE_BUCKETS 512
#define MM_HEAP_SITE_WAYS 12
#define MM_HEAP_SITES ((size_t)MM_HEAP_SITE_BUCKETS * MM_HEAP_SITE_WAYS)
#define MM_HEAP_MODULES 512
#define MM_HEAP_DEPTH 24

#define MM_HEAP_MAX_BYTES ((UINT64_C(1) << 42) - 1)
/* In place of an address, while a slot is being filled or emptied. */
#define MM_HEAP_BUSY 1

union mm_heap_facts {
	uint64_t word;
	struct {
		uint64_t bytes : 42;
		uint64_t site : 13; /* MM_HEAP_SITES if there was no room */
		uint64_t level : 4; /* the one that gives its weight */
		uint64_t top_level : 4; /* the highest at which it would have been sampled */
		uint64_t is_shared : 1;
	};
};

struct mm_heap_sample {
	uint64_t address; /* 0 in an empty slot */
	union mm_heap_facts facts;
};

struct mm_heap_frame {
	uint32_t module; /* MM_HEAP_MODULES if it is not known */
	uint32_t offset; /* of the call, as an address in the module's file */
};

/* Where an allocation was made. What is not in use is zero. */
struct mm_heap_stack {
	uint32_t depth;
	char script_function[44]; /* of the user's Python code */
	struct mm_heap_frame frames[MM_HEAP_DEPTH]; /* innermost first */
};

struct mm_heap_site {
	uint64_t users; /* its samples; with none, it may be given to another stack */
	uint64_t hash;
	struct mm_heap_stack stack;
};

/* A program or a shared library. */
struct mm_heap_module {
	uint64_t key; /* 0 until the rest is written */
	uint64_t fingerprint;
	char path[496];
};

struct mm_heap_header {
	uint64_t layout;
	/* Each array is empty from this index on. */
	uint64_t block_end;
	uint64_t mapping_end;
	uint64_t site_end;
	uint64_t module_end;
};

/* A bucket's ways are a row apart, so that a small process touches only the first pages. */
struct mm_heap_table {
	struct mm_heap_header header;
	struct mm_heap_sample blocks[MM_HEAP_BLOCKS]; /* from malloc and its family */
	struct mm_heap_sample mappings[MM_HEAP_MAPPINGS];
	struct mm_heap_site sites[MM_HEAP_SITES];
	struct mm_heap_module modules[MM_HEAP_MODULES];
};

static inline uint64_t mm_heap_mix(uint64_t hash, uint64_t word)
{
	hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
	return hash ^ hash >> 29;
}

/* The start of an ELF file has its headers and build id, so a rebuilt file differs there. */
#define MM_HEAP_FINGERPRINT_WORDS 128

static inline uint64_t mm_heap_fingerprint(const uint64_t start[MM_HEAP_FINGERPRINT_WORDS])
{
	uint64_t hash = 0;

	for (size_t i = 0; i < MM_HEAP_FINGERPRINT_WORDS; i++)
		hash = mm_heap_mix(hash, start[i]);
	return hash;
}

#endif
