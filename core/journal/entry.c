#include "core/journal/entry.h"

#include <inttypes.h>

#include "core/base/hash.h"

#define OPENING "{\"sesfs\":"
#define SUM_KEY ",\"sum\":\""

enum {
	CLOSING_LEN = sizeof(SUM_KEY) - 1 + SFS_SUM_DIGITS + 2,
	JOINS_TRIED = 16
};

void sfs_entry_seal(struct sfs_buf *out, struct sfs_frame *frame, struct sfs_str members)
{
	const size_t start = out->len;

	sfs_buf_printf(out, OPENING "%" PRIu64 ",\"clock\":%" PRIu64 ",", frame->version,
		       frame->clock);
	if (frame->prev)
		sfs_buf_printf(out, "\"prev\":\"%s\",", sfs_hex(frame->prev, SFS_SUM_DIGITS).text);
	sfs_buf_add_str(out, members);
	frame->sum = sfs_hash(0, sfs_str_skip(sfs_buf_str(out), start));
	sfs_buf_printf(out, SUM_KEY "%s\"}\n", sfs_hex(frame->sum, SFS_SUM_DIGITS).text);
}

uint64_t sfs_entry_version(struct sfs_str text)
{
	uint64_t version = 0;

	if (sfs_str_take(&text, OPENING))
		sfs_str_take_number(&text, &version);
	return version;
}

static void take_sum(struct sfs_str *text, const char *opening, uint64_t *out)
{
	if (sfs_str_take(text, opening) &&
	    sfs_hex_parse(sfs_str_head(*text, SFS_SUM_DIGITS), SFS_SUM_DIGITS, out))
		*text = sfs_str_skip(*text, SFS_SUM_DIGITS + 1);
}

bool sfs_entry_open(struct sfs_str text, struct sfs_frame *out)
{
	if (text.len < CLOSING_LEN)
		return false;

	struct sfs_str covered = sfs_str_head(text, text.len - CLOSING_LEN);
	struct sfs_str closing = sfs_str_skip(text, covered.len);

	*out = (struct sfs_frame){ 0 };
	if (!sfs_str_take(&closing, SUM_KEY) || !sfs_str_take_end(&closing, "\"}") ||
	    !sfs_hex_parse(closing, SFS_SUM_DIGITS, &out->sum) ||
	    out->sum != sfs_hash(0, covered) || !sfs_str_take(&covered, OPENING) ||
	    !sfs_str_take_number(&covered, &out->version))
		return false;
	if (sfs_str_take(&covered, ",\"clock\":"))
		sfs_str_take_number(&covered, &out->clock);
	take_sum(&covered, ",\"prev\":\"", &out->prev);
	take_sum(&covered, ",\"lost\":\"", &out->lost);
	return true;
}

bool sfs_entry_take(struct sfs_str *line, struct sfs_str *piece, struct sfs_frame *out)
{
	const struct sfs_str whole = *line;
	size_t first_join = 0;

	*piece = sfs_str_trim_end(whole);
	*line = sfs_str_skip(whole, whole.len);
	if (sfs_entry_open(*piece, out))
		return true;
	for (size_t from = 1, tried = 0; from < whole.len && tried < JOINS_TRIED; tried++) {
		const char *next =
			memmem(whole.data + from, whole.len - from, OPENING, strlen(OPENING));

		if (!next)
			break;

		const size_t join = (size_t)(next - whole.data);

		/* The LF between them was changed, or lost. */
		for (size_t lost = 0; lost <= 1; lost++) {
			if (sfs_entry_open(sfs_str_head(whole, join - lost), out)) {
				*piece = sfs_str_head(whole, join - lost);
				*line = sfs_str_skip(whole, join);
				return true;
			}
		}
		first_join = first_join ? first_join : join;
		from = join + 1;
	}
	if (first_join) {
		*piece = sfs_str_head(whole, first_join);
		*line = sfs_str_skip(whole, first_join);
		return false;
	}
	/* Or the file's last LF was changed. */
	*piece = sfs_str_head(whole, whole.len - 1);
	if (sfs_entry_open(*piece, out))
		return true;
	*piece = whole;
	return false;
}
