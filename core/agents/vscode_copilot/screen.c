/* An answer as the screen showed it: all there is of a running request, or of another extension's.
 */
#include "core/agents/vscode_copilot/vscode_copilot.h"
#include "core/base/path.h"

#define INVOCATION "toolInvocationSerialized"
#define EDITS "textEditGroup"

/* How an invocation was confirmed. */
enum {
	DENIED = 0,
	SKIPPED = 5
};

struct screen {
	struct sfs_vscode_request *request;
	const json_object *parts;
	json_object *invocations; /* by id, the last state of each; shown ones are removed */
	struct sfs_message reply;
	struct sfs_messages results; /* of the calls in `reply` */
};

static const char *const left_out[] = {
	"prepareToolInvocation",
	"progressMessage",
	"progressTaskSerialized",
	"mcpServersStarting",
	"codeblockUri",
	"undoStop",
	"command",
	NULL,
};

/* A text is a string, or Markdown in `value`. */
static struct sfs_str markdown(const json_object *object, const char *key)
{
	const json_object *text = sfs_json_get(object, key);

	return sfs_json_is_string(text) ? sfs_json_as_str(text) : sfs_json_str(text, "value");
}

static void end_reply(struct screen *screen)
{
	sfs_vscode_append(screen->request, &screen->reply);
	SFS_EACH (result, &screen->results)
		sfs_vscode_append(screen->request, result);
	screen->results.count = 0;
}

static void add_text(struct screen *screen, struct sfs_str text)
{
	const bool starts_reply = screen->reply.calls.count || !screen->reply.content.len;

	if (!text.len || (starts_reply && !sfs_str_trim(text).len))
		return;
	if (screen->reply.calls.count)
		end_reply(screen);
	sfs_buf_add_str(&screen->reply.content, text);
}

static void add_paragraph(struct screen *screen, struct sfs_str text)
{
	if (text.len)
		add_text(screen, SFS_STR("\n\n"));
	add_text(screen, text);
}

static bool is_of_edit(const json_object *part)
{
	return sfs_json_is(part, "kind", EDITS) || sfs_json_is(part, "kind", "undoStop") ||
	       sfs_json_flag(part, "isEdit");
}

/* An edit is drawn as a code block that holds nothing. */
static bool is_fence_of_edit(const json_object *parts, size_t index)
{
	const struct sfs_str text = sfs_str_trim(sfs_json_str(sfs_json_at(parts, index), "value"));

	return text.len && sfs_str_span(text, "`\n") == text.len &&
	       (is_of_edit(sfs_json_at(parts, index + 1)) ||
		(index && is_of_edit(sfs_json_at(parts, index - 1))));
}

static void add_reference(struct screen *screen, const json_object *part)
{
	const json_object *target = sfs_json_get(part, "inlineReference");
	const json_object *uri = sfs_json_get(target, "uri") ? sfs_json_get(target, "uri") : target;
	const char *name = sfs_json_text(target, "name");
	char *code = sfs_sprintf(
		"`%s`", name ? name : sfs_path_name(sfs_json_as_text(sfs_json_get(uri, "path"))));

	add_text(screen, sfs_str(code));
	free(code);
}

static void add_edits(struct screen *screen, const json_object *part, size_t index)
{
	json_object *arguments = json_object_new_object();
	json_object *edits = json_object_new_array();
	const uint64_t request = sfs_key(sfs_json_text(screen->request->fields, "requestId"));

	SFS_JSON_EACH (group, sfs_json_get(part, "edits"))
		SFS_JSON_EACH (edit, group)
			sfs_json_push(edits, json_object_get(edit));
	sfs_json_set_text(arguments, "filePath", sfs_json_text(sfs_json_get(part, "uri"), "path"));
	sfs_json_set(arguments, "edits", edits);
	sfs_message_add_call(&screen->reply, sfs_hex(sfs_hash_number(request, index), 16).text,
			     EDITS, arguments);
	json_object_put(arguments);
}

static void add_call(struct sfs_message *reply, const json_object *invocation)
{
	const json_object *data = sfs_json_get(invocation, "toolSpecificData");
	const json_object *line = sfs_json_get(data, "commandLine");
	const json_object *input = sfs_json_get(sfs_json_get(invocation, "resultDetails"), "input");
	json_object *told = json_object_new_object();

	if (!input)
		input = sfs_json_get(data, "rawInput");
	sfs_json_set_text(told, "command", sfs_json_text(data, "command"));
	sfs_json_set_text(told, "command", sfs_json_text(line, "original"));
	sfs_json_set_text(told, "command", sfs_json_text(line, "userEdited"));
	if (sfs_json_first_member(told))
		input = NULL;
	else
		sfs_json_set_text(told, "description",
				  markdown(invocation, "invocationMessage").data);
	sfs_message_add_call(reply, sfs_json_text(invocation, "toolCallId"),
			     sfs_json_text(invocation, "toolId"), input ? input : told);
	json_object_put(told);
}

