/* Views of a session as a whole. */
#ifndef SFS_VIEWS_OVERVIEW_H
#define SFS_VIEWS_OVERVIEW_H

#include "core/session/session.h"
#include "core/views/text.h"

/* The messages that the current branch lacks, once each, under their branches' names. */
struct sfs_text *sfs_other_branches(const struct sfs_state *state);

/* The chat of the current branch, and then likewise of the others. */
int sfs_whole_chat(struct sfs_text **out, const struct sfs_state *state);

int sfs_draw_tree(struct sfs_buf *out, const struct sfs_state *state);
void sfs_write_log(struct sfs_buf *out, const struct sfs_session *session,
		   const struct sfs_mask *mask); /* or NULL */

#endif
