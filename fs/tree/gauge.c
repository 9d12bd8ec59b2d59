#include "fs/tree/gauge.h"

#include "core/base/error.h"
#include "core/base/limits.h"
#include "core/base/utf8.h"
#include "core/views/markdown.h"

static size_t count_escapes(struct sfs_str text)
{
	size_t escapes = 0;

	for (size_t i = 0; (i += sfs_unquoted_len(sfs_str_skip(text, i))) < text.len; i++) {
		const unsigned char c = (unsigned char)text.data[i];

		if (c == '"' || c == '\\' || c == '\n' || c == '\t' || c == '\r')
			escapes += strlen("\\n") - 1;
		else if (c < ' ')
			escapes += strlen("\\u0000") - 1;
	}
	return escapes;
}

static bool starts_message(const struct sfs_file_type *type, struct sfs_str line)
{
	return (type->flags & SFS_APPENDS_LINES) ||
	       sfs_markdown_classify(line).type == SFS_LINE_HEADING;
}

/* Moves `start` past the messages that have ended within the limit. */
static void skip_ended(struct sfs_gauge *gauge, const struct sfs_file_type *type,
		       struct sfs_str text)
{
	for (struct sfs_str rest = sfs_str_skip(text, gauge->start), line;
	     sfs_str_split(&rest, '\n', &line);) {
		const size_t offset = (size_t)(line.data - text.data);

		if (offset - gauge->start > SFS_RECORD_MAX)
			return;
		if (starts_message(type, line))
			gauge->start = offset;
	}
}

int sfs_gauge_check(struct sfs_gauge *gauge, const struct sfs_file_type *type, struct sfs_str text)
{
	if (type->flags & SFS_ONLY_APPENDS) {
		gauge->escapes += count_escapes(sfs_str_skip(text, gauge->counted));
		gauge->counted = text.len;
	} else if (sfs_is_utf16(text)) {
		return 0; /* it may shrink by half, which is within the limit of a whole draft */
	} else if (type->append && text.len - gauge->start > SFS_RECORD_MAX) {
		skip_ended(gauge, type, text);
	}
	if (text.len - gauge->start + gauge->escapes <= SFS_RECORD_MAX)
		return 0;
	return sfs_fail(EFBIG, "a message is longer than the limit of %zu MiB",
			SFS_RECORD_MAX / SFS_MIB);
}