static bool was_refused(const json_object *invocation)
{
	json_object *confirmed = sfs_json_get(invocation, "isConfirmed");
	const int64_t how = sfs_json_int(confirmed, "type");

	if (json_object_is_type(confirmed, json_type_boolean))
		return !json_object_get_boolean(confirmed);
	return sfs_json_get(confirmed, "type") && (how == DENIED || how == SKIPPED);
}

static void fill_result(struct sfs_message *result, const json_object *invocation)
{
	const json_object *details = sfs_json_get(invocation, "resultDetails");
	const json_object *data = sfs_json_get(invocation, "toolSpecificData");

	result->role = SFS_TOOL;
	result->is_error = was_refused(invocation) || sfs_json_flag(details, "isError") ||
			   sfs_json_int(sfs_json_get(data, "terminalCommandState"), "exitCode");
	sfs_set_string(&result->tool_call_id, sfs_json_text(invocation, "toolCallId"));
	sfs_add_paragraph(&result->content,
			  sfs_json_str(sfs_json_get(data, "terminalCommandOutput"), "text"));
	SFS_JSON_EACH (output, sfs_json_get(details, "output"))
		if (sfs_json_flag(output, "isText"))
			sfs_add_paragraph(&result->content, sfs_json_str(output, "value"));
	if (!result->content.len)
		sfs_add_paragraph(&result->content, markdown(invocation, "pastTenseMessage"));
}

/* One invocation can be listed several times. It stands where it was first, as it was last. */
static void add_invocation(struct screen *screen, const json_object *part)
{
	const char *id = sfs_json_text(part, "toolCallId");
	const json_object *last = id ? sfs_json_get(screen->invocations, id) : part;

	if (!last)
		return;
	add_call(&screen->reply, last);
	if (sfs_json_flag(last, "isComplete"))
		fill_result(sfs_messages_add(&screen->results), last);
	if (id)
		json_object_object_del(screen->invocations, id);
}

static void add_part(struct screen *screen, size_t index)
{
	const json_object *part = sfs_json_at(screen->parts, index);
	const struct sfs_str kind = sfs_json_str(part, "kind");

	if (!kind.len) {
		if (!is_fence_of_edit(screen->parts, index))
			add_text(screen, sfs_json_str(part, "value"));
	} else if (sfs_str_is(kind, "markdownContent") || sfs_str_is(kind, "markdownVuln")) {
		add_text(screen, markdown(part, "content"));
	} else if (sfs_str_is(kind, "inlineReference")) {
		add_reference(screen, part);
	} else if (sfs_str_is(kind, "thinking")) {
		if (screen->reply.calls.count)
			end_reply(screen);
		sfs_vscode_add_thinking(&screen->reply.reasoning, sfs_json_get(part, "value"));
	} else if (sfs_str_is(kind, INVOCATION)) {
		add_invocation(screen, part);
	} else if (sfs_str_is(kind, EDITS)) {
		add_edits(screen, part, index);
	} else if (sfs_str_is(kind, "warning") || sfs_str_is(kind, "confirmation")) {
		add_paragraph(screen, markdown(part, "content"));
		add_paragraph(screen, markdown(part, "title"));
		add_paragraph(screen, markdown(part, "message"));
	} else {
		sfs_conversation_pass_over(screen->request->conversation, kind, part, left_out);
	}
}

void sfs_vscode_append_screen(struct sfs_vscode_request *request, size_t first)
{
	struct screen screen = { request, sfs_json_get(request->fields, "response"),
				 json_object_new_object() };

	SFS_JSON_EACH (part, screen.parts)
		if (sfs_json_is(part, "kind", INVOCATION) && sfs_json_text(part, "toolCallId"))
			sfs_json_set(screen.invocations, sfs_json_text(part, "toolCallId"),
				     json_object_get(part));
	for (size_t i = first; i < sfs_json_count(screen.parts); i++)
		add_part(&screen, i);
	end_reply(&screen);
	sfs_messages_release(&screen.results);
	json_object_put(screen.invocations);
}
