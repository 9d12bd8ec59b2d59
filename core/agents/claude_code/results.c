/* What a tool's result holds beyond the obvious: words that a person typed, and a file's name. */
#include "core/agents/claude_code/private.h"

#include "core/base/error.h"
#include "core/base/path.h"
#include "core/base/utf8.h"

#define REFUSAL "The user doesn't want to "

enum {
	NOTE_BYTES = 1024 /* a note that names the file is no longer */
};

/* They stand as "QUESTION"="ANSWER", joined by commas. The record has them apart too. */
static void find_answers(struct sfs_message *result, const json_object *details)
{
	struct sfs_str rest = sfs_buf_str(&result->content);

	SFS_JSON_MEMBERS (answer, sfs_json_get(details, "answers")) {
		const json_object *note =
			sfs_json_get(sfs_json_get(details, "annotations"), sfs_json_key(answer));

		sfs_add_paragraph(&result->said, sfs_json_as_str(sfs_json_value(answer)));
		SFS_JSON_EACH (choice, sfs_json_value(answer))
			sfs_add_paragraph(&result->said, sfs_json_as_str(choice));
		sfs_add_paragraph(&result->said, sfs_json_str(note, "notes"));
	}
	if (result->said.len)
		return;
	for (;;) {
		struct sfs_str answer = sfs_str_between(rest, "\"=\"", "\", \"");

		if (!answer.data)
			answer = sfs_str_between(rest, "\"=\"", "\". You can now continue");
		if (!answer.data)
			return;
		sfs_add_paragraph(&result->said, answer);
		rest = sfs_str_skip(rest, (size_t)(answer.data - rest.data) + answer.len);
	}
}

/* The name of the file in tool-results/ that has all of `text`; or NULL. The caller frees it. */
static char *spilled_name(struct sfs_str text)
{
	if (!sfs_str_starts(text, "<persisted-output>") && !sfs_str_starts(text, "Error: result ("))
		return NULL;

	struct sfs_str name = sfs_str_between(sfs_str_head(text, NOTE_BYTES), "tool-results", "\n");

	name = sfs_str_head(sfs_str_skip(name, 1),
			    sfs_str_span(sfs_str_skip(name, 1), SFS_LETTERS SFS_DIGITS "-_."));
	sfs_str_take_end(&name, ".");
	return name.len && name.data[0] != '.' ? sfs_strndup(name.data, name.len) : NULL;
}

/* A subagent's results lie with its parent's. The caller frees the path. */
static char *results_dir(const struct sfs_claude_place *place)
{
	const char *path = place->reader->path;
	const char *subagents = NULL;

	for (const char *at = path; (at = strstr(at, "/subagents/")); at++)
		subagents = at;
	if (!place->reader->is_subagent_file)
		return sfs_path_beside(path, "%/tool-results");
	if (subagents)
		return sfs_sprintf("%.*s/tool-results", (int)(subagents - path), path);

	char *parent = sfs_session_id(sfs_json_as_text(sfs_json_get(place->record, "sessionId")));
	char *relative = sfs_path_join(parent, "tool-results");
	char *dir = sfs_path_beside(path, relative);

	free(relative);
	free(parent);
	return dir;
}

/* Adds `whole` from the first line that the preview in `result` does not have to its end. */
static void add_unseen(struct sfs_message *result, struct sfs_str whole)
{
	struct sfs_str preview = sfs_str_between(sfs_buf_str(&result->content), "KB):\n",
						 "...\n</persisted-output>");
	const size_t seen = result->content.len;
	struct sfs_buf text = { 0 };

	for (struct sfs_str line, rest = whole, shown; sfs_str_split(&rest, '\n', &line) &&
						       sfs_str_split(&preview, '\n', &shown) &&
						       sfs_str_equal(line, shown);)
		whole = rest;
	sfs_utf8_repair(&text, whole);
	sfs_add_paragraph(&result->content, sfs_buf_str(&text));
	result->unseen = (uint32_t)(result->content.len - seen);
	sfs_buf_release(&text);
}

static void read_spilled(const struct sfs_claude_place *place, struct sfs_message *result,
			 const char *name)
{
	struct sfs_conversation *conversation = place->conversation;
	char *dir = results_dir(place);
	char *path = sfs_path_join(dir, name);
	struct sfs_buf whole = { 0 };

	if (sfs_files_have(conversation->files, path)) {
		const int err = sfs_files_read_within(&whole, conversation->files, dir, path);

		if (err)
			sfs_conversation_warn(conversation, sfs_error_text(err));
		else
			add_unseen(result, sfs_buf_str(&whole));
		if (!err && place->reader->is_subagent_file)
			sfs_strings_add_once(&conversation->borrowed, path);
	}
	sfs_buf_release(&whole);
	free(path);
	free(dir);
}

void sfs_claude_complete_result(const struct sfs_claude_place *place, struct sfs_message *result)
{
	const struct sfs_str text = sfs_buf_str(&result->content);
	json_object *details = sfs_json_get(place->record, "toolUseResult");
	char *name = place->conversation->peek ? NULL : spilled_name(text);

	/* A menu's "Chat about this" puts the program's own words where a reason would be. */
	if (sfs_str_starts(sfs_str_trim(text), REFUSAL) &&
	    !sfs_str_contains(text, "the user said:\nThe user wants to clarify these questions."))
		sfs_result_find_said(result, REFUSAL, "the user said:\n",
				     "\n\nNote: The user's next message");
	sfs_result_find_said(result, REFUSAL, "provided the following reason for the rejection:",
			     "\n\n<system-reminder>");
	sfs_result_find_said(result, "Permission for this tool use was denied.", "The user said:\n",
			     NULL);
	if (sfs_json_get(details, "questions") ||
	    sfs_str_starts(text, "User has answered your question") ||
	    sfs_str_starts(text, "Your questions have been answered"))
		find_answers(result, details);
	sfs_claude_read_evidence(result, details);
	if (name)
		read_spilled(place, result, name);
	free(name);
}
