/* Private to core/secrets: what a credential looks like. */
#ifndef SFS_SECRETS_RULES_H
#define SFS_SECRETS_RULES_H

#include <stddef.h>

/*
 * A rule is tried only where one of its triggers stands, and never again inside its last match. To
 * keep a search linear, its pattern must therefore either match all that it reads, or give up
 * within a bounded distance or at the next trigger.
 */
struct sfs_secret_rule {
	const char *kind;

	/* Words of at least three bytes, in any letter case, with a blank between them. */
	const char *triggers;

	/* Matches from the trigger on. What it matches is the secret, so context ends with \K. */
	const char *pattern;

	/* Matches the start of a value that is no secret after all; or NULL. */
	const char *harmless;
};

enum {
	SFS_RULES_MAX = 64
};

/* Where matches overlap, the earlier rule names the kind. */
extern const struct sfs_secret_rule sfs_secret_rules[];
extern const size_t sfs_secret_rule_count;

#endif
