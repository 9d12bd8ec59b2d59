/* One run's passages as messages. Only the run has a time, and a message's id is its place. */
#include "core/agents/aider/aider.h"

#include "core/agents/calls.h"
#include "core/reader/pieces.h"

#define THINKING "thinking-content-7bbeb8e1441453ad999a0bbba8a46d4b>"
#define ASKS_INSTRUCTIONS "(y/n/instructions)"

struct reader {
	struct sfs_conversation *conversation;
	struct sfs_aider_passages passages;
	struct sfs_str header;
	struct sfs_str echo; /* the question of the last input, which Aider types again */
	char *model;
	bool lists_whole_files;
};

static sfs_id id_at(const struct reader *self, const struct sfs_aider_passage *passage,
		    const char *what)
{
	return sfs_id_from_hash(
		sfs_hash_number(sfs_key(what), (uint64_t)(passage - self->passages.items)));
}

/* "Main model: NAME with FORMAT edit format, ..." */
static bool note_model(struct reader *self, struct sfs_str notice)
{
	const bool is_main = sfs_str_take(&notice, "Model: ") ||
			     sfs_str_take(&notice, "Models: ") ||
			     sfs_str_take(&notice, "Main model: ");
	struct sfs_str format = sfs_str_between(notice, " with ", " edit format");
	struct sfs_str name = { 0 };

	if (!format.len)
		format = sfs_str_between(notice, " using ", " edit format");
	if (!format.len || (!is_main && !sfs_str_take(&notice, "Editor model: ")))
		return false;
	self->lists_whole_files = sfs_str_ends(format, "whole");
	if (is_main && sfs_str_split(&notice, ' ', &name)) {
		free(self->model);
		self->model = sfs_strndup(name.data, name.len);
	}
	return true;
}

/* The number, such as 21,523 or 2.5k or $0.01, that stands before `label`. */
static double amount_before(struct sfs_str notice, const char *label)
{
	const char *end = strstr(notice.data, label);
	const char *start = end;
	double digits = 0;
	double unit = 1;
	bool is_fraction = false;

	while (start && start > notice.data && strchr(SFS_DIGITS ".,k", start[-1]))
		start--;
	for (; start != end && digits < 1e12; start++) {
		if (*start == 'k')
			return digits * 1000 / unit;
		is_fraction |= *start == '.';
		if (*start != '.' && *start != ',') {
			digits = digits * 10 + (*start - '0');
			unit *= is_fraction ? 10 : 1;
		}
	}
	return digits / unit;
}

static uint64_t count_before(struct sfs_str notice, const char *label)
{
	return (uint64_t)amount_before(notice, label);
}

/* Whether what was sent takes in the cached tokens depends on the release and the provider. */
static void add_usage(struct sfs_usage *total, struct sfs_str notice)
{
	struct sfs_usage usage = {
		.input = count_before(notice, " sent"),
		.output = count_before(notice, " received"),
		.cache_read = count_before(notice, " cache hit") + count_before(notice, " cached"),
		.cache_write = count_before(notice, " cache write"),
		.cost = amount_before(notice, " message") + amount_before(notice, " request"),
	};

	if (usage.input >= usage.cache_read + usage.cache_write)
		usage.input -= usage.cache_read + usage.cache_write;
	sfs_usage_add(total, &usage);
}

/* Old releases let the user answer a question with words for the model. */
static struct sfs_str take_instructions(struct sfs_str *notice)
{
	const char *at = strstr(notice->data, ASKS_INSTRUCTIONS);

	if (!at || !sfs_str_starts(*notice, "Add the output to the chat?"))
		return (struct sfs_str){ 0 };

	const size_t len = (size_t)(at - notice->data) + strlen(ASKS_INSTRUCTIONS);
	struct sfs_str words = sfs_str_skip(*notice, len);

