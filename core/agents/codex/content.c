#include "core/agents/codex/content.h"

#include "core/message/message_json.h"
#include "core/reader/typed.h"

enum {
	HEADING_LINES = 5 /* unless it quotes the command, which may have any number */
};

void sfs_codex_add_content(struct sfs_message *message, const json_object *content)
{
	if (!sfs_json_is_array(content))
		sfs_message_add_blocks(message, content, NULL);
	SFS_JSON_EACH (block, content)
		if (!sfs_json_is(block, "type", "encrypted_content"))
			sfs_message_add_blocks(message, block, NULL);
}

bool sfs_codex_is_image_frame(struct sfs_str text)
{
	return sfs_str_is(text, "</image>") || sfs_str_is(text, "<image>") ||
	       (sfs_str_starts(text, "<image name=") && sfs_str_ends(text, ">") &&
		!sfs_str_contains(text, "\n"));
}

void sfs_codex_note_directory(struct sfs_meta *meta, struct sfs_str text)
{
	if (meta->cwd || !sfs_str_starts(text, "<environment_context>"))
		return;

	struct sfs_str cwd = sfs_str_between(text, "<cwd>", "</cwd>");

	if (!cwd.len)
		cwd = sfs_str_between(text, "Current working directory: ", "\n");
	if (cwd.len)
		meta->cwd = sfs_strndup(cwd.data, cwd.len);
}

struct sfs_typed_command sfs_codex_find_shell_command(struct sfs_str text)
{
	struct sfs_typed_command command = { .lead = "!" };

	if (sfs_str_starts(text, "<user_shell_command>")) {
		command.words = sfs_str_between(text, "<command>", "</command>\n<result>");
		command.outcome = sfs_str_between(text, "</command>\n<result>\n",
						  "\n</result>\n</user_shell_command>");
		command.failed = !sfs_str_starts(command.outcome, "Exit code: 0\n");
	}
	return command;
}

/* There is no flag for failure, but a command's output has a heading with its exit code. */
static bool has_exit_code(struct sfs_str text, size_t lines)
{
	for (struct sfs_str line; lines-- && sfs_str_split(&text, '\n', &line);) {
		if (sfs_str_take(&line, "Exit code: ") ||
		    sfs_str_take(&line, "Process exited with code "))
			return !sfs_str_is(line, "0");
		if (sfs_str_is(line, "Output:"))
			break;
	}
	return false;
}

static bool tells_of_failure(struct sfs_str text)
{
	static const char *const starts[] = {
		"aborted by user",
		"apply_patch verification failed",
		"exec command rejected",
		"exec_command failed",
		"execution error",
		"failed in sandbox",
		"failed to parse function arguments",
		"patch rejected",
		"Script failed",
		"unsupported call",
		"write_stdin failed",
		NULL,
	};

	if (sfs_str_starts_any(text, starts))
		return true;
	if (sfs_str_starts(text, "Wall time: ") && sfs_str_ends(text, " seconds\naborted by user"))
		return true;
	return sfs_str_starts(text, "Command: ") && has_exit_code(text, SIZE_MAX);
}

void sfs_codex_read_output(struct sfs_message *result, struct sfs_conversation *conversation,
			   const json_object *item)
{
	const json_object *output =
		sfs_json_get(item, sfs_json_get(item, "tools") ? "tools" : "output");
	json_object *wrapper = NULL;

	if (sfs_str_starts(sfs_json_as_str(output), "{") &&
	    !sfs_json_parse(&wrapper, sfs_json_as_str(output)) &&
	    sfs_json_text(wrapper, "output") && sfs_json_get(wrapper, "metadata") &&
	    json_object_object_length(wrapper) == 2) {
		result->is_error =
			sfs_json_int(sfs_json_get(wrapper, "metadata"), "exit_code") != 0;
		sfs_codex_add_content(result, sfs_json_get(wrapper, "output"));
	} else {
		result->is_error = has_exit_code(sfs_json_as_str(output), HEADING_LINES);
		sfs_codex_add_content(result, output);
		if (tells_of_failure(sfs_buf_str(&result->content)))
			sfs_result_mark_failed(conversation, result);
	}
	json_object_put(wrapper);
}
