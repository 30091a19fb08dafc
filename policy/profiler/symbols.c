#include "profiler/symbols.h"

#include "base/list.h"
#include "base/text.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <fcntl.h>
#include <gelf.h>
#include <inttypes.h>
#include <limits.h>
#include <search.h>
#include <sys/stat.h>
#include <unistd.h>

/* For all files together. Those that come later get no names, or none of inlined functions. */
#define MAX_FILES 4096
#define MAX_SYMBOL_BYTES (128 * MM_MIB)
#define MAX_DEBUG_BYTES (64 * MM_MIB)
#define MAX_NAMES 200000

struct function {
	uint64_t start;
	uint64_t end;
	const char *symbol;
};

struct mm_symbols {
	struct mm_heap_module module;
	struct mm_library library;
	bool was_read;
	Elf *elf;
	Dwarf *dwarf;
	struct function *functions; /* sorted */
	size_t count;
	void *names; /* a tree of struct name */
};

struct name {
	uint32_t offset;
	struct mm_function_name function;
};

static void *files;
static uint64_t spent_files, spent_symbol_bytes, spent_debug_bytes, spent_names;

static bool spend(uint64_t *spent, uint64_t amount, uint64_t most)
{
	if (amount > most - *spent)
		return false;
	*spent += amount;
	return true;
}

static void free_symbols(void *data)
{
	struct mm_symbols *symbols = data;

	tdestroy(symbols->names, free);
	dwarf_end(symbols->dwarf);
	elf_end(symbols->elf);
	free(symbols->functions);
	free(symbols);
}

void mm_symbols_forget(void)
{
	tdestroy(files, free_symbols);
	files = NULL;
	spent_files = spent_symbol_bytes = spent_debug_bytes = spent_names = 0;
}

static int by_module(const void *left, const void *right)
{
	const struct mm_heap_module *a = left;
	const struct mm_heap_module *b = right;

	return a->fingerprint != b->fingerprint ? mm_compare(a->fingerprint, b->fingerprint) :
						  strcmp(a->path, b->path);
}

struct mm_symbols *mm_symbols_find(const struct mm_heap_module *module)
{
	struct mm_symbols **found = tfind(module, &files, by_module);
	struct mm_symbols *symbols;

	if (found)
		return *found;
	symbols = spend(&spent_files, 1, MAX_FILES) ? calloc(1, sizeof(*symbols)) : NULL;
	if (!symbols)
		return NULL;
	symbols->module = *module;
	symbols->library = mm_library_of(module->path);
	if (tsearch(symbols, &files, by_module))
		return symbols;
	free(symbols);
	return NULL;
}

const struct mm_library *mm_symbols_library(const struct mm_symbols *symbols)
{
	return &symbols->library;
}

/* Returns -1 unless it is the file that the process loaded. Opening a device could act on it. */
static int open_same(const char *path, uint64_t fingerprint, struct stat *status)
{
	uint64_t start[MM_HEAP_FINGERPRINT_WORDS] = { 0 };
	int fd = stat(path, status) == 0 && S_ISREG(status->st_mode) ?
			 open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY) :
			 -1;

	if (fd < 0 ||
	    (pread(fd, start, sizeof(start), 0) > 0 && mm_heap_fingerprint(start) == fingerprint))
		return fd;
	close(fd);
	return -1;
}

static int by_start(const void *left, const void *right)
{
	const struct function *a = left;
	const struct function *b = right;

	/* Of several names for one function, the last is used. Let that be the shortest. */
	return a->start != b->start ? mm_compare(a->start, b->start) :
				      mm_compare(strlen(b->symbol), strlen(a->symbol));
}

static void read_table(struct mm_symbols *symbols, Elf_Scn *section, const GElf_Shdr *header)
{
	GElf_Shdr strings;
	Elf_Data *data;
	GElf_Sym symbol;

	if (!gelf_getshdr(elf_getscn(symbols->elf, header->sh_link), &strings) ||
	    (header->sh_flags | strings.sh_flags) & SHF_COMPRESSED ||
	    !spend(&spent_symbol_bytes, header->sh_size, MAX_SYMBOL_BYTES) ||
	    !spend(&spent_symbol_bytes, strings.sh_size, MAX_SYMBOL_BYTES))
		return;
	data = elf_getdata(section, NULL);
	for (int i = 0; gelf_getsym(data, i, &symbol); i++) {
		const char *name = elf_strptr(symbols->elf, header->sh_link, symbol.st_name);
		struct function *function =
			name && GELF_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_size > 0 ?
				MM_PUSH(symbols->functions, symbols->count) :
				NULL;

		if (function)
			*function = (struct function){ symbol.st_value,
						       symbol.st_value + symbol.st_size, name };
	}
	if (symbols->count > 0)
		qsort(symbols->functions, symbols->count, sizeof(*symbols->functions), by_start);
}

