#include "core/base/regex.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include "core/base/error.h"

int sfs_regex_compile(struct sfs_regex **out, struct sfs_str pattern, enum sfs_regex_flags flags)
{
	const uint32_t options = (flags & (SFS_REGEX_HERE | SFS_REGEX_WHOLE) ? PCRE2_ANCHORED : 0) |
				 (flags & SFS_REGEX_WHOLE ? PCRE2_ENDANCHORED : 0) |
				 (flags & SFS_REGEX_UTF8 ? PCRE2_MATCH_INVALID_UTF : 0) |
				 PCRE2_MULTILINE | PCRE2_NEVER_BACKSLASH_C;
	PCRE2_UCHAR cause[120];
	PCRE2_SIZE offset;
	int code;
	/* Looking ahead for a character that a match needs would cost a line for each try. */
	pcre2_code *compiled =
		pcre2_compile((PCRE2_SPTR)pattern.data, pattern.len,
			      options | (options & PCRE2_ANCHORED ? PCRE2_NO_START_OPTIMIZE : 0),
			      &code, &offset, NULL);

	*out = (struct sfs_regex *)compiled;
	if (compiled) {
		pcre2_jit_compile(compiled, PCRE2_JIT_COMPLETE); /* or else it is interpreted */
		return 0;
	}
	pcre2_get_error_message(code, cause, sizeof(cause));
	return sfs_fail(EINVAL, "%s, at character %zu", (const char *)cause, offset);
}

void sfs_regex_free(struct sfs_regex *regex)
{
	pcre2_code_free((pcre2_code *)regex);
}

int sfs_regex_find(struct sfs_span *out, const struct sfs_regex *regex, struct sfs_str text,
		   size_t from)
{
	pcre2_match_data *match = pcre2_match_data_create(1, NULL);

	if (!match)
		sfs_out_of_memory();

	const int result = pcre2_match((const pcre2_code *)regex, (PCRE2_SPTR)text.data, text.len,
				       from, PCRE2_NOTEMPTY, match, NULL);
	const PCRE2_SIZE *offsets = pcre2_get_ovector_pointer(match);

	if (result >= 0)
		*out = (struct sfs_span){ offsets[0], offsets[1] };
	pcre2_match_data_free(match);
	return result >= 0 ? 1 : result == PCRE2_ERROR_NOMATCH ? 0 : -E2BIG;
}
