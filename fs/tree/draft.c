#include "fs/tree/draft.h"

#include <fcntl.h>

#include "core/base/error.h"
#include "core/base/limits.h"
#include "core/base/utf8.h"
#include "core/views/parse.h"
#include "fs/tree/gauge.h"

#define HOLE_MAX (16 * SFS_MIB) /* that a write or a truncate may open past the end */

struct sfs_draft {
	struct sfs_file *file;
	bool appends; /* `text` is then what is to be added, and otherwise the whole file */
	bool at_end;  /* writes ignore their offset */
	bool loaded, dirty;
	int failure; /* of a write: what is held is not what the writer meant */
	struct sfs_buf text;
	size_t checked;	    /* of appended text, in whole lines */
	uint64_t line;	    /* the number of the line that starts there */
	const char *closer; /* the line that will end a JSON value of many lines, or NULL */
	struct sfs_gauge gauge;
	struct sfs_prior_write prior;
};

int sfs_draft_open(struct sfs_draft **out, struct sfs_file *file, int flags)
{
	const struct sfs_file_type *type = file->type;

	*out = NULL;
	if (file->tree->config->read_only)
		return sfs_fail(EROFS, "the mount is read-only");
	if (!type->save && !type->append)
		return sfs_fail(EACCES, "%s is read-only", file->name);

	struct sfs_draft *draft = sfs_alloc(sizeof(*draft));

	draft->file = sfs_file_hold(file);
	draft->at_end = flags & O_APPEND;
	draft->appends = (type->flags & SFS_ONLY_APPENDS) ||
			 (type->append && draft->at_end && !(flags & O_TRUNC));
	draft->loaded = draft->appends || (flags & O_TRUNC);
	draft->line = 1;
	*out = draft;
	return 0;
}

void sfs_draft_free(struct sfs_draft *draft)
{
	if (!draft)
		return;
	sfs_prior_write_release(&draft->prior);
	sfs_buf_release(&draft->text);
	sfs_file_drop(draft->file);
	free(draft);
}

bool sfs_draft_content(const struct sfs_draft *draft, struct sfs_str *out)
{
	*out = sfs_buf_str(&draft->text);
	return draft->loaded && !draft->appends;
}

static int refuse(const struct sfs_draft *draft, int err)
{
	return err ? sfs_refuse(err, draft->file, NULL, sfs_buf_str(&draft->text)) : 0;
}

/* Undoes a byte-order mark, UTF-16, and the line ends of the old Mac OS. `room` holds any copy. */
static struct sfs_str as_unix_text(struct sfs_buf *room, struct sfs_str bytes)
{
	const bool has_only_crs = !sfs_str_contains(bytes, "\n") && sfs_str_contains(bytes, "\r");

	if (!sfs_is_utf16(bytes) && !has_only_crs) {
		sfs_str_take(&bytes, SFS_UTF8_BOM);
		return bytes;
	}
	sfs_utf8_from_file(room, bytes);
	for (size_t i = 0; has_only_crs && i < room->len; i++)
		if (room->data[i] == '\r')
			room->data[i] = '\n';
	return sfs_buf_str(room);
}

static int hand_over(struct sfs_draft *draft, struct sfs_str text, uint64_t first_line)
{
	const struct sfs_file_type *type = draft->file->type;
	struct sfs_writing writing = { .file = draft->file,
				       .first_line = first_line,
				       .prior = &draft->prior };
	struct sfs_buf converted = { 0 };

	if (!(type->flags & SFS_ONLY_APPENDS))
		text = as_unix_text(&converted, text);
	writing.text = text;

	int err = sfs_check_text(text, first_line);

	if (!err)
		err = sfs_card_lock(&writing.session, draft->file->card);
	if (!err) {
		err = (draft->appends ? type->append : type->save)(&writing);

		const int late = !err && draft->appends ? sfs_compact_after_append(&writing) : 0;

		sfs_card_unlock(draft->file->card);
		if (late)
			sfs_refuse(late, draft->file, NULL, SFS_STR(""));
	}
	sfs_buf_release(&converted);
	return err;
}

static bool takes_lines(const struct sfs_draft *draft)
{
	return draft->appends && (draft->file->type->flags & SFS_APPENDS_LINES);
}

static void drop_taken(struct sfs_draft *draft, size_t len)
{
	draft->line += sfs_str_count(sfs_str_head(sfs_buf_str(&draft->text), len), '\n');
	draft->checked -= SFS_MIN(draft->checked, len);
	sfs_buf_drop_front(&draft->text, len);
	draft->gauge = (struct sfs_gauge){ 0 };
	if (!draft->text.len)
		draft->closer = NULL;
}

int sfs_draft_commit(struct sfs_draft *draft)
{
	if (!draft->dirty)
		return 0;
	draft->dirty = false;
	if (draft->failure)
		return draft->failure;
	if (!draft->text.len)
		return 0;
	sfs_error_clear();

	const int err = refuse(draft, hand_over(draft, sfs_buf_str(&draft->text),
						takes_lines(draft) ? draft->line : 1));

	if (!err && takes_lines(draft))
		drop_taken(draft, draft->text.len);
	return err;
}

