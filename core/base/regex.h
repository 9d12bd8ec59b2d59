/* Regular expressions, as PCRE2 has them. A compiled one is safe from any thread. */
#ifndef SFS_BASE_REGEX_H
#define SFS_BASE_REGEX_H

#include "core/base/str.h"

struct sfs_regex;

enum sfs_regex_flags {
	SFS_REGEX_HERE = 1,  /* a match starts just where the search does */
	SFS_REGEX_WHOLE = 2, /* and ends where the text does */
	SFS_REGEX_UTF8 = 4,  /* it matches characters rather than bytes */
};

/* -EINVAL, with the reason. */
int sfs_regex_compile(struct sfs_regex **out, struct sfs_str pattern, enum sfs_regex_flags flags);
void sfs_regex_free(struct sfs_regex *regex); /* accepts NULL */

struct sfs_span {
	size_t start, end;
};

/* Returns 1 and the first match from `from` on, 0 if there is none, or -E2BIG if PCRE2 gave up. */
int sfs_regex_find(struct sfs_span *out, const struct sfs_regex *regex, struct sfs_str text,
		   size_t from);

#endif
