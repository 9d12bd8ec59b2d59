#include "core/message/patch.h"

enum {
	MARK_MIN = 3 /* how often the sign of a block's marker is repeated */
};

struct parser {
	struct sfs_edits *out;
	struct sfs_str path;
	struct sfs_edit *edit; /* the one that lines are joining, or NULL */
	bool has_hunk;	       /* of this file */
	size_t blanks;	       /* empty lines: context if more of the hunk follows */
};

static void add_line(struct sfs_buf *out, struct sfs_str line)
{
	sfs_buf_add_str(out, line);
	sfs_buf_putc(out, '\n');
}

static struct sfs_edit *start_edit(struct parser *self, enum sfs_edit_kind kind)
{
	self->edit = sfs_edits_add(self->out, kind, self->path);
	self->edit->follows = self->has_hunk;
	self->edit->is_in_file = true;
	self->has_hunk = true;
	self->blanks = 0;
	return self->edit;
}

static void start_file(struct parser *self, struct sfs_str path)
{
	*self = (struct parser){ self->out, sfs_str_trim(path) };
}

static void take_hunk_line(struct parser *self, struct sfs_str line)
{
	const int sign = line.len ? (unsigned char)line.data[0] : '\r';

	if (sign == '\r') {
		self->blanks++;
		return;
	}
	for (; self->blanks; self->blanks--) {
		sfs_buf_putc(&self->edit->old, '\n');
		sfs_buf_putc(&self->edit->text, '\n');
	}
	if (sign == ' ' || sign == '-')
		add_line(&self->edit->old, sfs_str_skip(line, 1));
	if (sign == ' ' || sign == '+')
		add_line(&self->edit->text, sfs_str_skip(line, 1));
}

static void add_move(const struct parser *self, struct sfs_str target)
{
	if (self->path.len && target.len && !sfs_str_equal(self->path, target))
		sfs_buf_add_str(&sfs_edits_add(self->out, SFS_EDIT_MOVE, self->path)->text, target);
}

static void take_directive(struct parser *self, struct sfs_str line)
{
	if (sfs_str_take(&line, "Add File: ")) {
		start_file(self, line);
		start_edit(self, SFS_EDIT_WRITE)->creates = true;
	} else if (sfs_str_take(&line, "Delete File: ")) {
		start_file(self, line);
		start_edit(self, SFS_EDIT_DELETE);
		start_file(self, SFS_STR(""));
	} else if (sfs_str_take(&line, "Update File: ")) {
		start_file(self, line);
	} else if (sfs_str_take(&line, "Move to: ")) {
		add_move(self, line);
		start_file(self, line);
	} else if (sfs_str_is(line, "End of File") && self->edit) {
		self->edit->is_at_end = true;
	} else {
		start_file(self, SFS_STR(""));
	}
}

/* Of several anchors in a row, each is looked for after the one before. */
static void take_anchor(struct parser *self, struct sfs_str anchor)
{
	if (!self->edit || self->edit->old.len || self->edit->text.len)
		start_edit(self, SFS_EDIT_LINES);
	if (anchor.len)
		add_line(&self->edit->anchor, anchor);
}

static void read_envelope(struct parser *self, struct sfs_str patch)
{
	start_file(self, SFS_STR(""));
	for (struct sfs_str line; sfs_str_split(&patch, '\n', &line);) {
		if (sfs_str_take(&line, "*** ")) {
			take_directive(self, sfs_str_trim(line));
		} else if (self->path.len && sfs_str_take(&line, "@@")) {
			take_anchor(self, sfs_str_trim(line));
		} else if (self->path.len && (self->edit || line.len)) {
			if (!self->edit)
				start_edit(self, SFS_EDIT_LINES);
			take_hunk_line(self, line);
		}
	}
}

static bool is_marker(struct sfs_str line, const char *signs, const char *word)
{
	const size_t len = sfs_str_span(line, signs);

	line = sfs_str_trim(sfs_str_skip(line, len));
	sfs_str_take_end(&line, ">");
	return len >= MARK_MIN && sfs_str_is(line, word);
}

static bool has_blocks(struct sfs_str patch)
{
	for (struct sfs_str line; sfs_str_split(&patch, '\n', &line);)
		if (is_marker(line, "<-", "SEARCH"))
			return true;
	return false;
}