	sfs_str_take(&words, ":");
	words = sfs_str_trim(words);
	if (words.len < 2 || sfs_str_is_nocase(words, "yes") || sfs_str_is_nocase(words, "no"))
		return (struct sfs_str){ 0 };
	notice->len = len;
	return words;
}

static void append_text(const struct reader *self, struct sfs_message message, struct sfs_str text)
{
	sfs_buf_add_str(&message.content, text);
	if (sfs_str_trim(text).len)
		sfs_conversation_append(self->conversation, &message);
	sfs_message_release(&message);
}

static void flush_notices(const struct reader *self, struct sfs_buf *lines, sfs_id id)
{
	struct sfs_str text = sfs_str_trim_end(sfs_buf_str(lines));

	text = sfs_str_skip(text, sfs_str_span(text, "\n"));
	append_text(self,
		    (struct sfs_message){ .id = id, .role = SFS_SYSTEM, .kind = SFS_INJECTED },
		    text);
	sfs_buf_release(lines);
}

static void note_commits(const struct reader *self, const struct sfs_aider_passage *first,
			 size_t count)
{
	for (const struct sfs_aider_passage *notice = first; notice < first + count; notice++) {
		struct sfs_str text = sfs_buf_str(&notice->text);
		struct sfs_str sha;

		if (sfs_str_take(&text, "Commit ") && sfs_str_split(&text, ' ', &sha))
			sfs_effects_add_commit(&self->conversation->meta.effects, sha,
					       self->conversation->tip);
	}
}

static void read_notices(struct reader *self, const struct sfs_aider_passage *first, size_t count)
{
	const struct sfs_aider_passage *start = first;
	struct sfs_buf lines = { 0 };

	for (const struct sfs_aider_passage *notice = first; notice < first + count; notice++) {
		struct sfs_str text = sfs_buf_str(&notice->text);

		if (notice->is_taken)
			continue;

		const struct sfs_str words = take_instructions(&text);

		note_model(self, text);
		sfs_buf_add_str(&lines, text);
		sfs_buf_putc(&lines, '\n');
		if (words.len) {
			flush_notices(self, &lines, id_at(self, start, "notices"));
			append_text(self,
				    (struct sfs_message){ .id = id_at(self, notice, "input") },
				    words);
			start = notice + 1;
		}
	}
	flush_notices(self, &lines, id_at(self, start, "notices"));
	note_commits(self, first, count);
}

static void read_input(struct reader *self, const struct sfs_aider_passage *input)
{
	static const char *const echoing[] = { "/ask", "/code", "/architect", "/context" };
	const struct sfs_str text = sfs_buf_str(&input->text);
	struct sfs_str words = sfs_str_trim(text);
	const bool is_echo = sfs_str_equal(words, self->echo);

	self->echo = (struct sfs_str){ 0 };
	if (is_echo || sfs_str_is(words, "<blank>"))
		return;
	append_text(self, (struct sfs_message){ .id = id_at(self, input, "input") }, text);
	if (sfs_str_is(words, "/clear") || sfs_str_is(words, "/reset"))
		sfs_append_clearing(self->conversation, id_at(self, input, "clear"), 0);
	for (size_t i = 0; i < SFS_COUNT(echoing); i++)
		if (sfs_str_take(&words, echoing[i]) && !self->echo.len)
			self->echo = sfs_str_trim(words);
}

static bool has_notice(const struct reader *self, const char *before, const char *path,
		       const char *after)
{
	SFS_EACH (passage, &self->passages) {
		struct sfs_str text = sfs_buf_str(&passage->text);

		if (passage->type == SFS_AIDER_NOTICE && sfs_str_take(&text, before) &&
		    sfs_str_take(&text, path) && sfs_str_starts(text, after))
			return true;
	}
	return false;
}

