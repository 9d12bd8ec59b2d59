/* Finding the edits in a reply, in each of Aider's formats, and what became of them. */
#include "core/agents/aider/aider.h"

#define APPLIED "Applied edit to "
#define MALFORMED "The LLM did not conform to the edit format."

enum {
	MARK_MIN = 5, /* how often a marker's sign is repeated */
	MARK_MAX = 9,
	NAME_LINES = 3,	 /* before a block, among which its file is named */
	EDITS_MAX = 1000 /* in one reply, as each is compared with every notice */
};

struct edit {
	const char *tool;
	size_t first, end; /* its lines, with the file's name and the fences */
	struct sfs_str path, old, text;
	struct sfs_str name_line; /* the one among them that names the file, if any does */
};

struct finder {
	struct sfs_aider_turn *turn;
	SFS_ARRAY(struct sfs_str) lines; /* each with its LF */
	SFS_ARRAY(struct edit) edits;
};

static struct sfs_str line_at(const struct finder *self, size_t n)
{
	return n < self->lines.count ? sfs_str_trim(self->lines.items[n]) : (struct sfs_str){ 0 };
}

static struct sfs_str text_of(const struct finder *self, size_t first, size_t end)
{
	if (first >= end)
		return SFS_STR("");

	const struct sfs_str last = self->lines.items[end - 1];
	const char *start = self->lines.items[first].data;

	return (struct sfs_str){ start, (size_t)(last.data + last.len - start) };
}

static size_t taken_lines(const struct finder *self)
{
	return self->edits.count ? self->edits.items[self->edits.count - 1].end : 0;
}

/* Aider turns to tags when a file has backticks. Gives what closes the fence that `line` opens. */
static const char *closing_fence(struct sfs_str line)
{
	static const char *const fences[][2] = {
		{ "````", "````" },
		{ "```", "```" },
		{ "<source>", "</source>" },
		{ "<code>", "</code>" },
		{ "<pre>", "</pre>" },
		{ "<codeblock>", "</codeblock>" },
		{ "<sourcecode>", "</sourcecode>" },
	};

	for (size_t i = 0; i < SFS_COUNT(fences); i++)
		if (sfs_str_starts(line, fences[i][0]))
			return fences[i][1];
	return NULL;
}

static size_t find_line(const struct finder *self, size_t from, const char *start)
{
	while (from < self->lines.count && !sfs_str_starts(self->lines.items[from], start))
		from++;
	return from;
}

static struct sfs_str as_file_name(struct sfs_str line)
{
	line = sfs_str_skip(line, sfs_str_span(line, "#*` "));
	while (line.len && strchr(":*`", line.data[line.len - 1]))
		line.len--;
	return line;
}

static bool is_mark(struct sfs_str line, const char *sign, const char *word)
{
	const size_t len = sfs_str_span(line, sign);

	return len >= MARK_MIN && len <= MARK_MAX && sfs_str_is(sfs_str_skip(line, len), word);
}

/* The name stands before the fence or inside it. Without one, the last block's file is meant. */
static void take_block_name(const struct finder *self, struct edit *edit)
{
	const size_t head = edit->first;
	const char *closes = NULL;

	while (edit->first > taken_lines(self) && head - edit->first < NAME_LINES) {
		const struct sfs_str line = line_at(self, edit->first - 1);

		if (closing_fence(line) && !closes)
			closes = closing_fence(line);
		else if (line.len && !edit->name_line.len && !closing_fence(line))
			edit->path = as_file_name(edit->name_line = line);
		else
			break;
		edit->first--;
	}
	if (!edit->path.len && self->edits.count)
		edit->path = self->edits.items[self->edits.count - 1].path;
	if (sfs_str_is(line_at(self, edit->end), closes ? closes : "```"))
		edit->end++;
}