/* Takes the lines ":start_line:N", ":end_line:N" and "-------" that may open a block. */
static void take_hints(struct sfs_edit *edit, struct sfs_str *patch)
{
	struct sfs_str rest = *patch;

	for (struct sfs_str line; sfs_str_split(&rest, '\n', &line); *patch = rest) {
		if (sfs_str_take(&line, ":start_line:"))
			sfs_str_to_number(sfs_str_trim(line), &edit->line);
		else if (!sfs_str_starts(line, ":end_line:") &&
			 !(edit->line && sfs_str_is(sfs_str_trim(line), "-------")))
			return;
	}
}

static void read_blocks(struct parser *self, struct sfs_str patch)
{
	struct sfs_buf *side = NULL;

	for (struct sfs_str line; sfs_str_split(&patch, '\n', &line);) {
		if (!side && is_marker(line, "<-", "SEARCH")) {
			side = &start_edit(self, SFS_EDIT_LINES)->old;
			self->edit->is_in_file = false;
			take_hints(self->edit, &patch);
		} else if (side && side == &self->edit->old && is_marker(line, "=", "")) {
			side = &self->edit->text;
		} else if (side && is_marker(line, ">+", "REPLACE")) {
			side = NULL;
		} else if (side) {
			add_line(side, line);
		}
	}
}

/* Empty for /dev/null. */
static struct sfs_str header_path(struct sfs_str line, const char *prefix)
{
	struct sfs_str path = { 0 };

	line = sfs_str_skip(line, strlen("--- "));
	sfs_str_split(&line, '\t', &path);
	path = sfs_str_trim(path);
	if (sfs_str_take(&path, "\""))
		sfs_str_take_end(&path, "\"");
	sfs_str_take(&path, prefix);
	return sfs_str_is(path, "/dev/null") ? SFS_STR("") : path;
}

static void take_headers(struct parser *self, struct sfs_str minus, struct sfs_str plus,
			 struct sfs_str named)
{
	const struct sfs_str old = header_path(minus, "a/");
	const struct sfs_str new = header_path(plus, "b/");

	start_file(self, named.len ? named : old.len ? old : new);
	if (!self->path.len)
		return;
	if (!new.len) {
		start_edit(self, SFS_EDIT_DELETE);
		start_file(self, SFS_STR(""));
	} else if (!old.len) {
		start_edit(self, SFS_EDIT_WRITE)->creates = true;
	} else if (!named.len) {
		add_move(self, new);
		start_file(self, new);
	}
}

/* The new side's number takes the hunks before into account. */
static void take_range(struct parser *self, struct sfs_str range)
{
	struct sfs_str old;

	if (self->edit && self->edit->kind == SFS_EDIT_WRITE)
		return;
	start_edit(self, SFS_EDIT_LINES)->is_in_file = !sfs_str_starts(range, " -0,0 ");
	if (sfs_str_split(&range, '+', &old))
		sfs_str_take_number(&range, &self->edit->line);
}

static void take_missing_newline(struct sfs_edit *edit)
{
	if (edit->kind == SFS_EDIT_WRITE && edit->text.len)
		sfs_buf_set_len(&edit->text, edit->text.len - 1);
	edit->ends_unterminated = true;
}

static void read_unified(struct parser *self, struct sfs_str diff)
{
	const struct sfs_str named = self->path;
	bool was_removal = false;

	for (struct sfs_str line, plus; sfs_str_split(&diff, '\n', &line);) {
		if (sfs_str_starts(line, "--- ") && sfs_str_starts(diff, "+++ ") &&
		    sfs_str_split(&diff, '\n', &plus))
			take_headers(self, line, plus, named);
		else if (self->path.len && sfs_str_take(&line, "@@"))
			take_range(self, line);
		else if (self->edit && sfs_str_starts(line, "\\ ") && !was_removal)
			take_missing_newline(self->edit);
		else if (self->edit)
			take_hunk_line(self, line);
		was_removal = sfs_str_starts(line, "-");
	}
}

void sfs_patch_read_unified(struct sfs_edits *out, struct sfs_str diff, struct sfs_str path)
{
	read_unified(&(struct parser){ out, path }, diff);
}

void sfs_patch_read(struct sfs_edits *out, struct sfs_str patch, struct sfs_str path)
{
	struct parser parser = { out, path };
	const size_t count = out->count;

	if (sfs_str_starts(patch, "*** ") ||
	    (!path.len && sfs_str_contains(patch, SFS_PATCH_BEGIN)))
		read_envelope(&parser, patch);
	else if (path.len && has_blocks(patch))
		read_blocks(&parser, patch);
	else
		read_unified(&parser, patch);
	if (out->count == count && path.len)
		sfs_edits_add(out, SFS_EDIT_ALTER, path);
}
