/*
 * A reply of the model's. Calls that are written in its text only look like XML: nothing in them is
 * escaped, so only known names open one.
 */
#include "core/agents/cline/cline.h"

#include "core/message/message_json.h"

#define NAME_CHARACTERS SFS_LETTERS SFS_DIGITS "_"

static const char *const xml_tools[] = {
	"access_mcp_resource",
	"act_mode_respond",
	"apply_diff",
	"apply_patch",
	"ask_followup_question",
	"attempt_completion",
	"browser_action",
	"codebase_search",
	"condense",
	"delete_file",
	"edit_file",
	"execute_command",
	"fast_edit_file",
	"fetch_instructions",
	"focus_chain",
	"generate_explanation",
	"generate_image",
	"insert_content",
	"inspect_site",
	"list_code_definition_names",
	"list_files",
	"load_mcp_documentation",
	"new_rule",
	"new_task",
	"plan_mode_respond",
	"plan_mode_response",
	"read_file",
	"replace_in_file",
	"report_bug",
	"run_slash_command",
	"search_and_replace",
	"search_files",
	"summarize_task",
	"switch_mode",
	"update_todo_list",
	"use_mcp_tool",
	"use_skill",
	"use_subagents",
	"web_fetch",
	"web_search",
	"write_to_file",
	NULL,
};

/* Arguments that hold a file's text, in which any tag can stand and blanks matter. */
static const char *const verbatim[] = { "content", "diff", "code_edit", "search", "replace", NULL };

/* The argument that the user is shown as the reply. */
static const struct {
	const char *tool, *argument;
} spoken[] = {
	{ "attempt_completion", "result" },  { "ask_followup_question", "question" },
	{ "plan_mode_respond", "response" }, { "plan_mode_response", "response" },
	{ "act_mode_respond", "response" },  { "ask_question", "question" },
	{ "submit_and_exit", "summary" },
};

/* The name in the opening tag that `text` starts with, or nothing. */
static struct sfs_str tag_at(struct sfs_str text)
{
	if (!sfs_str_take(&text, "<"))
		return (struct sfs_str){ 0 };

	const size_t len = sfs_str_span(text, NAME_CHARACTERS);

	return sfs_str_head(text, sfs_str_starts(sfs_str_skip(text, len), ">") ? len : 0);
}

/* Takes off `*text` the element that opens it, up to the first end tag or the last. */
static bool take_element(struct sfs_str *text, struct sfs_str *inside, bool to_last)
{
	const struct sfs_str name = tag_at(*text);
	const struct sfs_str body = sfs_str_skip(*text, name.len + 2);
	char *closes = sfs_sprintf("</%.*s>", SFS_STR_ARG(name));
	const size_t len = strlen(closes);
	const char *end = NULL;

	for (struct sfs_str rest = body; name.len && rest.len && (!end || to_last);) {
		const char *at = memmem(rest.data, rest.len, closes, len);

		if (!at)
			break;
		end = at;
		rest = sfs_str_skip(rest, (size_t)(at - rest.data) + len);
	}
	if (end) {
		*inside = sfs_str_head(body, (size_t)(end - body.data));
		*text = sfs_str_skip(body, inside->len + len);
	}
	free(closes);
	return end != NULL;
}

/* An argument that comes again, as `diff` may, goes on in a new line. */
static void add_argument(json_object *arguments, struct sfs_str name, struct sfs_str value)
{
	char *key = sfs_strndup(name.data, name.len);
	struct sfs_buf text = { 0 };

	sfs_buf_add_str(&text, sfs_json_str(arguments, key));
	if (text.len)
		sfs_buf_putc(&text, '\n');
	sfs_buf_add_str(&text, value);
	sfs_json_set(arguments, key, sfs_json_new_str(sfs_buf_str(&text)));
	sfs_buf_release(&text);
	free(key);
}

static void read_arguments(json_object *out, struct sfs_str text, bool may_nest);

/* Roo Code has <args> with a <file> for each file. One alone reads like the flat form. */
static void read_files(json_object *out, struct sfs_str text)
{
	json_object *files = json_object_new_array();

	for (struct sfs_str inside; sfs_str_is(tag_at(text = sfs_str_trim(text)), "file") &&
				    take_element(&text, &inside, false);) {
		json_object *file = json_object_new_object();

		read_arguments(file, inside, false);
		sfs_json_push(files, file);
	}
	if (sfs_json_count(files) > 1)
		sfs_json_set(out, "files", json_object_get(files));
	else
		SFS_JSON_MEMBERS (member, sfs_json_at(files, 0))
			sfs_json_set(out, sfs_json_key(member),
				     json_object_get(sfs_json_value(member)));
	read_arguments(out, text, false);
	json_object_put(files);
}

