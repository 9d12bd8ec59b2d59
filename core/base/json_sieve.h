/* Taking unwanted members out of JSON before json-c sees it. */
#ifndef SFS_BASE_JSON_SIEVE_H
#define SFS_BASE_JSON_SIEVE_H

#include "core/base/json.h"

/* It applies to an object, or to each object in an array. */
struct sfs_sieve {
	const char *const *keys; /* ends with NULL */
	bool keeps_keys;	 /* only those stay, rather than only those go */

	/* Optional, for members that stay. Ends with a zeroed row. */
	const struct sfs_inner_sieve {
		const char *key;
		const struct sfs_sieve *sieve;
	} * inner;
};

/*
 * As sfs_json_take(), and with the same verdict on any text. The tree lacks the members that
 * `sieve` takes out, or else, for text that is unusual, none of them. `scratch` is the caller's.
 */
int sfs_json_take_sifted(json_object **out, struct sfs_str *text, const struct sfs_sieve *sieve,
			 struct sfs_buf *scratch);

#endif
