#include "doctor/symbol.h"

#include <link.h>
#include <string.h>
#include <unistd.h>

#define MAX_SYMBOLS 100000

typedef ElfW(Ehdr) elf_header;
typedef ElfW(Shdr) elf_section;
typedef ElfW(Sym) elf_symbol;

static bool read_at(int fd, uint64_t offset, void *into, size_t size)
{
	return pread(fd, into, size, (off_t)offset) == (ssize_t)size;
}

static bool read_section(int fd, const elf_header *header, size_t index, elf_section *section)
{
	return index < header->e_shnum &&
	       read_at(fd, header->e_shoff + index * sizeof(*section), section, sizeof(*section));
}

static bool find_symbol(int fd, const elf_section *table, const elf_section *names,
			const char *name, elf_symbol *symbol)
{
	const size_t size = strlen(name) + 1;
	char text[64];

	for (size_t i = 0; i < table->sh_size / sizeof(*symbol) && i < MAX_SYMBOLS; i++) {
		if (!read_at(fd, table->sh_offset + i * sizeof(*symbol), symbol, sizeof(*symbol)))
			return false;
		if (size <= sizeof(text) &&
		    read_at(fd, names->sh_offset + symbol->st_name, text, size) &&
		    memcmp(text, name, size) == 0)
			return symbol->st_shndx != SHN_UNDEF;
	}
	return false;
}

bool mm_symbol_read(int fd, const char *name, uint32_t *value)
{
	elf_header header;
	elf_section table;
	elf_section names;
	elf_section home;
	elf_symbol symbol;

	if (!read_at(fd, 0, &header, sizeof(header)) ||
	    memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_shentsize != sizeof(table))
		return false;
	for (size_t i = 0; read_section(fd, &header, i, &table); i++)
		if (table.sh_type == SHT_DYNSYM)
			return read_section(fd, &header, table.sh_link, &names) &&
			       find_symbol(fd, &table, &names, name, &symbol) &&
			       read_section(fd, &header, symbol.st_shndx, &home) &&
			       read_at(fd, home.sh_offset + symbol.st_value - home.sh_addr, value,
				       sizeof(*value));
	return false;
}