static void read_arguments(json_object *out, struct sfs_str text, bool may_nest)
{
	for (struct sfs_str name, value; (name = tag_at(text = sfs_str_trim(text))).len;) {
		const bool is_verbatim = sfs_str_is_any(name, verbatim);

		if (!take_element(&text, &value,
				  may_nest && (is_verbatim || sfs_str_is(name, "args"))))
			break;
		if (is_verbatim) {
			sfs_str_take(&value, "\n");
			sfs_str_take_end(&value, "\n");
			add_argument(out, name, value);
		} else if (may_nest && sfs_str_is(name, "args")) {
			read_files(out, value);
		} else {
			add_argument(out, name, sfs_str_trim(value));
		}
	}
	if (text.len)
		add_argument(out, SFS_STR("unparsed"), text);
}

/* Takes `arguments` over. */
static void add_call(struct sfs_message *reply, const char *id, const char *name,
		     json_object *arguments)
{
	for (size_t i = 0; i < SFS_COUNT(spoken); i++) {
		if (sfs_same(name, spoken[i].tool) &&
		    sfs_json_text(arguments, spoken[i].argument)) {
			sfs_add_paragraph(&reply->content,
					  sfs_json_str(arguments, spoken[i].argument));
			json_object_object_del(arguments, spoken[i].argument);
		}
	}
	sfs_message_add_call(reply, id, name, arguments);
	json_object_put(arguments);
}

static void add_xml_call(struct sfs_message *reply, struct sfs_str name, struct sfs_str inside)
{
	json_object *arguments = json_object_new_object();
	char *id = sfs_sprintf("call_%s_%zu", sfs_id_text(reply->id).text, reply->calls.count);
	char *tool = sfs_strndup(name.data, name.len);

	read_arguments(arguments, inside, true);
	add_call(reply, id, tool, arguments);
	free(tool);
	free(id);
}

/* A call that is never closed was never run, and stays text, with all that follows it. */
static void add_text(struct sfs_message *reply, struct sfs_str text, bool may_have_calls)
{
	struct sfs_str rest = text;
	bool may_think = true;

	for (const char *at; rest.len && (at = memchr(rest.data, '<', rest.len));) {
		const struct sfs_str prose = sfs_str_head(text, (size_t)(at - text.data));
		const struct sfs_str name = tag_at(rest = sfs_str_skip(text, prose.len));
		const bool is_thought = may_think && sfs_str_is(name, "thinking");
		const bool is_call = may_have_calls && sfs_str_is_any(name, xml_tools);
		struct sfs_str inside;

		if ((is_thought || is_call) && take_element(&rest, &inside, false)) {
			sfs_add_paragraph(&reply->content, sfs_str_trim(prose));
			if (is_thought)
				sfs_add_paragraph(&reply->reasoning, sfs_str_trim(inside));
			else
				add_xml_call(reply, name, inside);
			text = rest = sfs_str_trim(rest);
		} else if (is_call) {
			break;
		} else {
			may_think &= !is_thought;
			rest = sfs_str_skip(rest, 1);
		}
	}
	sfs_add_paragraph(&reply->content, text);
}

void sfs_cline_add_blocks(struct sfs_message *reply, const json_object *content, bool may_have_xml)
{
	SFS_JSON_EACH (block, content)
		may_have_xml &= !sfs_json_is(block, "type", "tool_use");
	if (sfs_json_is_string(content))
		add_text(reply, sfs_json_as_str(content), may_have_xml);
	else if (!sfs_json_is_array(content))
		sfs_message_add_blocks(reply, content, NULL);
	SFS_JSON_EACH (block, content) {
		const struct sfs_str type = sfs_json_str(block, "type");

		if (sfs_str_is(type, "text"))
			add_text(reply, sfs_json_str(block, "text"), may_have_xml);
		else if (sfs_str_is(type, "reasoning"))
			sfs_add_paragraph(&reply->reasoning, sfs_json_str(block, "text"));
		else if (sfs_str_is(type, "tool_use"))
			add_call(reply, sfs_json_text(block, "id"), sfs_json_text(block, "name"),
				 json_object_get(sfs_json_get(block, "input")));
		else if (!sfs_str_is(type, "thoughtSignature"))
			sfs_message_add_blocks(reply, block, NULL);
	}
}

void sfs_cline_append_reply(struct sfs_cline_task *task, struct sfs_message *reply)
{
	sfs_strings_release(&task->open_ids);
	sfs_strings_release(&task->open_names);
	SFS_EACH (call, &reply->calls) {
		sfs_strings_add(&task->open_ids, call->id);
		sfs_strings_add(&task->open_names, call->name);
	}
	reply->role = SFS_ASSISTANT;
	sfs_set_string(&reply->model, task->model);
	sfs_conversation_choose_model(task->conversation,
				      (struct sfs_model_choice){ task->provider, task->model },
				      reply->time);
	sfs_conversation_append(task->conversation, reply);
}
