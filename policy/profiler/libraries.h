/* What users call a library, and what its functions are to them. */
#ifndef MM_PROFILER_LIBRARIES_H
#define MM_PROFILER_LIBRARIES_H

#include "measure/profile.h"

enum mm_library_kind {
	MM_PROGRAM,
	MM_OTHER_LIBRARY, /* which may be the user's own */
	MM_KNOWN_LIBRARY,
	MM_INTERPRETER, /* it allocates for its extensions too */
	MM_RUNTIME, /* it allocates only for its callers */
};

struct mm_library {
	char name[sizeof(((struct mm_allocation *)0)->library)];
	enum mm_library_kind kind;
};

struct mm_function_name {
	char text[sizeof(((struct mm_allocation *)0)->function)];
};

struct mm_library mm_library_of(const char *path);

/* As in the source, with no types or parameters: "Mesh::refine". */
struct mm_function_name mm_function_of(const char *symbol);

/* Whether it only allocates for its caller, as std::vector and xmalloc do. */
bool mm_function_is_generic(const char *function);

/* Whether an interpreter runs the user's code in it. */
bool mm_function_is_evaluator(const char *function);

/* What the memory that is allocated under it is for; or NULL. */
const char *mm_function_purpose(const char *function);

#endif
