/*
 * Nothing in the history is escaped, and replies hold headings and quotations. Two things tell
 * Aider's markers from those: its own lines end in two spaces, and a reply stands between blank
 * lines. A notice of several lines has the marker only on its first, and the spaces on its last.
 */
#include "core/agents/aider/aider.h"

#define SPACES "  "

struct splitter {
	struct sfs_aider_passages *passages;
	bool has_spaces; /* false if an editor has stripped them */
	bool follows_blank;
	bool is_notice_open; /* its last line is yet to come */
	bool has_talk;
};

static bool take_line(struct sfs_str *text, struct sfs_str *line)
{
	if (!sfs_str_split(text, '\n', line))
		return false;
	sfs_str_take_end(line, "\r");
	return true;
}

static bool take_marker(struct sfs_str *line, const char *marker)
{
	struct sfs_str rest = *line;

	if (!sfs_str_take(&rest, marker) || (rest.len && !sfs_str_take(&rest, " ")))
		return false;
	*line = rest;
	return true;
}

static bool has_spaces(struct sfs_str run)
{
	for (struct sfs_str line; take_line(&run, &line);)
		if (sfs_str_ends(line, SPACES) &&
		    (take_marker(&line, ">") || take_marker(&line, "####")))
			return true;
	return false;
}

static bool is_in(const struct splitter *self, unsigned type)
{
	const struct sfs_aider_passages *passages = self->passages;

	return passages->count && passages->items[passages->count - 1].type == type;
}

static void add_line(const struct splitter *self, struct sfs_str line)
{
	struct sfs_buf *text = &self->passages->items[self->passages->count - 1].text;

	sfs_buf_add_str(text, line);
	sfs_buf_putc(text, '\n');
}

static void start(struct splitter *self, unsigned type)
{
	SFS_PUSH(self->passages, ((struct sfs_aider_passage){ .type = type }));
	self->has_talk |= type != SFS_AIDER_NOTICE;
	self->is_notice_open = false;
}

static void add_to_notice(struct splitter *self, struct sfs_str line, bool has_end)
{
	const bool ends = has_end && (!self->is_notice_open || sfs_str_trim(line).len);

	add_line(self, ends ? sfs_str_trim_end(line) : line);
	self->is_notice_open = !ends;
}

static bool starts_notice(const struct splitter *self, struct sfs_str text, bool has_end)
{
	if (self->is_notice_open)
		return false;
	/* A run opens with a notice, so text before that is a scrap, and no whole reply. */
	if (!self->follows_blank)
		return !is_in(self, SFS_AIDER_REPLY) || (self->passages->count == 1 && has_end);
	return has_end || !self->has_talk || sfs_str_starts(text, "Tokens: ");
}

/* `has_end`: the line ends as Aider's own do, or there is no telling. */
static void take(struct splitter *self, struct sfs_str line, bool has_end)
{
	const bool is_blank = !sfs_str_trim(line).len;
	const bool goes_on_typing = is_in(self, SFS_AIDER_INPUT) && !self->follows_blank;
	struct sfs_str input = line;
	struct sfs_str notice = line;

	if (has_end && (self->follows_blank || goes_on_typing) && take_marker(&input, "####")) {
		if (!goes_on_typing)
			start(self, SFS_AIDER_INPUT);
		if (!sfs_str_take_end(&input, SPACES) && !sfs_str_trim(input).len)
			input.len = 0;
		add_line(self, input);
	} else if (take_marker(&notice, ">") && starts_notice(self, notice, has_end)) {
		start(self, SFS_AIDER_NOTICE);
		add_to_notice(self, notice, has_end);
	} else if (self->is_notice_open ||
		   (is_in(self, SFS_AIDER_NOTICE) && !self->follows_blank && !is_blank)) {
		self->is_notice_open = true;
		add_to_notice(self, line, has_end);
	} else if (!is_blank || is_in(self, SFS_AIDER_REPLY)) {
		if (!is_in(self, SFS_AIDER_REPLY))
			start(self, SFS_AIDER_REPLY);
		add_line(self, line);
	}
	self->follows_blank = is_blank;
}

void sfs_aider_split(struct sfs_aider_passages *out, struct sfs_str run)
{
	struct splitter splitter = { out, has_spaces(run), .follows_blank = true };
	const bool is_cut = !sfs_str_ends(run, "\n");

	for (struct sfs_str line; take_line(&run, &line);)
		take(&splitter, line,
		     sfs_str_ends(line, SPACES) || !splitter.has_spaces || (is_cut && !run.len));
	SFS_EACH (passage, out)
		sfs_buf_set_len(&passage->text, sfs_str_trim_end(sfs_buf_str(&passage->text)).len);
}

void sfs_aider_passages_release(struct sfs_aider_passages *passages)
{
	SFS_EACH (passage, passages)
		sfs_buf_release(&passage->text);
	free(passages->items);
	*passages = (struct sfs_aider_passages){ 0 };
}
