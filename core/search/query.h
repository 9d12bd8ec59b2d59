/* What a user asks of search. Any text is a query: whatever is no filter is words to look for. */
#ifndef SFS_SEARCH_QUERY_H
#define SFS_SEARCH_QUERY_H

#include "core/catalog/projects.h"

/* Words that must follow one another. */
struct sfs_term {
	struct sfs_strings words; /* as words.h gives them; never none */
	char *written;		  /* as it stood in the query */
	bool is_prefix;		  /* the last may go on */
	bool is_excluded;
};

enum sfs_facet {
	SFS_BY_AGENT,
	SFS_BY_PROJECT,
	SFS_BY_TAG,
	SFS_BY_SESSION,
	SFS_BY_FILE, /* which sfs_query_allows() leaves to its caller */
	SFS_FACETS
};

/* Which of a message's text counts. */
enum sfs_part {
	SFS_IN_ALL,
	SFS_IN_CHAT,
	SFS_OUTSIDE_CHAT
};

/* Owns its fields. */
struct sfs_query {
	SFS_ARRAY(struct sfs_term) terms;
	struct {
		struct sfs_strings wanted, excluded; /* any one of `wanted` will do */
	} facets[SFS_FACETS];
	unsigned wanted_roles, excluded_roles; /* a bit for each; with none wanted, all are */
	enum sfs_part part;
	sfs_time from, until;	/* the second is left out */
	bool asks_for_anything; /* else it has neither a word nor a filter */
};

void sfs_query_parse(struct sfs_query *out, struct sfs_str text);
void sfs_query_release(struct sfs_query *query);

bool sfs_query_allows(const struct sfs_query *query, const struct sfs_meta *meta,
		      const struct sfs_projects *projects);

/* Adds an FTS5 expression for all the wanted terms, or for any of the excluded; or nothing. */
void sfs_query_add_match(struct sfs_buf *out, const struct sfs_query *query, bool excluded);

#endif
