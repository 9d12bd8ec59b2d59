/* Whether a file that some session edited, on any machine, is the one that is being blamed. */
#ifndef SFS_CHANGES_TARGET_H
#define SFS_CHANGES_TARGET_H

#include "core/catalog/catalog.h"
#include "core/message/prints.h"

/* The file that is being blamed. Owns its fields. */
struct sfs_target {
	char *path;	       /* absolute */
	char *top;	       /* of its working tree, or NULL */
	struct sfs_map others; /* by their paths: tables of the prints in files nearby */
};

void sfs_target_open(struct sfs_target *out, const char *path);
void sfs_target_release(struct sfs_target *target);

enum sfs_kinship {
	SFS_ELSEWHERE,
	SFS_NAMESAKE, /* the same name at the top of another project, or of a renamed clone */
	SFS_SAME_PLACE
};

/* `path` is as a call in the session of `row` has it. */
enum sfs_kinship sfs_target_kinship(const struct sfs_target *target, const struct sfs_row *row,
				    const char *path);

/* The sfs_print_key() of each line that such a file has here and now; none if it is gone. */
const struct sfs_map *sfs_target_lines_of(struct sfs_target *target, const struct sfs_row *row,
					  const char *path);

#endif
