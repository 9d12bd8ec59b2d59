#include "core/agents/pi/read.h"

#include "core/base/path.h"
#include "core/message/message_json.h"
#include "core/reader/records.h"

#define SKILL_START "<skill name=\""
#define SKILL_END "\n</skill>"

char *sfs_pi_id_in_path(const char *path)
{
	const char *backslash = strrchr(path, '\\');
	struct sfs_str name = sfs_str(sfs_path_name(backslash ? backslash + 1 : path));
	const char *underscore = strchr(name.data, '_');

	if (underscore)
		name = sfs_str(underscore + 1);
	sfs_str_take_end(&name, ".jsonl");
	return sfs_strndup(name.data, name.len);
}

static void choose_model(struct sfs_conversation *conversation, const json_object *record)
{
	const struct sfs_model_choice choice = { sfs_json_text(record, "provider"),
						 sfs_json_text(record, "modelId"),
						 sfs_json_text(record, "thinkingLevel") };

	sfs_conversation_choose_model(conversation, choice, sfs_json_time(record, "timestamp"));
}

static void read_header(struct sfs_pi_reader *reader, struct sfs_conversation *conversation,
			const json_object *header)
{
	struct sfs_meta *meta = &conversation->meta;
	struct sfs_str parent = sfs_json_str(header, "parentSession");

	if (sfs_json_str(header, "id").len)
		sfs_set_string(&meta->id, sfs_json_text(header, "id"));
	sfs_set_string(&meta->cwd, sfs_json_text(header, "cwd"));
	meta->created = sfs_json_time(header, "timestamp");
	if (!parent.len)
		parent = sfs_json_str(header, "branchedFrom");
	if (parent.len)
		meta->parent = sfs_pi_id_in_path(parent.data);
	sfs_export_read_origin(meta, header);
	reader->began_without_ids =
		!sfs_json_get(header, "version") || sfs_json_get(header, "modelId");
}

struct sfs_usage sfs_pi_usage(const json_object *usage)
{
	return (struct sfs_usage){ .input = sfs_json_amount(usage, "input"),
				   .output = sfs_json_amount(usage, "output"),
				   .cache_read = sfs_json_amount(usage, "cacheRead"),
				   .cache_write = sfs_json_amount(usage, "cacheWrite"),
				   .reasoning =
					   sfs_json_amount(usage, sfs_json_get(usage, "reasoning")
									  ? "reasoning"
									  : "reasoningTokens"),
				   .cost = sfs_json_number(sfs_json_get(usage, "cost"), "total") };
}

static bool attach_image(struct sfs_pi_entry *entry, const json_object *block)
{
	const struct sfs_pi_dialect *dialect = entry->reader->dialect;

	return (dialect->attach_image && dialect->attach_image(entry, block)) ||
	       sfs_message_attach_encoded(&entry->message, sfs_json_text(block, "mimeType"),
					  sfs_json_str(block, "data"));
}

void sfs_pi_add_content(struct sfs_pi_entry *entry, const json_object *content)
{
	struct sfs_message *message = &entry->message;

	if (!sfs_json_is_array(content))
		sfs_message_add_blocks(message, content, NULL);
	SFS_JSON_EACH (block, content) {
		if (sfs_json_is(block, "type", "toolCall"))
			sfs_message_add_call(message, sfs_json_text(block, "id"),
					     sfs_json_text(block, "name"),
					     sfs_json_get(block, "arguments"));
		else if (!sfs_json_is(block, "type", "image") || !attach_image(entry, block))
			sfs_message_add_blocks(message, block, NULL);
	}
}

