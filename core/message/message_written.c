/* Messages as people and programs write them: sesfs's own shape, OpenAI's and Anthropic's. */
#include "core/message/message_json.h"

#include "core/base/error.h"

#define TYPE(name) (1U << json_type_##name)
#define ANY_TYPE (~0U)

static const struct field {
	const char *key;
	unsigned types;
	const char *expected;
} fields[] = {
	{ "n", ANY_TYPE },
	{ "id", ANY_TYPE },
	{ "parent", ANY_TYPE },
	{ "origin", ANY_TYPE },
	{ "time", TYPE(string) | TYPE(int) | TYPE(double), "a time" },
	{ "role", TYPE(string), "a string" },
	{ "kind", TYPE(string), "a string" },
	{ "content", TYPE(string) | TYPE(array), "a string or a list of blocks" },
	{ "reasoning", TYPE(string), "a string" },
	{ "reasoning_content", TYPE(string), "a string" },
	{ "tool_calls", TYPE(array), "a list" },
	{ "model", TYPE(string), "a string" },
	{ "usage", TYPE(object), "an object" },
	{ "tool_call_id", TYPE(string), "a string" },
	{ "tool_name", TYPE(string), "a string" },
	{ "is_error", TYPE(boolean), "true or false" },
	{ "keeps", TYPE(int), "a whole number" },
	{ "unseen_bytes", ANY_TYPE },
	{ "attachments", TYPE(array), "a list" },
};

static void add_note(struct sfs_message *message, const char *type, const char *detail)
{
	char *note = sfs_sprintf("[%s%s%s]", type, detail ? ": " : "", detail ? detail : "");

	sfs_add_paragraph(&message->content, sfs_str(note));
	free(note);
}

static void add_media(struct sfs_message *message, const char *type, const json_object *block)
{
	const json_object *source = sfs_json_get(block, "source");
	const json_object *image = sfs_json_get(block, "image_url");
	struct sfs_str url =
		sfs_json_is_string(image) ? sfs_json_as_str(image) : sfs_json_str(image, "url");

	if (!url.len)
		url = sfs_json_str(source, "url");
	if (!url.len)
		url = sfs_json_str(sfs_json_get(block, "file"), "file_data");

	const struct sfs_str data =
		sfs_str_starts(url, "data:") ? url : sfs_json_str(source, "data");

	if (sfs_json_is(source, "type", "text"))
		sfs_message_attach(message, "text/plain", data);
	else if (!sfs_message_attach_encoded(message, sfs_json_text(source, "media_type"), data))
		add_note(message, type, data.len ? "its data cannot be decoded" : url.data);
}

static void add_result(struct sfs_messages *results, const json_object *block)
{
	struct sfs_message result = { .role = SFS_TOOL,
				      .is_error = sfs_json_flag(block, "is_error") };

	sfs_set_string(&result.tool_call_id, sfs_json_text(block, "tool_use_id"));
	sfs_message_add_blocks(&result, sfs_json_get(block, "content"), NULL);
	*sfs_messages_add(results) = result;
}

static bool is_text_block(const json_object *block)
{
	const struct sfs_str type = sfs_json_str(block, "type");

	if (type.len || !sfs_json_is_object(block))
		return sfs_str_ends(type, "text");
	return !sfs_json_first_member(block) || json_object_object_get_ex(block, "text", NULL);
}

static void add_block(struct sfs_message *message, const json_object *block,
		      struct sfs_messages *results)
{
	const struct sfs_str type = sfs_json_str(block, "type");

	if (sfs_json_is_string(block)) {
		sfs_add_paragraph(&message->content, sfs_json_as_str(block));
	} else if (sfs_json_text(block, "text")) {
		sfs_add_paragraph(&message->content, sfs_json_str(block, "text"));
	} else if (sfs_str_ends(type, "thinking")) {
		sfs_add_paragraph(&message->reasoning, sfs_json_str(block, "thinking"));
	} else if (sfs_str_ends(type, "tool_use")) {
		sfs_message_add_call(message, sfs_json_text(block, "id"),
				     sfs_json_text(block, "name"), sfs_json_get(block, "input"));
	} else if (sfs_str_ends(type, "tool_result") && results) {
		add_result(results, block);
	} else if (sfs_str_contains(type, "image") || sfs_str_is(type, "document") ||
		   sfs_str_is(type, "file")) {
		add_media(message, type.data, block);
	} else if (sfs_json_get(block, "text") || !is_text_block(block)) {
		char *text = sfs_json_print(block);

		sfs_add_paragraph(&message->content, sfs_str(text));
		/* Its JSON says all that a reference to a tool holds: the tool's name. */
		if (!sfs_str_is(type, "tool_reference"))
			sfs_set_string(&message->unknown_block, type.data);
		free(text);
	}
}

void sfs_message_add_blocks(struct sfs_message *message, const json_object *content,
			    struct sfs_messages *results)
{
	if (content && !sfs_json_is_array(content))
		add_block(message, content, results);
	SFS_JSON_EACH (block, content)
		add_block(message, block, results);
}

static const json_object *function_of(const json_object *call)
{
	const json_object *function = sfs_json_get(call, "function");

	return function ? function : call;
}

