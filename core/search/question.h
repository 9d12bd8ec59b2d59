/* A question for recall: the words of a query, each with the stems that may stand for it. */
#ifndef SFS_SEARCH_QUESTION_H
#define SFS_SEARCH_QUESTION_H

#include "core/search/db.h"
#include "core/search/query.h"

enum {
	SFS_CLUES_MAX = 16 /* later words are ignored */
};

/* A clue is one word of the question. */
struct sfs_clue {
	char *word;
	struct sfs_strings stems; /* its own, those of it joined to a neighbour, and of what it may
				     be a slip for */
	double weight;		  /* by its rarity, once recall has counted it */
};

/* Empty when zeroed. Owns its clues. */
struct sfs_question {
	struct sfs_clue clues[SFS_CLUES_MAX];
	size_t count;
};

/* Replaces what `out` holds. The index tells which words are slips. */
void sfs_question_find(struct sfs_question *out, struct sfs_db *db, const struct sfs_query *query);
void sfs_question_release(struct sfs_question *question);

/* Adds one line of `text` where the weightiest clues stand together, with `on` and `off` around
 * each. */
void sfs_question_add_passage(struct sfs_buf *out, struct sfs_str text,
			      const struct sfs_question *question, size_t columns, const char *on,
			      const char *off);

#endif