static void read_message(struct sfs_pi_entry *entry)
{
	struct sfs_message *message = &entry->message;
	const json_object *body = entry->body;

	sfs_pi_add_content(entry, sfs_json_get(body, "content"));
	message->usage = sfs_pi_usage(sfs_json_get(body, "usage"));
	if (sfs_json_is(body, "role", "assistant")) {
		message->role = SFS_ASSISTANT;
		message->is_error = sfs_json_is(body, "stopReason", "error") ||
				    sfs_json_is(body, "stopReason", "aborted");
		sfs_set_string(&message->model, sfs_json_text(body, "model"));
		if (!message->content.len)
			sfs_add_paragraph(&message->content, sfs_json_str(body, "errorMessage"));
		else if (sfs_json_str(body, "errorMessage").len)
			sfs_message_set_extra(message, "error",
					      sfs_json_new_str(sfs_json_str(body, "errorMessage")));
	} else if (sfs_json_is(body, "role", "toolResult")) {
		message->role = SFS_TOOL;
		message->is_error = sfs_json_flag(body, "isError");
		sfs_set_string(&message->tool_call_id, sfs_json_text(body, "toolCallId"));
		sfs_set_string(&message->tool_name, sfs_json_text(body, "toolName"));
	} else if (sfs_json_is(body, "role", "bashExecution")) {
		message->kind = SFS_INJECTED;
		message->is_error = sfs_json_int(body, "exitCode") != 0;
		sfs_buf_puts(&message->content, "$ ");
		sfs_buf_add_str(&message->content, sfs_json_str(body, "command"));
		sfs_add_paragraph(&message->content, sfs_json_str(body, "output"));
		entry->command = (struct sfs_typed_command){
			sfs_json_flag(body, "excludeFromContext") ? "!!" : "!",
			sfs_json_str(body, "command"), sfs_json_str(body, "output"),
			sfs_json_flag(body, "cancelled")
		};
	} else if (sfs_json_is(body, "role", "system")) {
		message->role = SFS_SYSTEM;
		message->kind = SFS_INJECTED;
		SFS_JSON_MEMBERS (section, sfs_json_get(body, "sections"))
			sfs_add_paragraph(&message->content,
					  sfs_json_as_str(sfs_json_value(section)));
	} else if (!sfs_json_is(body, "role", "user")) {
		message->kind = SFS_INJECTED;
	}
	if (entry->reader->dialect->amend_message)
		entry->reader->dialect->amend_message(entry);
}

static struct sfs_word position_name(uint64_t position)
{
	return sfs_hex(position, 16);
}

static uint32_t count_retained(const struct sfs_pi_reader *reader,
			       const struct sfs_conversation *conversation,
			       const json_object *entry)
{
	const struct sfs_word index = position_name(sfs_json_amount(entry, "firstKeptEntryIndex"));
	const char *id = sfs_json_text(entry, "firstKeptEntryId");
	const struct sfs_str first = sfs_str(id ? id : index.text);
	const struct sfs_map_slot *start = sfs_map_find(&reader->starts, sfs_hash(0, first));
	sfs_id before = 0;

	if (start)
		return sfs_conversation_span(conversation, start->number, conversation->tip);
	if (!sfs_conversation_linked(conversation, first, &before))
		return 0;
	/* That entry made no message, so what is kept starts after the one that it is linked to. */
	return sfs_conversation_count_after(conversation, before);
}

void sfs_pi_clear_context(struct sfs_pi_entry *entry)
{
	entry->message.kind = SFS_COMPACTION;
	if (sfs_json_text(entry->json, "firstKeptEntryId"))
		entry->message.retains =
			count_retained(entry->reader, entry->conversation, entry->json);
	sfs_buf_puts(&entry->message.content, "The context was cleared here.");
}

static void read_context_edit(struct sfs_pi_entry *entry)
{
	const json_object *replacement = sfs_json_get(entry->json, "replacement");
	struct sfs_message *message = &entry->message;

	message->role = SFS_SYSTEM;
	message->kind = SFS_INJECTED;
	sfs_buf_puts(&message->content,
		     replacement ? "In the model's context, an earlier message was replaced by:"
				 : "An earlier message was taken out of the model's context.");
	sfs_pi_add_content(entry, sfs_json_get(replacement, "content"));
}

