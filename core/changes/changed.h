/* Which sessions changed a file or made a commit. Summaries alone tell that. */
#ifndef SFS_CHANGES_CHANGED_H
#define SFS_CHANGES_CHANGED_H

#include "core/catalog/projects.h"

/* The row of the session that started a subagent, at any remove; else `row`. Release it. */
struct sfs_row sfs_root_row(const struct sfs_row *row);

/* A file's place, as place.h has it, after the setting "moved". The caller frees it. */
char *sfs_place_now(const struct sfs_row *row, const char *path);

/* Adds the name that each file of a session has in its project, whichever worktree it was in. */
void sfs_project_files(struct sfs_strings *out, const struct sfs_row *row,
		       const struct sfs_projects *projects);

/*
 * Marks the sfs_key() of the id of each session that changed a file whose path ends with, or lies
 * in, one of `paths`; and of each session above such a subagent.
 */
void sfs_mark_changers(struct sfs_map *out, const struct sfs_rows *rows,
		       const struct sfs_strings *paths);

/* Of two sessions that hold the same message, whether the first is more likely its origin. */
bool sfs_is_earlier_holder(const struct sfs_meta *a, const struct sfs_meta *b);

#endif