/* A stripped file has only the functions that it exports. */
static void read_functions(struct mm_symbols *symbols)
{
	static const GElf_Word types[] = { SHT_SYMTAB, SHT_DYNSYM };
	GElf_Shdr header;

	for (size_t i = 0; i < MM_COUNT(types); i++)
		for (Elf_Scn *section = NULL;
		     symbols->count == 0 && (section = elf_nextscn(symbols->elf, section));)
			if (gelf_getshdr(section, &header) && header.sh_type == types[i])
				read_table(symbols, section, &header);
}

/* The file is read and not mapped, since the user may rebuild it while the job runs. */
static void read_file(struct mm_symbols *symbols, uint64_t pid)
{
	const struct mm_heap_module *module = &symbols->module;
	char path[PATH_MAX];
	struct stat status;
	int fd;

	symbols->was_read = true;
	MM_FORMAT(path, "/proc/%" PRIu64 "/root/%s", pid, module->path);
	fd = open_same(path, module->fingerprint, &status);
	if (fd < 0)
		fd = open_same(module->path, module->fingerprint, &status);
	if (fd < 0)
		return;
	elf_version(EV_CURRENT);
	symbols->elf = elf_begin(fd, ELF_C_READ, NULL);
	read_functions(symbols);
	if (symbols->library.kind <= MM_OTHER_LIBRARY &&
	    (uint64_t)status.st_size <= MAX_DEBUG_BYTES - spent_debug_bytes)
		symbols->dwarf = dwarf_begin_elf(symbols->elf, DWARF_C_READ, NULL);
	if (symbols->dwarf)
		spent_debug_bytes += (uint64_t)status.st_size;
	elf_cntl(symbols->elf, ELF_C_FDDONE);
	close(fd);
}

static const char *symbol_at(const struct mm_symbols *symbols, uint64_t offset)
{
	size_t low = 0;

	for (size_t high = symbols->count; low < high;) {
		size_t middle = (low + high) / 2;

		if (symbols->functions[middle].start <= offset)
			low = middle + 1;
		else
			high = middle;
	}
	return low > 0 && offset < symbols->functions[low - 1].end ?
		       symbols->functions[low - 1].symbol :
		       "";
}

/* Empty for a scope that is not an inlined function of the user's. */
static struct mm_function_name name_if_inlined(Dwarf_Die *scope)
{
	struct mm_function_name name = { "" };
	Dwarf_Attribute attribute;
	const char *symbol;
	const char *file;

	if (dwarf_tag(scope) != DW_TAG_inlined_subroutine)
		return name;
	symbol = dwarf_formstring(dwarf_attr_integrate(scope, DW_AT_linkage_name, &attribute));
	symbol = symbol ? symbol : dwarf_diename(scope);
	file = dwarf_decl_file(scope);
	if (symbol && file && !strstr(file, "/c++/") && !strstr(file, "/usr/include/"))
		name = mm_function_of(symbol);
	if (mm_function_is_generic(name.text))
		*name.text = '\0';
	return name;
}

static struct mm_function_name inlined_at(Dwarf *dwarf, uint64_t offset)
{
	struct mm_function_name name = { "" };
	Dwarf_Die *innermost = NULL;
	Dwarf_Die *scopes = NULL;
	Dwarf_Die unit;
	int count = 0;

	if (dwarf_addrdie(dwarf, offset, &unit) && dwarf_getscopes(&unit, offset, &innermost) > 0)
		count = dwarf_getscopes_die(innermost, &scopes);
	for (int i = 0; i < count && !*name.text; i++)
		name = name_if_inlined(&scopes[i]);
	free(scopes);
	free(innermost);
	return name;
}

static int by_offset(const void *left, const void *right)
{
	return mm_compare(*(const uint32_t *)left, *(const uint32_t *)right);
}

const char *mm_symbols_function(struct mm_symbols *symbols, uint64_t pid, uint32_t offset)
{
	struct name **found = tfind(&offset, &symbols->names, by_offset);
	struct name *name;

	if (found)
		return (*found)->function.text;
	if (!symbols->was_read)
		read_file(symbols, pid);
	name = spend(&spent_names, 1, MAX_NAMES) ? calloc(1, sizeof(*name)) : NULL;
	if (!name)
		return "";
	name->offset = offset;
	if (symbols->dwarf)
		name->function = inlined_at(symbols->dwarf, offset);
	if (!*name->function.text)
		name->function = mm_function_of(symbol_at(symbols, offset));
	if (tsearch(name, &symbols->names, by_offset))
		return name->function.text;
	free(name);
	return "";
}