static void find_blocks(struct finder *self)
{
	for (size_t head = 0; head < self->lines.count; head++) {
		if (!is_mark(line_at(self, head), "<", " SEARCH"))
			continue;

		size_t divider = head + 1;

		while (divider < self->lines.count && !is_mark(line_at(self, divider), "=", ""))
			divider++;

		size_t last = divider + 1;

		while (last < self->lines.count && !is_mark(line_at(self, last), ">", " REPLACE") &&
		       !is_mark(line_at(self, last), "=", ""))
			last++;
		if (last >= self->lines.count)
			return;

		struct edit edit = { SFS_AIDER_BLOCK, head, last + 1,
				     .old = text_of(self, head + 1, divider),
				     .text = text_of(self, divider + 1, last) };

		take_block_name(self, &edit);
		SFS_PUSH(&self->edits, edit);
		head = edit.end - 1;
	}
}

static void find_patch(struct finder *self)
{
	const size_t first = find_line(self, 0, "*** Begin Patch");
	const size_t end = find_line(self, first, "*** End Patch") + 1;

	if (end <= self->lines.count)
		SFS_PUSH(&self->edits, ((struct edit){ SFS_AIDER_PATCH, first, end,
						       .text = text_of(self, first, end) }));
}

/* The file whose diff starts at line `n`, or nothing. */
static struct sfs_str diffed_file(const struct finder *self, size_t n)
{
	struct sfs_str old = line_at(self, n);
	struct sfs_str new = line_at(self, n + 1);

	if (!sfs_str_take(&old, "--- ") || !sfs_str_take(&new, "+++ "))
		return (struct sfs_str){ 0 };
	if (sfs_str_starts(old, "a/") || sfs_str_is(old, "/dev/null"))
		sfs_str_take(&new, "b/");
	return new;
}

static void find_diffs(struct finder *self)
{
	for (size_t fence = 0; (fence = find_line(self, fence, "```diff")) < self->lines.count;) {
		const size_t close = find_line(self, fence + 1, "```");

		for (size_t first = fence + 1, end; first < close; first = end) {
			for (end = first + 1; end < close && !diffed_file(self, end).len;)
				end++;

			const struct edit edit = { SFS_AIDER_DIFF,
						   first == fence + 1 ? fence : first,
						   end + (end == close && end < self->lines.count),
						   diffed_file(self, first),
						   .text = text_of(self, first, end) };

			if (edit.path.len)
				SFS_PUSH(&self->edits, edit);
		}
		fence = close + 1;
	}
}

static void find_whole_files(struct finder *self)
{
	for (size_t fence = 0; fence < self->lines.count; fence++) {
		const char *closes = closing_fence(self->lines.items[fence]);

		if (!closes)
			continue;

		const size_t close = find_line(self, fence + 1, closes);
		const struct sfs_str name = fence > taken_lines(self)
						    ? as_file_name(line_at(self, fence - 1))
						    : (struct sfs_str){ 0 };

		SFS_PUSH(&self->edits, ((struct edit){ SFS_AIDER_WHOLE, fence - (name.len > 0),
						       SFS_MIN(close + 1, self->lines.count), name,
						       .text = text_of(self, fence + 1, close) }));
		fence = close;
	}
}

/* Aider forgives a name with directories missing, or with some too many. */
static bool is_same_file(struct sfs_str a, struct sfs_str b)
{
	const struct sfs_str longer = a.len > b.len ? a : b;
	const struct sfs_str shorter = a.len > b.len ? b : a;
	const size_t extra = longer.len - shorter.len;

	return shorter.len && sfs_str_equal(sfs_str_skip(longer, extra), shorter) &&
	       (!extra || longer.data[extra - 1] == '/' || longer.data[extra - 1] == '\\');
}

/* The file that `notice` names after `words`, or nothing. */
static struct sfs_str file_in(const struct sfs_aider_passage *notice, const char *words)
{
	struct sfs_str rest = sfs_buf_str(&notice->text);

	sfs_str_take_end(&rest, " (--dry-run)");
	return sfs_str_take(&rest, words) ? rest : (struct sfs_str){ 0 };
}

static struct sfs_aider_passage *notice_about(const struct sfs_aider_turn *turn, const char *words,
					      struct sfs_str path)
{
	struct sfs_aider_passage *alike = NULL;

