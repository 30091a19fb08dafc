/* An empty working folder for each test. */
#ifndef MM_TEST_FOLDER_H
#define MM_TEST_FOLDER_H

#include "unit.h"

#include "base/text.h"

#include <ftw.h>
#include <unistd.h>

static char top[32];

static inline int make_folder(void)
{
	MM_COPY(top, "/tmp/mem-model-store-XXXXXX");
	return mkdtemp(top) ? chdir(top) : -1;
}

static inline int remove_entry(const char *path, const struct stat *status __attribute__((unused)),
			       int type __attribute__((unused)),
			       struct FTW *walk __attribute__((unused)))
{
	return remove(path);
}

static inline int remove_folder(void **state __attribute__((unused)))
{
	return chdir("/") | nftw(top, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

#define FOLDER_TEST(name) TEST_WITH(name, enter_empty_folder, remove_folder)

#endif
