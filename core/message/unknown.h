/* Types of record and block that hold text and that no reader knows, counted for `sesfs status`. */
#ifndef SFS_MESSAGE_UNKNOWN_H
#define SFS_MESSAGE_UNKNOWN_H

#include "core/base/pack.h"

struct sfs_unknown_type {
	char *name; /* one short line */
	uint64_t count;
};

/* Empty when zeroed. Owns its items, which are in order of name. */
SFS_NAMED_ARRAY(sfs_unknown_types, struct sfs_unknown_type);

/* Past a few dozen names, the rest count under one. */
void sfs_unknown_types_add(struct sfs_unknown_types *list, struct sfs_str name, uint64_t count);
void sfs_unknown_types_add_all(struct sfs_unknown_types *list,
			       const struct sfs_unknown_types *more);
void sfs_unknown_types_pack(struct sfs_buf *out, const struct sfs_unknown_types *list);
void sfs_unknown_types_unpack(struct sfs_unknown_types *out, struct sfs_unpacker *in);
void sfs_unknown_types_release(struct sfs_unknown_types *list);

#endif