/* A block that searches for nothing makes a file, or adds to one that is in the chat. */
static void note_existing(const struct reader *self, const struct sfs_aider_turn *turn)
{
	for (size_t i = 0; self->conversation->dossier && i < turn->reply.calls.count; i++) {
		struct sfs_edits edits = { 0 };

		sfs_call_edits(&edits, &turn->reply.calls.items[i]);
		if (edits.count == 1 &&
		    has_notice(self, "Added ", edits.items->path, " to the chat") &&
		    !has_notice(self, "Creating empty file ", edits.items->path, "") &&
		    !has_notice(self, "No files matched '", edits.items->path, "'"))
			sfs_result_add_evidence(&turn->results.items[i], NULL,
						(struct sfs_evidence){ .existed = true });
		sfs_edits_release(&edits);
	}
}

static void read_reply(struct reader *self, struct sfs_aider_passage *passage, size_t notice_count)
{
	struct sfs_aider_turn turn = {
		.reply = { .id = id_at(self, passage, "reply"), .role = SFS_ASSISTANT },
		.notices = { passage + 1, notice_count },
		.lists_whole_files = self->lists_whole_files,
	};
	struct sfs_str text = sfs_buf_str(&passage->text);
	const struct sfs_str thoughts = sfs_str_starts(text, "<" THINKING)
						? sfs_str_between(text, "<" THINKING, "</" THINKING)
						: (struct sfs_str){ 0 };

	if (thoughts.data) {
		sfs_add_paragraph(&turn.reply.reasoning, sfs_str_trim(thoughts));
		text = sfs_str_skip(text, strlen("<" THINKING "</" THINKING) + thoughts.len);
	}
	SFS_EACH (notice, &turn.notices) {
		const struct sfs_str line = sfs_buf_str(&notice->text);

		notice->is_taken =
			sfs_str_starts(line, "Tokens: ") || sfs_str_starts(line, "Cost: ");
		if (notice->is_taken)
			add_usage(&turn.reply.usage, line);
	}
	/* The history is often committed, so that each clone repeats the run. */
	if (!sfs_usage_is_empty(&turn.reply.usage))
		turn.reply.usage_key = sfs_hash(sfs_hash(turn.reply.id, self->header), text);
	sfs_set_string(&turn.reply.model, self->model);
	sfs_aider_take_edits(&turn, text);
	note_existing(self, &turn);
	sfs_conversation_append(self->conversation, &turn.reply);
	SFS_EACH (result, &turn.results)
		sfs_conversation_append(self->conversation, result);
	sfs_messages_release(&turn.results);
	self->echo = (struct sfs_str){ 0 };
}

static size_t count_notices(const struct reader *self, size_t from)
{
	size_t end = from;

	while (end < self->passages.count && self->passages.items[end].type == SFS_AIDER_NOTICE)
		end++;
	return end - from;
}

void sfs_aider_read_run(struct sfs_conversation *conversation, struct sfs_str run)
{
	struct reader self = { conversation };

	if (sfs_str_starts(run, SFS_AIDER_HEADER))
		sfs_str_split(&run, '\n', &self.header);
	self.header = sfs_str_trim(self.header);
	sfs_aider_split(&self.passages, run);

	struct sfs_aider_passage *passages = self.passages.items;
	const size_t opening = count_notices(&self, 0);
	size_t at = 0;

	/* The command line, which can hold keys, is among the notices before the model's name. */
	while (at < opening && !note_model(&self, sfs_buf_str(&passages[at].text)))
		at++;
	while (opening < self.passages.count && at < self.passages.count) {
		size_t count = 1;

		sfs_conversation_choose_model(conversation,
					      (struct sfs_model_choice){ .model = self.model }, 0);
		if (passages[at].type == SFS_AIDER_INPUT)
			read_input(&self, &passages[at]);
		else if (passages[at].type == SFS_AIDER_REPLY)
			read_reply(&self, &passages[at], count_notices(&self, at + 1));
		else
			read_notices(&self, &passages[at], count = count_notices(&self, at));
		at += count;
	}
	sfs_aider_passages_release(&self.passages);
	sfs_set_string(&conversation->meta.model, self.model);
	free(self.model);
}
