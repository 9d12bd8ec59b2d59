/*
 * Matching a file's lines with traces. A *stretch* is lines that follow one another in both. Its
 * *weight* is their length, each divided by how often the file has that line, so that a brace or a
 * common line counts only through its neighbours.
 */
#ifndef SFS_CHANGES_BLAME_H
#define SFS_CHANGES_BLAME_H

#include "core/catalog/catalog.h"
#include "core/changes/traces.h"

/* The result of a call that brought some lines. */
struct sfs_author {
	struct sfs_card *card;
	uint64_t message; /* its sfs_node_wording() */
	sfs_time time;
};

struct sfs_blame;

/* `path` is absolute, and `text` is the file's. The caller frees it with sfs_blame_free(). */
struct sfs_blame *sfs_blame_new(const char *path, struct sfs_str text);
void sfs_blame_free(struct sfs_blame *blame);

void sfs_blame_weigh(struct sfs_blame *blame, const struct sfs_trace *trace,
		     const struct sfs_row *row, struct sfs_author author);

/* Call it once, after the last trace. */
void sfs_blame_conclude(struct sfs_blame *blame);

/* The author of a line, counted from 0; or NULL. Equal authors are at one address. */
const struct sfs_author *sfs_blame_author(const struct sfs_blame *blame, size_t line);

#endif
