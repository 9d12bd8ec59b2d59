#include "core/agents/gemini_cli/results.h"

#include "core/reader/corrections.h"
#include "core/reader/said.h"
#include "core/reader/typed.h"

#define SPILL_START "Output too large. Showing first "
#define SPILL_FOLDER "/tool-outputs/"

static bool may_follow_exit_code(struct sfs_str line)
{
	static const char *const starts[] = { "Signal: ", "Background PIDs: ",
					      "Process Group PGID: ", "</untrusted_context>",
					      NULL };

	return sfs_str_starts_any(line, starts) || !line.len;
}

/* The code comes after the output, which may itself hold such a line. */
static bool has_exit_code(struct sfs_str text)
{
	bool failed = false;

	for (struct sfs_str line; sfs_str_split(&text, '\n', &line);) {
		if (sfs_str_take(&line, "Exit Code: "))
			failed = !sfs_str_is(line, "0") && !sfs_str_is(line, "(none)");
		else if (!may_follow_exit_code(line))
			failed = false;
	}
	return failed;
}

/* The recorded path is absolute, so in a store that has moved only its end holds. */
static void load_spilled(struct sfs_message *result, struct sfs_conversation *conversation,
			 const char *project)
{
	const struct sfs_str text = sfs_buf_str(&result->content);
	const struct sfs_str recorded = sfs_str_between(text, "For full output see: ", "\n");
	const char *end = recorded.len ? memmem(recorded.data, recorded.len, SPILL_FOLDER,
						strlen(SPILL_FOLDER))
				       : NULL;

	if (!end)
		return;

	char *dir = sfs_sprintf("%s/tool-outputs", project);
	char *path = sfs_sprintf("%s%.*s", project, (int)(recorded.data + recorded.len - end), end);
	struct sfs_buf whole = { 0 };

	if (!sfs_files_read_within(&whole, conversation->files, dir, path) && whole.len) {
		sfs_conversation_correct(conversation, result);
		sfs_buf_clear(&result->content);
		sfs_buf_add_str(&result->content, sfs_buf_str(&whole));
		sfs_strings_add_once(&conversation->borrowed, path);
	}
	sfs_buf_release(&whole);
	free(path);
	free(dir);
}

void sfs_gemini_cli_complete_result(struct sfs_message *result,
				    struct sfs_conversation *conversation, const char *project)
{
	if (!conversation->peek && sfs_str_starts(sfs_buf_str(&result->content), SPILL_START))
		load_spilled(result, conversation, project);
	if (sfs_same(result->tool_name, "run_shell_command") &&
	    has_exit_code(sfs_buf_str(&result->content)))
		sfs_result_mark_failed(conversation, result);
	if (sfs_same(result->tool_name, "ask_user"))
		sfs_result_find_answers(result, "");
	if (sfs_same(result->tool_name, "exit_plan_mode"))
		sfs_result_find_said(result, "Plan rejected. User feedback: ", NULL,
				     "\n\nThe plan is stored at: ");
}
