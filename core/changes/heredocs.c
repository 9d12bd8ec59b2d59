#include "core/changes/heredocs.h"

#include "core/agents/calls.h"

#define OPERATORS "<>|&;()"

/* The line on which a here-document opens. */
struct opening {
	struct sfs_str delimiter, path;
	bool is_copied; /* its reader passes it on as it is */
	bool appends;
};

/* Takes a run of one operator, or a word less its quotes. False at the end of the line. */
static bool take_token(struct sfs_str *line, struct sfs_str *token)
{
	*line = sfs_str_trim(*line);
	if (!line->len)
		return false;

	const char first[] = { line->data[0], '\0' };
	size_t len = 0;

	if (strpbrk(first, "'\"")) {
		*line = sfs_str_skip(*line, 1);
		return sfs_str_split(line, *first, token);
	}
	if (strpbrk(first, OPERATORS))
		len = sfs_str_span(*line, first);
	else
		while (++len < line->len && !strchr(OPERATORS " \t'\"", line->data[len]))
			continue;
	*token = sfs_str_head(*line, len);
	*line = sfs_str_skip(*line, len);
	return true;
}

static void take_delimiter(struct opening *out, struct sfs_str *line)
{
	sfs_str_take(line, "-");
	take_token(line, &out->delimiter);
	sfs_str_take(&out->delimiter, "\\");
}

static struct opening read_opening(struct sfs_str line)
{
	static const char *const separators[] = { "&&", "||", ";", "&", "(", NULL };
	struct opening opening = { 0 };
	struct sfs_str program = { 0 };
	struct sfs_str previous = { 0 };

	for (struct sfs_str token; take_token(&line, &token); previous = token) {
		const bool is_redirection = sfs_str_starts(token, ">");

		if (sfs_str_is_any(token, separators)) {
			if (opening.delimiter.len)
				break;
			opening = (struct opening){ 0 };
			program.len = 0;
		} else if (sfs_str_is(token, "<<")) {
			take_delimiter(&opening, &line);
		} else if (sfs_str_is(token, "|")) {
			program.len = 0;
		} else if (!program.len && !is_redirection && !sfs_str_is(token, "sudo")) {
			program = token;
			opening.is_copied = sfs_str_is(token, "cat") || sfs_str_is(token, "tee");
		} else if (opening.path.len || sfs_str_is(previous, "2")) {
			continue;
		} else if (is_redirection) {
			opening.appends = token.len > 1;
			take_token(&line, &opening.path);
		} else if (sfs_str_is(program, "tee")) {
			opening.appends |= sfs_str_is(token, "-a");
			opening.path = sfs_str_starts(token, "-") ? opening.path : token;
		}
	}
	return opening;
}

/* Moves past the document and its delimiter. */
static struct sfs_str take_body(struct sfs_str *script, struct sfs_str delimiter)
{
	const struct sfs_str start = *script;

	for (struct sfs_str line; sfs_str_split(script, '\n', &line);)
		if (sfs_str_equal(sfs_str_trim(line), delimiter))
			return sfs_str_head(start, (size_t)(line.data - start.data));
	return sfs_str_head(start, 0);
}

static void read_script(struct sfs_edits *out, struct sfs_str script)
{
	for (struct sfs_str line; sfs_str_split(&script, '\n', &line);) {
		const struct opening opening = read_opening(line);

		if (!opening.delimiter.len)
			continue;

		const struct sfs_str body = take_body(&script, opening.delimiter);

		if (body.len && opening.is_copied && opening.path.len) {
			struct sfs_edit *edit = sfs_edits_add(
				out, opening.appends ? SFS_EDIT_APPEND : SFS_EDIT_WRITE,
				opening.path);

			sfs_buf_add_str(&edit->text, body);
		}
	}
}

void sfs_call_heredocs(struct sfs_edits *out, const struct sfs_call *call)
{
	json_object *arguments;

	/* Go's encoder escapes angle brackets. */
	if (!strstr(call->arguments, "<<") && !strstr(call->arguments, "\\u003c"))
		return;

	const struct sfs_tool *tool = sfs_call_tool(&arguments, call);

	if (tool && tool->use == SFS_TOOL_RUNS)
		read_script(out, sfs_tool_script(tool, arguments));
	json_object_put(arguments);
}
