/* Applying one edit. Where an agent matched loosely, what it wrote is not known, so none is tried.
 */
#include "core/message/edit.h"

#include "core/base/limits.h"

#define NOWHERE SIZE_MAX

static size_t find(struct sfs_str text, size_t from, struct sfs_str wanted)
{
	const char *at =
		from < text.len ? memmem(text.data + from, text.len - from, wanted.data, wanted.len)
				: NULL;

	return at ? (size_t)(at - text.data) : NOWHERE;
}

static void adopt(struct sfs_buf *text, struct sfs_buf *changed)
{
	sfs_buf_release(text);
	*text = *changed;
}

static bool replace_each(struct sfs_buf *text, struct sfs_str old, struct sfs_str new, bool every)
{
	const struct sfs_str before = sfs_buf_str(text);
	struct sfs_buf after = { 0 };
	size_t done = 0;
	size_t count = 0;

	for (size_t at; after.len <= SFS_RECORD_MAX && (at = find(before, done, old)) != NOWHERE;
	     done = at + old.len) {
		sfs_buf_add(&after, before.data + done, at - done);
		sfs_buf_add_str(&after, new);
		count++;
	}
	if (!count || (count > 1 && !every) || after.len > SFS_RECORD_MAX) {
		sfs_buf_release(&after);
		return false;
	}
	sfs_buf_add_str(&after, sfs_str_skip(before, done));
	adopt(text, &after);
	return true;
}

static bool replace(struct sfs_buf *text, const struct sfs_edit *edit)
{
	const struct sfs_str old = sfs_buf_str(&edit->old);
	struct sfs_buf line = { 0 };

	if (edit->takes_newline && !edit->text.len && !sfs_str_ends(old, "\n")) {
		sfs_buf_add_str(&line, old);
		sfs_buf_putc(&line, '\n');
	}

	const bool is_line = line.len && find(sfs_buf_str(text), 0, sfs_buf_str(&line)) != NOWHERE;
	const bool fits = replace_each(text, is_line ? sfs_buf_str(&line) : old,
				       sfs_buf_str(&edit->text), edit->every);

	sfs_buf_release(&line);
	return fits;
}

static size_t find_lines(struct sfs_str text, size_t from, struct sfs_str lines)
{
	size_t at = find(text, from, lines);

	while (at != NOWHERE && at && text.data[at - 1] != '\n')
		at = find(text, at + 1, lines);
	return at;
}

static size_t start_of_line(struct sfs_str text, uint64_t number)
{
	struct sfs_str rest = text;

	for (struct sfs_str line; number > 1 && sfs_str_split(&rest, '\n', &line);)
		number--;
	return text.len - rest.len;
}

static size_t find_nearest(struct sfs_str text, struct sfs_str lines, uint64_t number)
{
	const size_t aim = start_of_line(text, number);
	const size_t after = find_lines(text, aim, lines);
	size_t before = NOWHERE;

	for (size_t at = 0; (at = find_lines(text, at, lines)) < aim; at++)
		before = at;
	return before == NOWHERE || (after != NOWHERE && after - aim <= aim - before) ? after
										      : before;
}

static size_t pass_anchors(struct sfs_str text, size_t from, struct sfs_str anchors)
{
	struct sfs_str rest = sfs_str_skip(text, from);

	for (struct sfs_str anchor, line; sfs_str_split(&anchors, '\n', &anchor);) {
		do
			if (!sfs_str_split(&rest, '\n', &line))
				return NOWHERE;
		while (!sfs_str_equal(sfs_str_trim(line), anchor));
	}
	return text.len - rest.len;
}

static size_t locate(struct sfs_str text, size_t cursor, const struct sfs_edit *edit)
{
	const struct sfs_str old = sfs_buf_str(&edit->old);
	const size_t from =
		pass_anchors(text, edit->follows ? cursor : 0, sfs_buf_str(&edit->anchor));

	if (!old.len)
		return edit->line ? start_of_line(text, edit->line) : text.len;
	if (edit->line)
		return find_nearest(text, old, edit->line);
	if (edit->is_at_end && text.len >= old.len)
		return find_lines(text, text.len - old.len, old);

	const size_t at = find_lines(text, from, old);

	return at == NOWHERE && !edit->anchor.len ? find_lines(text, 0, old) : at;
}

static bool replace_lines(struct sfs_buf *text, size_t *cursor, const struct sfs_edit *edit)
{
	const size_t len = text->len;
	struct sfs_buf after = { 0 };

	if (len && text->data[len - 1] != '\n')
		sfs_buf_putc(text, '\n');

	const struct sfs_str before = sfs_buf_str(text);
	const size_t at = locate(before, *cursor, edit);

	if (at == NOWHERE) {
		sfs_buf_set_len(text, len);
		return false;
	}
	sfs_buf_add(&after, before.data, at);
	sfs_buf_add_str(&after, sfs_buf_str(&edit->text));
	*cursor = after.len;

	const struct sfs_str rest = sfs_str_skip(sfs_str_head(before, len), at + edit->old.len);

	sfs_buf_add_str(&after, rest);
	if (edit->ends_unterminated && !rest.len && after.len)
		sfs_buf_set_len(&after, after.len - 1);
	adopt(text, &after);
	return true;
}

bool sfs_edit_apply(struct sfs_buf *text, size_t *cursor, const struct sfs_edit *edit)
{
	if (edit->kind == SFS_EDIT_LINES)
		return replace_lines(text, cursor, edit);
	if (edit->kind == SFS_EDIT_REPLACE && edit->old.len)
		return replace(text, edit);
	/* To replace nothing is how a file is made. */
	if (edit->kind > SFS_EDIT_APPEND || (edit->kind == SFS_EDIT_REPLACE && text->len))
		return false;
	if (edit->kind == SFS_EDIT_WRITE)
		sfs_buf_clear(text);
	sfs_buf_add_str(text, sfs_buf_str(&edit->text));
	return true;
}
