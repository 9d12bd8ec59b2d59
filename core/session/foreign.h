/* Bringing into a journal the messages of a conversation other than the session's own. */
#ifndef SFS_SESSION_FOREIGN_H
#define SFS_SESSION_FOREIGN_H

#include "core/session/change.h"

#define SFS_REWRITTEN "rewritten" /* the prefix for what an agent has taken out of its file */

/* An empty conversation that a session can follow, with its text in memory. */
int sfs_foreign_new(struct sfs_conversation **out, sfs_measure_fn measure);

/* The same, read from `source`. */
int sfs_foreign_read(struct sfs_conversation **out, const struct sfs_source *source,
		     sfs_measure_fn measure);

/* Makes a branch PREFIX-N at `tip`, unless one has ever been made there. `*last` is the last N. */
void sfs_change_add_rescue_branch(struct sfs_change *change, const struct sfs_node *tip,
				  const char *prefix, unsigned *last);

/* Puts on branches whatever `before` has that `after`, which must not be frozen, has lost. */
void sfs_change_rescue(struct sfs_change *change, struct sfs_conversation *before,
		       struct sfs_conversation *after);

/* Whether there is any such message. */
bool sfs_rewrite_loses(struct sfs_conversation *before, struct sfs_conversation *after);

/* Puts on branches whatever `other` has that the session lacks. */
void sfs_change_take_in(struct sfs_change *change, const struct sfs_conversation *other);

/* Adds what the session lacks of an archive, given as sfs_archive_read() gives it. */
void sfs_change_take_archive(struct sfs_change *change, const struct sfs_conversation *archive,
			     const json_object *ending);

#endif
