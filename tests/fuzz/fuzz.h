/*
 * The fuzz targets. Each gives its input to one parser by way of the tree, in a scratch directory,
 * and aborts unless every view of the result is sound. seeds/TARGET/ holds inputs to start from,
 * and those that once found a fault.
 */
#ifndef SFS_TESTS_FUZZ_H
#define SFS_TESTS_FUZZ_H

#include "core/base/error.h"
#include "fs/tree/draft.h"

/* Makes the scratch directory, which becomes HOME and the current one, and goes at exit. */
void fuzz_start(void);

/* `target` is a folder's name in seeds/. */
void fuzz_run(const char *target, struct sfs_str input);

/* The rest is for the targets. */

struct sandbox {
	struct sfs_config config;
	struct sfs_catalog *catalog;
	struct sfs_tree *tree;
};

/* Opens store/ and, unless `format` is NULL, source/. Closing removes the cache. */
void sandbox_open(struct sandbox *sandbox, const char *format);
void sandbox_close(struct sandbox *sandbox);

/* Each takes a path of the tree. */
int sandbox_read(struct sfs_buf *out, const struct sandbox *sandbox, const char *path);
int sandbox_write(const struct sandbox *sandbox, const char *path, struct sfs_str text,
		  bool appends);

/* Reads every view of every session. */
void sandbox_inspect(const struct sandbox *sandbox);

void fuzz_reader(const char *format, struct sfs_str input);

_Noreturn void fuzz_fail(const char *claim, const char *file, int line);

#define REQUIRE(claim) ((claim) ? (void)0 : fuzz_fail(#claim, __FILE__, __LINE__))

#endif
