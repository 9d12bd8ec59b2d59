/* Where one of an agent's sessions lies, and how to tell that it has changed. */
#ifndef SFS_READER_SOURCE_H
#define SFS_READER_SOURCE_H

#include "core/reader/files.h"

struct sfs_agent;

/* Where a session's bytes are in a file that has many; see download.h. */
struct sfs_stretch {
	uint64_t offset, len, hash;
	uint64_t waypoint, waypoint_len; /* in the index: the last that comes before them, if any */
};

/* Owns its strings, and holds `files` and `index`. */
struct sfs_source {
	const struct sfs_agent *agent;
	struct sfs_files *files;       /* what the paths are in; NULL for the disk */
	char *root;		       /* the agent's directory */
	char *path;		       /* the main file, whose disappearance ends the session */
	char *part;		       /* which session, where `path` holds several; else NULL */
	struct sfs_strings side_files; /* others that reading it looks at; they need not exist */

	/*
	 * For a session in a database or a repository: a value that changes when the session does.
	 * If it is 0, sesfs goes by the files' sizes and times.
	 */
	uint64_t version;

	/*
	 * What an index that sessions share says of this one, or NULL. The scan reads the index
	 * once for all, and only this much of it joins the stamp and is kept.
	 */
	char *index_entry;

	struct sfs_stretch stretch;
	struct sfs_shared_fd *index; /* the file with its waypoint, or NULL */
};

SFS_NAMED_ARRAY(sfs_sources, struct sfs_source);

/* Changes whenever reading the source could give another result. 0 if it is gone. */
uint64_t sfs_source_stamp(const struct sfs_source *source);
void sfs_source_copy(struct sfs_source *out, const struct sfs_source *source);
void sfs_source_release(struct sfs_source *source);

#endif
