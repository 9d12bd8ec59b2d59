/* Damage that was met while reading, which errors.log lists. */
#ifndef SFS_MESSAGE_PROBLEM_H
#define SFS_MESSAGE_PROBLEM_H

#include "core/base/clock.h"
#include "core/base/pack.h"

struct sfs_problem {
	char *path;
	uint64_t line; /* 0 if it concerns the whole file */
	char *cause;   /* never a message's text */
	sfs_time time; /* when it was found */
};

/* Empty when zeroed. Owns its items. */
SFS_NAMED_ARRAY(sfs_problems, struct sfs_problem);

/* Ignores a repeat. After a hundred problems, a last one says that more are not listed. */
void sfs_problems_add(struct sfs_problems *list, const char *path, uint64_t line,
		      const char *cause);
void sfs_problems_note(struct sfs_problems *list, const char *path, int err); /* unless it is 0 */
void sfs_problems_add_all(struct sfs_problems *list, const struct sfs_problems *more);
void sfs_problems_pack(struct sfs_buf *out, const struct sfs_problems *list);
void sfs_problems_unpack(struct sfs_problems *out, struct sfs_unpacker *in);
/* The text of the error, less any `path` at its start, which a problem names by itself. */
const char *sfs_problem_cause(int err, const char *path);

void sfs_problems_release(struct sfs_problems *list);

#endif