/* Fills in the message if the entry is one, and otherwise does what the entry says. */
static void read_entry(struct sfs_pi_entry *entry)
{
	static const char *const left_out[] = { "label", "custom", NULL };
	struct sfs_conversation *conversation = entry->conversation;
	struct sfs_message *message = &entry->message;
	const json_object *json = entry->json;
	const struct sfs_str type = sfs_json_str(json, "type");
	const struct sfs_usage usage = sfs_pi_usage(sfs_json_get(json, "usage"));
	sfs_id target = 0;

	if (sfs_str_is(type, "message") && !sfs_json_text(entry->body, "role")) {
		sfs_conversation_damage(conversation, "a message has no role");
	} else if (sfs_json_text(entry->body, "role")) {
		read_message(entry);
	} else if (sfs_str_is(type, "compaction") || sfs_str_is(type, "branch_summary")) {
		message->kind =
			sfs_str_is(type, "compaction") ? SFS_COMPACTION : SFS_BRANCH_SUMMARY;
		message->retains = count_retained(entry->reader, conversation, json);
		message->usage = usage;
		sfs_add_paragraph(&message->content, sfs_json_str(json, "summary"));
	} else if (sfs_str_is(type, "custom_message")) {
		message->kind = SFS_INJECTED;
		sfs_pi_add_content(entry, sfs_json_get(json, "content"));
	} else if (sfs_str_is(type, "context_edit")) {
		read_context_edit(entry);
	} else if (sfs_str_is(type, "model_change") || sfs_str_is(type, "thinking_level_change")) {
		choose_model(conversation, json);
	} else if (sfs_str_is(type, "session_info")) {
		sfs_set_string(&conversation->meta.title, sfs_json_text(json, "name"));
	} else if (sfs_str_is(type, "usage")) {
		sfs_usage_add(&conversation->meta.usage, &usage);
	} else if (sfs_str_is(type, "label") &&
		   sfs_conversation_linked(conversation, sfs_json_str(json, "targetId"), &target) &&
		   target) {
		sfs_conversation_bookmark(conversation, sfs_json_text(json, "label"), target);
	} else {
		sfs_conversation_pass_over(conversation, type, json, left_out);
	}
}

/* pi puts the skill in place of `/skill:NAME`, and any arguments after it. */
static void find_skill(struct sfs_pi_entry *entry)
{
	const struct sfs_str text = sfs_buf_str(&entry->message.content);

	if (!sfs_str_starts(text, SKILL_START))
		return;

	const struct sfs_str name = sfs_str_between(text, SKILL_START, "\" location=\"");
	const struct sfs_str inside = sfs_str_between(text, SKILL_START, SKILL_END);
	const size_t len = strlen(SKILL_START SKILL_END) + inside.len;

	if (!name.len || name.len > inside.len)
		return;
	sfs_buf_printf(&entry->scratch, "%.*s ", SFS_STR_ARG(name));
	sfs_buf_add_str(&entry->scratch, sfs_str_trim(sfs_str_skip(text, len)));
	entry->command = (struct sfs_typed_command){ "/skill:", sfs_buf_str(&entry->scratch),
						     sfs_str_head(text, len) };
}

static void append(struct sfs_pi_entry *entry)
{
	struct sfs_conversation *conversation = entry->conversation;
	struct sfs_message *message = &entry->message;
	const bool is_prompt = sfs_is_prompt(message->role, message->kind);

	if (is_prompt && !entry->command.lead)
		find_skill(entry);
	if (message->role == SFS_TOOL &&
	    sfs_json_int(sfs_json_get(entry->body, "details"), "exitCode"))
		sfs_result_mark_failed(conversation, message);
	if (entry->command.lead)
		sfs_conversation_append_command(conversation, message, &entry->command);
	else if (is_prompt)
		sfs_conversation_append_unwrapped(conversation, message, sfs_pi.wrappers);
	else
		sfs_conversation_append(conversation, message);
}

/* An entry can make two of the user's messages. `count` is how many items there were before it. */
static sfs_id first_made(const struct sfs_conversation *conversation, size_t count)
{
	const struct sfs_item *last = sfs_conversation_find(conversation, conversation->tip);
	const struct sfs_item *above = sfs_conversation_find(conversation, last->parent);

	return above && above >= conversation->items.items + count && above->role == SFS_USER
		       ? above->id
		       : last->id;
}

