/* Private to core/views: what a brief and a page tell of each call in an excerpt. */
#ifndef SFS_VIEWS_CALLS_H
#define SFS_VIEWS_CALLS_H

#include "core/views/excerpt.h"

struct sfs_told_call {
	const struct sfs_call *call;
	const struct sfs_message *result; /* NULL if the excerpt has none */
	struct sfs_buf subject;		  /* one line: its file, its command or the like */
	struct sfs_buf outcome;		  /* one line */
	struct sfs_buf diff;		  /* of its edits, unless it failed */
	struct sfs_buf checklist;	  /* Markdown: the to-dos that it set or changed */
};

/* One for each call, in order. They borrow from the excerpt. */
SFS_NAMED_ARRAY(sfs_told_calls, struct sfs_told_call);

void sfs_tell_calls(struct sfs_told_calls *out, const struct sfs_excerpt *excerpt);
void sfs_told_calls_release(struct sfs_told_calls *calls);

/* Adds `text` as one line of Markdown in which nothing is markup. */
void sfs_add_literal(struct sfs_buf *out, struct sfs_str text);

#endif