void sfs_message_add_calls(struct sfs_message *message, const json_object *calls)
{
	SFS_JSON_EACH (call, calls)
		sfs_message_add_call(message, sfs_json_text(call, "id"),
				     sfs_json_text(function_of(call), "name"),
				     sfs_json_get(function_of(call), "arguments"));
}

static const struct field *find_field(const char *key)
{
	for (size_t i = 0; i < SFS_COUNT(fields); i++)
		if (sfs_same(key, fields[i].key))
			return &fields[i];
	return NULL;
}

static int check_fields(const json_object *object)
{
	if (!sfs_json_is_object(object))
		return sfs_fail(EINVAL, "a message must be a JSON object");
	SFS_JSON_MEMBERS (member, object) {
		const struct field *field = find_field(sfs_json_key(member));
		const json_object *value = sfs_json_value(member);
		const json_type type =
			sfs_json_is_integer(value) ? json_type_int : json_object_get_type(value);

		if (field && value && !(field->types & 1U << type))
			return sfs_fail(EINVAL, "\"%s\" must be %s", field->key, field->expected);
	}
	if (!json_object_object_get_ex(object, "content", NULL) &&
	    !sfs_json_get(object, "tool_calls"))
		return sfs_fail(EINVAL, "a message needs \"content\"");
	if (sfs_json_get(object, "time") && !sfs_json_time(object, "time"))
		return sfs_fail(EINVAL, "\"time\" must be like 2026-12-25T14:03:11Z");
	SFS_JSON_MEMBERS (count, sfs_json_get(object, "usage"))
		if (sfs_str_ends(sfs_str(sfs_json_key(count)), "_tokens") &&
		    sfs_json_value(count) && !sfs_json_is_integer(sfs_json_value(count)))
			return sfs_fail(EINVAL,
					"a count of tokens in \"usage\" must be a whole number");
	SFS_JSON_EACH (call, sfs_json_get(object, "tool_calls"))
		if (!sfs_json_str(function_of(call), "name").len)
			return sfs_fail(EINVAL, "a tool call needs a \"name\"");
	return 0;
}

static int read_role_and_kind(struct sfs_message *message, const json_object *object)
{
	const struct sfs_str role = sfs_json_str(object, "role");

	if (sfs_str_is(role, "developer"))
		message->role = SFS_SYSTEM;
	else if (sfs_str_is(role, "function"))
		message->role = SFS_TOOL;
	else if (!sfs_role_parse(role, &message->role) || message->role == SFS_STATE)
		return sfs_fail(EINVAL, "\"role\" must be user, assistant, system or tool");
	if (sfs_json_get(object, "kind") &&
	    (!sfs_kind_parse(sfs_json_str(object, "kind"), &message->kind) ||
	     message->kind > SFS_GAP))
		return sfs_fail(
			EINVAL,
			"\"kind\" must be injected, compaction, branch-summary, unsent or gap");
	return 0;
}

static char *unknown_fields(const json_object *object, const struct sfs_message *message,
			    const char *taken_key)
{
	struct sfs_buf extra = { 0 };

	SFS_JSON_MEMBERS (member, object) {
		const char *key = sfs_json_key(member);

		if (find_field(key) || sfs_same(key, taken_key) ||
		    (message->said.len && sfs_same(key, "said")))
			continue;
		if (!extra.len)
			sfs_buf_putc(&extra, '{');
		sfs_json_add_key(&extra, key);
		sfs_json_add(&extra, sfs_json_value(member));
	}
	if (!extra.len)
		return NULL;
	sfs_buf_putc(&extra, '}');
	return sfs_buf_detach(&extra);
}

void sfs_message_note_unattached(struct sfs_message *message, const json_object *object)
{
	SFS_JSON_EACH (attachment, sfs_json_get(object, "attachments"))
		if (!sfs_json_get(attachment, "data"))
			add_note(message, "attachment not copied",
				 sfs_json_text(attachment, "name"));
}

int sfs_messages_from_written(struct sfs_messages *out, const json_object *object)
{
	struct sfs_message message = { 0 };
	const size_t first = out->count;
	int err = check_fields(object);

	if (!err)
		err = read_role_and_kind(&message, object);
	if (err)
		return err;
	sfs_message_read_fields(&message, object);
	sfs_add_paragraph(&message.reasoning, sfs_json_str(object, "reasoning_content"));
	sfs_message_add_blocks(&message, sfs_json_get(object, "content"), out);
	sfs_message_add_calls(&message, sfs_json_get(object, "tool_calls"));
	SFS_JSON_EACH (attachment, sfs_json_get(object, "attachments"))
		if (sfs_json_get(attachment, "data") &&
		    !sfs_message_attach_encoded(&message, sfs_json_text(attachment, "media_type"),
						sfs_json_str(attachment, "data")))
			add_note(&message, "attachment", "its data cannot be decoded");

	const bool names_tool =
		message.role == SFS_TOOL && !message.tool_name && sfs_json_text(object, "name");

	if (names_tool)
		sfs_set_string(&message.tool_name, sfs_json_text(object, "name"));
	message.extra = unknown_fields(object, &message, names_tool ? "name" : NULL);
	for (size_t i = first; i < out->count; i++)
		out->items[i].time = message.time;
	if (out->count > first && sfs_message_is_empty(&message)) {
		out->items[first].extra = message.extra;
		message.extra = NULL;
		sfs_message_release(&message);
	} else {
		*sfs_messages_add(out) = message;
	}
	return 0;
}
