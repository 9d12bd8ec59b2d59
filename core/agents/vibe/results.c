/* What the text of a result tells. Vibe writes one as lines of `name: value`, in Python's syntax.
 */
#include "core/agents/vibe/vibe.h"

#include "core/reader/said.h"

bool sfs_vibe_is_failure(struct sfs_str result)
{
	return sfs_str_starts(result, "<tool_error>") ||
	       sfs_str_starts(result, "<user_cancellation>");
}

static bool is_refusal(struct sfs_str text)
{
	return sfs_str_is(text, "User rejected the tool call, provide an alternative plan") ||
	       sfs_str_is(text, "Tool execution not permitted.") ||
	       (sfs_str_starts(text, "Tool '") && sfs_str_ends(text, "' is permanently disabled"));
}

/* Takes a quoted string off `*text`, and adds what it stands for to `out`. */
static void take_quoted(struct sfs_buf *out, struct sfs_str *text)
{
	size_t i = 1;

	for (; i < text->len && text->data[i] != text->data[0]; i++) {
		static const char letters[] = "nrt\\'\"";
		static const char meanings[] = "\n\r\t\\'\"";
		const char *letter =
			text->data[i] == '\\' && i + 1 < text->len
				? memchr(letters, text->data[i + 1], sizeof(letters) - 1)
				: NULL;

		sfs_buf_add(out, letter ? &meanings[letter - letters] : &text->data[i], 1);
		i += letter != NULL;
	}
	*text = sfs_str_skip(*text, i + 1);
}

static void find_answers(struct sfs_message *result)
{
	struct sfs_buf quoted = { 0 };
	bool is_answer = false;

	for (struct sfs_str rest = sfs_buf_str(&result->content); rest.len;) {
		if (!sfs_str_starts(rest, "'") && !sfs_str_starts(rest, "\"")) {
			rest = sfs_str_skip(rest, 1);
			continue;
		}
		sfs_buf_clear(&quoted);
		take_quoted(&quoted, &rest);
		if (is_answer)
			sfs_add_paragraph(&result->said, sfs_buf_str(&quoted));
		is_answer = sfs_str_is(sfs_buf_str(&quoted), "answer") && sfs_str_starts(rest, ":");
	}
	sfs_buf_release(&quoted);
}

void sfs_vibe_complete_result(struct sfs_message *result, struct sfs_conversation *conversation)
{
	if (is_refusal(sfs_buf_str(&result->content)))
		sfs_result_mark_failed(conversation, result);
	if (sfs_same(result->tool_name, "ask_user_question") && !result->is_error)
		find_answers(result);
	if (sfs_same(result->tool_name, "exit_plan_mode"))
		sfs_result_find_said(result, "", "Staying in plan mode. User feedback: ", NULL);
}