/* Hands over the values that end in `lines`. One that jq has spread over many lines may go on. */
static int take_whole_values(struct sfs_draft *draft, struct sfs_str lines)
{
	size_t whole = 0;

	draft->checked += lines.len;
	for (struct sfs_str line; sfs_str_split(&lines, '\n', &line);) {
		line = sfs_str_trim_end(line);
		if (!draft->closer)
			draft->closer = sfs_str_is(line, "{")	? "}"
					: sfs_str_is(line, "[") ? "]"
								: NULL;
		else if (sfs_str_starts(line, draft->closer))
			draft->closer = NULL;
		if (!draft->closer)
			whole = draft->checked - lines.len;
	}
	if (!whole)
		return 0;

	const int err =
		refuse(draft, hand_over(draft, sfs_str_head(sfs_buf_str(&draft->text), whole),
					draft->line));

	drop_taken(draft, err ? draft->text.len : whole);
	return err;
}

/* A shell's `echo` reports a failed write but not a failed close, so lines are judged at once. */
static int take_whole_lines(struct sfs_draft *draft, size_t written)
{
	const struct sfs_str all = sfs_buf_str(&draft->text);
	const char *newline = memrchr(all.data + all.len - written, '\n', written);

	if (!newline || sfs_is_utf16(all))
		return 0;

	const struct sfs_str lines =
		sfs_str_skip(sfs_str_head(all, (size_t)(newline - all.data) + 1), draft->checked);
	const uint64_t first_line = draft->line;

	if (takes_lines(draft))
		return take_whole_values(draft, lines);
	draft->line += sfs_str_count(lines, '\n');
	draft->checked += lines.len;
	draft->failure = sfs_check_text(lines, first_line);
	if (!draft->failure && draft->file->type->check_appended)
		draft->failure = draft->file->type->check_appended(lines, first_line);
	return refuse(draft, draft->failure);
}

static int load(struct sfs_draft *draft)
{
	if (!draft->loaded && !draft->failure)
		draft->failure = refuse(draft, sfs_file_read_whole(&draft->text, draft->file));
	draft->loaded = true;
	return draft->failure;
}

static int grow_to(struct sfs_draft *draft, uint64_t hole_end, size_t more)
{
	const size_t len = draft->text.len;

	if (hole_end > len + HOLE_MAX || hole_end + more > SFS_DRAFT_MAX) {
		draft->failure =
			hole_end > len + HOLE_MAX
				? sfs_fail(EFBIG,
					   "a write or a truncate cannot reach more than %zu MiB "
					   "past the end",
					   HOLE_MAX / SFS_MIB)
				: sfs_fail(EFBIG, "an open file cannot be given more than %zu MiB",
					   SFS_DRAFT_MAX / SFS_MIB);
		return refuse(draft, draft->failure);
	}
	if (hole_end + more > len) {
		memset(sfs_buf_reserve(&draft->text, hole_end + more - len), 0,
		       hole_end - SFS_MIN(hole_end, len));
		sfs_buf_set_len(&draft->text, hole_end + more);
	}
	return 0;
}

/* Whether a save can be judged before its close, whose failure `echo` would not report. */
static bool is_whole(const struct sfs_draft *draft)
{
	const unsigned flags = draft->file->type->flags;
	struct sfs_str text = sfs_buf_str(&draft->text);
	json_object *object = NULL;

	if (flags & SFS_SAVES_LINE)
		return sfs_str_ends(text, "\n");

	const bool is_object = (flags & SFS_SAVES_OBJECT) && sfs_str_starts(text, "{") &&
			       sfs_str_ends(text, "}\n") &&
			       sfs_json_take(&object, &text) != -ENODATA;

	json_object_put(object);
	return is_object;
}

int sfs_draft_write(struct sfs_draft *draft, uint64_t offset, struct sfs_str data)
{
	int err = load(draft);

	if (err || !data.len)
		return err;
	if (draft->at_end)
		offset = draft->text.len;
	draft->dirty = true;
	err = grow_to(draft, offset, data.len);
	if (err)
		return err;
	memcpy(draft->text.data + offset, data.data, data.len);
	if (offset < draft->gauge.counted)
		draft->gauge = (struct sfs_gauge){ 0 };
	if (offset + data.len < draft->text.len || offset < draft->checked)
		return 0;
	draft->failure =
		sfs_gauge_check(&draft->gauge, draft->file->type, sfs_buf_str(&draft->text));
	if (draft->failure)
		return refuse(draft, draft->failure);
	if (draft->appends)
		return take_whole_lines(draft, data.len);
	return is_whole(draft) ? sfs_draft_commit(draft) : 0;
}

int sfs_draft_truncate(struct sfs_draft *draft, uint64_t size)
{
	/* Whoever truncates a file that they opened to append to means to replace it. */
	if (draft->appends && !(draft->file->type->flags & SFS_ONLY_APPENDS)) {
		const int err = sfs_draft_commit(draft);

		if (err)
			return err;
		sfs_buf_clear(&draft->text);
		draft->appends = draft->loaded = false;
	}
	draft->loaded |= size == 0;

	int err = load(draft);

	if (!err)
		err = grow_to(draft, size, 0);
	if (err)
		return err;
	draft->dirty |= size != draft->text.len;
	draft->gauge = (struct sfs_gauge){ 0 };
	draft->checked = 0;
	draft->line = 1;
	sfs_buf_set_len(&draft->text, size);
	return 0;
}

int sfs_file_put(struct sfs_file *file, struct sfs_str text, int flags)
{
	struct sfs_draft *draft;
	int err = sfs_draft_open(&draft, file, flags);

	if (!err)
		err = sfs_draft_write(draft, 0, text);
	if (!err)
		err = sfs_draft_commit(draft);
	sfs_draft_free(draft);
	return err;
}