	SFS_EACH (notice, &turn->notices) {
		if (path.len && sfs_str_equal(file_in(notice, words), path))
			return notice;
		if (!alike && is_same_file(file_in(notice, words), path))
			alike = notice;
	}
	return alike;
}

/* What is said of the whole reply. */
struct verdict {
	struct sfs_aider_passage *sole;	  /* the notice of the only file that was edited */
	struct sfs_aider_passage *stray;  /* of the only edited file that the reply does not name */
	struct sfs_aider_passage *latest; /* of any edited file */
	struct sfs_buf complaint;	  /* without blanks, which releases print differently */
	bool have_others_passed;	  /* the blocks that the complaint does not quote */
};

static void add_unspaced(struct sfs_buf *out, struct sfs_str text)
{
	for (size_t i = 0; i < text.len; i++)
		if ((unsigned char)text.data[i] > ' ')
			sfs_buf_putc(out, text.data[i]);
}

static void find_verdict(struct verdict *out, const struct finder *self)
{
	size_t files = 0;
	size_t strays = 0;

	SFS_EACH (notice, &self->turn->notices) {
		const struct sfs_str text = sfs_buf_str(&notice->text);
		const struct sfs_str path = file_in(notice, APPLIED);
		bool is_named = false;

		if (out->complaint.len || sfs_str_is(text, MALFORMED))
			add_unspaced(&out->complaint, text);
		if (out->complaint.len && sfs_str_contains(text, " were applied successfully."))
			out->have_others_passed = true;
		if (!path.len)
			continue;
		SFS_EACH (edit, &self->edits)
			is_named |= is_same_file(edit->path, path);
		out->latest = notice;
		out->sole = files++ ? NULL : notice;
		if (!is_named)
			out->stray = strays++ ? NULL : notice;
	}
}

static bool is_complained_of(const struct verdict *verdict, const struct edit *edit)
{
	struct sfs_buf block = { 0 };

	sfs_buf_puts(&block, "SEARCH");
	add_unspaced(&block, edit->old);
	sfs_buf_puts(&block, "=======");
	add_unspaced(&block, edit->text);
	sfs_buf_puts(&block, ">>>>>>>");

	const bool is_quoted = strstr(verdict->complaint.data, block.data);

	sfs_buf_release(&block);
	return is_quoted;
}

/* A block that misses its file is tried on the others, and a listing may go without a name. */
static struct sfs_aider_passage *guess_file(const struct verdict *verdict, const struct edit *edit)
{
	if (sfs_same(edit->tool, SFS_AIDER_PATCH))
		return verdict->latest;
	if (sfs_same(edit->tool, SFS_AIDER_BLOCK))
		return verdict->stray ? verdict->stray : verdict->sole;
	return edit->path.len ? NULL : verdict->stray;
}

/* Fills in `result`, and corrects the edit's path. False if Aider did nothing with the edit. */
static bool judge(struct sfs_message *result, struct edit *edit, const struct finder *self,
		  const struct verdict *verdict)
{
	struct sfs_aider_passage *notice =
		notice_about(self->turn, "Skipping edits to ", edit->path);

	if (!notice)
		notice = notice_about(self->turn, "Did not apply edit to ", edit->path);
	result->is_error = notice != NULL;
	if (!notice && verdict->complaint.len) {
		result->is_error = !verdict->have_others_passed || is_complained_of(verdict, edit);
		if (sfs_same(edit->tool, SFS_AIDER_WHOLE))
			return false;
		sfs_buf_puts(&result->content, result->is_error ? MALFORMED : APPLIED);
		if (!result->is_error)
			sfs_buf_add_str(&result->content, edit->path);
		return true;
	}
	if (!notice)
		notice = notice_about(self->turn, APPLIED, edit->path);
	if (!notice)
		notice = guess_file(verdict, edit);
	/* Of two listings of one file, Aider writes the first. */
	if (!notice || (notice->is_taken && sfs_same(edit->tool, SFS_AIDER_WHOLE)))
		return false;
	if (!result->is_error && !sfs_same(edit->tool, SFS_AIDER_PATCH))
		edit->path = file_in(notice, APPLIED);
	notice->is_taken = true;
	sfs_buf_add_str(&result->content, sfs_buf_str(&notice->text));
	return true;
}

