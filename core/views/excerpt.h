/* An excerpt is a slice or a whole path, loaded: what a brief, a page or an export is made from. */
#ifndef SFS_VIEWS_EXCERPT_H
#define SFS_VIEWS_EXCERPT_H

#include "core/secrets/mask.h"
#include "core/session/state.h"

SFS_NAMED_ARRAY(sfs_states, struct sfs_state *);

/* Where an excerpt is taken from. Everything is borrowed. */
struct sfs_origin {
	const struct sfs_state *state;
	const struct sfs_node *tip;
	const json_object *settings; /* for masking */

	/* What only the catalog knows. The caller frees the name, and drops the states. */
	char *(*find_project)(void *context, const struct sfs_mask *mask); /* or NULL */
	void (*find_subagents)(struct sfs_states *out, void *context);
	void *context;
};

/* Empty when zeroed. It owns all but `origin`. */
struct sfs_excerpt {
	const struct sfs_origin *origin;
	struct sfs_meta meta;
	struct sfs_messages messages;
	SFS_ARRAY(uint32_t) numbers; /* of each message on the path; 0 for one that is not on it */
	struct sfs_mask *mask;	     /* what it has been masked with, or NULL */
	bool has_attachments;	     /* set this before loading, to get their bytes too */

	/* Its results are there only for the outcomes of its calls, and for their `said`. */
	bool is_brief;
};

void sfs_excerpt_start(struct sfs_excerpt *out, const struct sfs_origin *origin);
void sfs_excerpt_release(struct sfs_excerpt *excerpt);

/* Adds a zeroed message, which stays where it is until the next is added. */
SFS_NONNULL struct sfs_message *sfs_excerpt_add(struct sfs_excerpt *excerpt, uint32_t n);

int sfs_excerpt_load(struct sfs_excerpt *excerpt, const struct sfs_node *node); /* adds it */

/* For a part of a path: its name and its first prompt may come only from what it holds. */
void sfs_excerpt_rename(struct sfs_excerpt *excerpt);

/* Masks it, unless that is done. */
void sfs_excerpt_mask(struct sfs_excerpt *excerpt);

#endif