static void add_message(struct sfs_pi_entry *entry, struct sfs_str id)
{
	struct sfs_conversation *conversation = entry->conversation;
	struct sfs_message *message = &entry->message;
	const size_t count = conversation->items.count;

	message->time = sfs_json_time(entry->json, "timestamp");
	if (!message->time)
		message->time = sfs_json_time(entry->body, "timestamp");
	if (!entry->reader->began_without_ids)
		message->id = sfs_native_id(sfs_json_str(entry->json, "id"), 0);
	message->usage_key = sfs_usage_key_at(message->time, &message->usage);
	if (message->role == SFS_ASSISTANT)
		sfs_conversation_choose_model(
			conversation,
			(struct sfs_model_choice){ sfs_json_text(entry->body, "provider"),
						   message->model },
			message->time);
	append(entry);
	sfs_map_insert(&entry->reader->starts, sfs_hash(0, id))->number =
		first_made(conversation, count);
}

static void add_entry(struct sfs_pi_entry *entry, struct sfs_str id)
{
	const struct sfs_pi_dialect *dialect = entry->reader->dialect;
	struct sfs_conversation *conversation = entry->conversation;
	const sfs_id leaf = conversation->tip;

	if (sfs_json_str(entry->json, "id").len &&
	    json_object_object_get_ex(entry->json, "parentId", NULL))
		conversation->tip = sfs_conversation_follow(conversation,
							    sfs_json_str(entry->json, "parentId"));
	if (!dialect->read_entry || !dialect->read_entry(entry))
		read_entry(entry);
	if (!sfs_message_is_empty(&entry->message) || entry->message.role == SFS_TOOL ||
	    !sfs_usage_is_empty(&entry->message.usage) || entry->command.words.len)
		add_message(entry, id);
	sfs_conversation_link(conversation, id, conversation->tip);
	if (dialect->keeps_tip && dialect->keeps_tip(entry->json))
		conversation->tip = leaf;
}

void sfs_pi_read_record(struct sfs_pi_reader *reader, struct sfs_conversation *conversation,
			const json_object *record)
{
	if (!reader->position && reader->dialect->read_preface &&
	    reader->dialect->read_preface(conversation, record))
		return;

	const uint64_t position = reader->position++;
	const struct sfs_word name = position_name(position);
	const struct sfs_str id = sfs_json_str(record, "id");
	struct sfs_pi_entry entry = { reader, conversation, record,
				      sfs_json_get(record, "message") };

	if (sfs_json_is(record, "type", "session")) {
		if (!position)
			read_header(reader, conversation, record);
		return;
	}
	if (!position && reader->source)
		sfs_conversation_warn(conversation, "the session's header is missing");
	add_entry(&entry, id.len ? id : sfs_str(name.text));
	sfs_message_release(&entry.message);
	sfs_buf_release(&entry.scratch);
}

void sfs_pi_reader_release(struct sfs_pi_reader *reader)
{
	sfs_map_release(&reader->starts);
}

static void read_record(void *state, struct sfs_conversation *conversation, json_object *record)
{
	sfs_pi_read_record(state, conversation, record);
}

static void release_reader(void *state)
{
	sfs_pi_reader_release(state);
}

int sfs_pi_read(struct sfs_conversation *conversation, const struct sfs_source *source,
		const struct sfs_pi_dialect *dialect)
{
	static const struct sfs_record_reader records = {
		.state_size = sizeof(struct sfs_pi_reader),
		.record = read_record,
		.release = release_reader,
		.title_marks = { "session_info" },
	};
	struct sfs_pi_reader *reader = sfs_records_state(conversation, &records);

	reader->dialect = dialect;
	reader->source = source;
	if (!conversation->meta.id)
		conversation->meta.id = sfs_pi_id_in_path(source->path);
	return sfs_records_follow(conversation, source->path, &records);
}
