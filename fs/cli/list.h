/* The numbered list of sessions, which `resume` takes its numbers from. */
#ifndef SFS_CLI_LIST_H
#define SFS_CLI_LIST_H

#include "fs/cli/cli.h"

/* Whether a row has a number. Numbers count such rows from 1, in the catalog's order. */
bool sfs_row_is_numbered(const struct sfs_row *row);

/* Whether `text` is in its title, name, first prompt or directory, in any letter case. */
bool sfs_row_mentions(const struct sfs_row *row, const char *text);

void sfs_add_list_heading(struct sfs_buf *out);
void sfs_add_list_row(struct sfs_buf *out, const struct sfs_row *row,
		      size_t number); /* 0 for none */

#endif