/* Takes `arguments` and `result` over. */
static void add_call(struct sfs_aider_turn *turn, const char *tool, json_object *arguments,
		     struct sfs_message result)
{
	result.id = sfs_id_from_hash(sfs_hash_number(turn->reply.id, turn->results.count));
	result.role = SFS_TOOL;
	result.tool_call_id = sfs_sprintf("call_%s", sfs_id_text(result.id).text);
	sfs_message_add_call(&turn->reply, result.tool_call_id, tool, arguments);
	*sfs_messages_add(&turn->results) = result;
	json_object_put(arguments);
}

static json_object *arguments_of(const struct edit *edit)
{
	json_object *arguments = json_object_new_object();
	const struct sfs_tool *tool = sfs_aider_tools;

	while (!sfs_same(tool->name, edit->tool))
		tool++;
	if (tool->path)
		sfs_json_set(arguments, tool->path, sfs_json_new_str(edit->path));
	if (tool->old)
		sfs_json_set(arguments, tool->old, sfs_json_new_str(edit->old));
	sfs_json_set(arguments, tool->text, sfs_json_new_str(edit->text));
	return arguments;
}

static void add_prose(const struct finder *self, size_t first, size_t end)
{
	while (first < end && !line_at(self, first).len)
		first++;
	sfs_add_paragraph(&self->turn->reply.content, sfs_str_trim_end(text_of(self, first, end)));
}

/* The history does not have a command's output. */
static void add_commands(struct sfs_aider_turn *turn)
{
	bool is_confirmed = false;

	SFS_EACH (notice, &turn->notices) {
		struct sfs_str command = sfs_buf_str(&notice->text);

		is_confirmed |= sfs_str_starts(command, "Run shell command");
		if (is_confirmed && sfs_str_take(&command, "Running ")) {
			json_object *arguments = json_object_new_object();

			sfs_json_set(arguments, "command", sfs_json_new_str(command));
			add_call(turn, SFS_AIDER_RUN, arguments, (struct sfs_message){ 0 });
			notice->is_taken = true;
		}
	}
}

void sfs_aider_take_edits(struct sfs_aider_turn *turn, struct sfs_str text)
{
	/* The format can change for one reply without a notice, so its shape decides. */
	static void (*const formats[])(struct finder *) = { find_blocks, find_patch, find_diffs,
							    find_whole_files };
	struct finder self = { turn };
	struct verdict verdict = { 0 };
	size_t prose = 0;

	for (struct sfs_str rest = text, line; sfs_str_split(&rest, '\n', &line);)
		SFS_PUSH(&self.lines, ((struct sfs_str){ line.data, line.len + (rest.len > 0) }));
	for (size_t i = turn->lists_whole_files ? SFS_COUNT(formats) - 1 : 0;
	     i < SFS_COUNT(formats) && !self.edits.count; i++)
		formats[i](&self);
	self.edits.count = SFS_MIN(self.edits.count, (size_t)EDITS_MAX);
	find_verdict(&verdict, &self);
	SFS_EACH (edit, &self.edits) {
		struct sfs_message result = { 0 };

		if (!judge(&result, edit, &self, &verdict))
			continue;
		add_prose(&self, prose, edit->first);
		/* What stood in the place of the file's name may have been a sentence. */
		if (edit->name_line.len && !is_same_file(as_file_name(edit->name_line), edit->path))
			sfs_add_paragraph(&turn->reply.content, edit->name_line);
		add_call(turn, edit->tool, arguments_of(edit), result);
		prose = edit->end;
	}
	add_prose(&self, prose, self.lines.count);
	add_commands(turn);
	sfs_buf_release(&verdict.complaint);
	free(self.lines.items);
	free(self.edits.items);
}
