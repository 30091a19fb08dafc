#include "profiler/libraries.h"

#include "base/text.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

/* From libstdc++. */
extern char *demangle(const char *symbol, char *buffer, size_t *size,
		      int *status) __asm__("__cxa_demangle");

/* Patterns for a file's name, or with a slash for its path. The first match counts. */
static const struct known {
	const char *name;
	enum mm_library_kind kind;
	const char *pattern;
} known[] = {
	{ "libc", MM_RUNTIME, "@(libc|libm|libpthread|ld-linux|libmem-model-heap)[.-]*" },
	{ "C++ runtime", MM_RUNTIME, "@(libstdc++|libc++|libc++abi|libgcc_s)[.-]*" },
	{ "Fortran runtime", MM_RUNTIME, "@(libgfortran|libifcore|libifcoremt|libflang)[.-]*" },
	{ "jemalloc", MM_RUNTIME, "libjemalloc*" },
	{ "tcmalloc", MM_RUNTIME, "libtcmalloc*" },
	{ "Python", MM_INTERPRETER, "@(python*([0-9.])|libpython3*)" },
	{ "Python", MM_INTERPRETER, "*/lib-dynload/*" },
	{ "R", MM_INTERPRETER, "libR.so*" },
	{ "Java", MM_KNOWN_LIBRARY, "libjvm.so" },
	{ "Node.js", MM_KNOWN_LIBRARY, "@(node|libnode.so*)" },
	{ "MPI", MM_KNOWN_LIBRARY, "@(libmpi.so.12*|libmpifort*|libmpi_cray*|libmpi_gnu*)" },
	{ "MPICH", MM_KNOWN_LIBRARY, "libmpich*" },
	{ "Open MPI", MM_KNOWN_LIBRARY, "@(libmpi[._]*|libopen-@(pal|rte)*|?(lib)mca_*.so*)" },
	{ "UCX", MM_KNOWN_LIBRARY, "libuc[mpst][._-]*" },
	{ "PMIx", MM_KNOWN_LIBRARY, "libpmix*" },
	{ "libfabric", MM_KNOWN_LIBRARY, "libfabric*" },
	{ "OpenBLAS", MM_KNOWN_LIBRARY, "lib*openblas*" },
	{ "MKL", MM_KNOWN_LIBRARY, "libmkl_*" },
	{ "HDF5", MM_KNOWN_LIBRARY, "libhdf5*" },
	{ "CUDA", MM_KNOWN_LIBRARY, "lib@(cuda|cublas|cudnn|cufft|nvidia-)*" },
	{ "NCCL", MM_KNOWN_LIBRARY, "libnccl*" },
	{ "PyTorch", MM_KNOWN_LIBRARY, "lib@(torch|c10)*" },
};

static bool matches(const char *pattern, const char *text)
{
	return fnmatch(pattern, text, FNM_EXTMATCH) == 0;
}

/* The name of a Python or R package in the path of its compiled part; or NULL. */
static const char *package_of(const char *path)
{
	const char *python = strstr(path, "-packages/");
	const char *r = strstr(path, "/libs/");

	if (python)
		return python + strlen("-packages/");
	if (!r || !matches("*library/*/libs/+([!/]).so", path))
		return NULL;
	while (r > path && r[-1] != '/')
		r--;
	return r;
}

struct mm_library mm_library_of(const char *path)
{
	const char *file = basename(path);
	const char *package = package_of(path);
	const char *suffix = strstr(file, ".so");
	struct mm_library library = { .kind = MM_KNOWN_LIBRARY };

	for (size_t i = 0; i < MM_COUNT(known); i++) {
		if (matches(known[i].pattern, strchr(known[i].pattern, '/') ? path : file)) {
			MM_COPY(library.name, known[i].name);
			library.kind = known[i].kind;
			return library;
		}
	}
	if (package) {
		/* A wheel keeps the libraries that it bundles in NAME.libs. */
		MM_FORMAT(library.name, "%.*s",
			  (int)strcspn(package, strstr(path, "-packages/") ? "/." : "/"), package);
	} else if (suffix && (suffix[3] == '\0' || suffix[3] == '.')) {
		MM_FORMAT(library.name, "%.*s", (int)strcspn(file + 1, ".") + 1, file);
		library.kind = MM_OTHER_LIBRARY;
	} else {
		MM_COPY(library.name, file);
		library.kind = MM_PROGRAM;
	}
	mm_scrub(library.name);
	return library;
}

static bool ends_with(const char *start, const char *end, const char *word)
{
	return (size_t)(end - start) >= strlen(word) &&
	       memcmp(end - strlen(word), word, strlen(word)) == 0;
}

/* Drop the return type, the qualifiers and all that is in brackets, in place. */
static void strip_types(char *name)
{
	char *out = name;
	int depth = 0;

	for (const char *at = name; *at; at++) {
		if (depth == 0 && ends_with(name, out, "operator")) {
			size_t length = strchr("([", *at) ? strnlen(at, 2) : strspn(at, "<>-= ");

			out = (char *)memmove(out, at, length) + length;
			at += length;
			if (!*at)
				break;
		}
		if (strchr("<([", *at)) {
			depth++;
		} else if (strchr(">)]", *at)) {
			depth -= depth > 0;
		} else if (depth == 0 && *at == ' ' && at > name && at[-1] == ')') {
			at += strcspn(at + 1, ":");
		} else if (depth == 0 && *at == ' ') {
			out = name;
		} else if (depth == 0 &&
			   !(*at == ':' && (out == name || ends_with(name, out, "::")))) {
			*out++ = *at;
		}
	}
	*out = '\0';
}

struct mm_function_name mm_function_of(const char *symbol)
{
	char *demangled = mm_skip_prefix(symbol, "_Z") ? demangle(symbol, NULL, NULL, NULL) : NULL;
	const char *in_module = strstr(symbol, "_MOD_");
	struct mm_function_name name;
	size_t length;

	if (demangled) {
		strip_types(demangled);
		MM_COPY(name.text, demangled);
		free(demangled);
	} else {
		/* gfortran adds the module or an underscore; GCC adds .constprop and the like. */
		if (in_module && mm_skip_prefix(symbol, "__"))
			symbol = in_module + strlen("_MOD_");
		length = strcspn(symbol, ".@<");
		while (length > 1 && symbol[length - 1] == '_')
			length--;
		MM_FORMAT(name.text, "%.*s", (int)mm_min(length, sizeof(name.text)), symbol);
	}
	mm_scrub(name.text);
	return name;
}

bool mm_function_is_generic(const char *function)
{
	return matches("@(std|__gnu_cxx|boost|Eigen|alloc|core|hashbrown)::*", function) ||
	       matches("@(operator new*|__rust_*|__rdl_*|_$LT$@(alloc|core|std)..*)", function) ||
	       matches("@(x|xn|x2n|g_|safe_)@(malloc?(0)|calloc|zalloc|realloc|strdup)", function);
}

bool mm_function_is_evaluator(const char *function)
{
	return mm_skip_prefix(function, "_PyEval_") || strcmp(function, "Rf_eval") == 0;
}

const char *mm_function_purpose(const char *function)
{
	return mm_skip_prefix(function, "mca_pml_ob1_recv_frag_callback_") ? "unreceived messages" :
									     NULL;
}
