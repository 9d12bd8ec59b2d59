/* Finding credentials in text, by the built-in rules and the user's. */
#ifndef SFS_SECRETS_FIND_H
#define SFS_SECRETS_FIND_H

#include "core/base/json.h"
#include "core/base/regex.h"

/* It never changes, and is safe from any thread. */
struct sfs_finder;

/* `settings` are NULL, or checked by sfs_config_load(). They must outlive the finder. */
SFS_NONNULL struct sfs_finder *sfs_finder_new(const json_object *settings);
void sfs_finder_free(struct sfs_finder *finder);

struct sfs_match {
	struct sfs_span span;
	const char *kind; /* lives as long as the settings */
	size_t rank;	  /* of its rule */
};

/* The holder frees `items`. */
SFS_NAMED_ARRAY(sfs_matches, struct sfs_match);

/*
 * Adds to `out`, which is then in order and without overlaps. Where a pattern is too costly for
 * PCRE2, the rest of the text counts as its match, since nobody knows that it is safe.
 */
void sfs_find_secrets(struct sfs_matches *out, const struct sfs_finder *finder,
		      struct sfs_str text);

/* For a title made by joining lines: the user's ^ and $ hold at each of its blanks too. */
void sfs_find_secrets_in_joined(struct sfs_matches *out, const struct sfs_finder *finder,
				struct sfs_str line);

#endif
