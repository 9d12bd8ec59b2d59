#include "core/agents/tars/tars.h"

#include "core/reader/flat.h"
#include "core/reader/records.h"
#include "core/reader/said.h"

struct reader {
	json_object *settings, *plan; /* as they stand at the head of the chain */
	sfs_id last;		      /* the last message, state aside */
	uint64_t lines;
	uint64_t fork_line; /* counted from 1; 0 if there is none to look for */
};

/* Early releases flag no failure. The result is JSON, but may be cut short. */
static bool has_exit_code(const struct sfs_message *result)
{
	const struct sfs_str code =
		sfs_str_trim(sfs_str_between(sfs_buf_str(&result->content), "\"exit_code\":", ","));

	return sfs_same(result->tool_name, "exec") && code.len && !sfs_str_starts(code, "0");
}

static void append(struct reader *reader, struct sfs_conversation *conversation,
		   struct sfs_message *message)
{
	/* Not from the parent, which for the first message changes when a plan is made. */
	if (!message->id)
		message->id = sfs_id_from_hash(
			sfs_hash_number(sfs_message_fingerprint(message), reader->last));
	if (has_exit_code(message))
		sfs_result_mark_failed(conversation, message);
	reader->last = sfs_conversation_append(conversation, message);
}

/* A tool line is the call as well as its result. */
static void append_call(struct reader *reader, struct sfs_conversation *conversation,
			struct sfs_message *result, const json_object *record)
{
	struct sfs_message call = { .id = sfs_native_id(sfs_json_str(record, "id"), 1),
				    .role = SFS_ASSISTANT,
				    .time = result->time };

	sfs_set_string(&result->tool_name, sfs_json_text(record, "tool_name"));
	result->is_error = sfs_json_flag(record, "tool_is_error");
	if (!result->tool_name)
		return;
	sfs_message_add_call(&call, result->tool_call_id, result->tool_name,
			     sfs_json_get(record, "tool_args"));
	append(reader, conversation, &call);
}

static void read_record(void *state, struct sfs_conversation *conversation, json_object *record)
{
	struct reader *reader = state;
	struct sfs_message message = { 0 };

	reader->lines++;
	if (!sfs_flat_read(&message, conversation, record))
		return;
	message.id = sfs_native_id(sfs_json_str(record, "id"), 0);
	message.time = sfs_json_time(record, "timestamp");
	SFS_JSON_EACH (block, sfs_json_get(record, "reasoning_blocks")) {
		sfs_add_paragraph(&message.reasoning, sfs_json_str(block, "text"));
		if (!sfs_json_text(block, "text"))
			sfs_conversation_pass_over(conversation, sfs_json_str(block, "type"), block,
						   NULL);
	}
	if (message.role == SFS_TOOL)
		append_call(reader, conversation, &message, record);
	else if (message.role == SFS_SYSTEM &&
		 sfs_str_contains(sfs_buf_str(&message.content), SFS_TARS_SUMMARY))
		message.kind = SFS_COMPACTION;
	else if (message.role == SFS_SYSTEM ||
		 (message.role == SFS_USER && sfs_json_str(record, "origin").len))
		message.kind = SFS_INJECTED;
	append(reader, conversation, &message);
	if (reader->lines == reader->fork_line)
		sfs_set_string(&conversation->meta.forked_from, sfs_id_text(reader->last).text);
}

static void release_reader(void *state)
{
	struct reader *reader = state;

	json_object_put(reader->settings);
	json_object_put(reader->plan);
}

static const struct sfs_record_reader records = {
	.state_size = sizeof(struct reader),
	.record = read_record,
	.release = release_reader,
};

static json_object *settings_of(const json_object *row)
{
	static const char *const keys[] = {
		"prompt_override",
		"tool_config",
		"style_control",
		"automation_consent",
		"work_dirs",
		"current_dir",
		"goal",
		"critic",
		"last_compaction_mode",
	};
	json_object *settings = json_object_new_object();

	for (size_t i = 0; i < SFS_COUNT(keys); i++)
		if (sfs_json_get(row, keys[i]))
			sfs_json_set(settings, keys[i],
				     json_object_get(sfs_json_get(row, keys[i])));
	return settings;
}

static void read_lineage(struct reader *reader, struct sfs_meta *meta, const json_object *row)
{
	const struct sfs_str point = sfs_json_str(row, "forked_from_message_id");
	const char *root = sfs_json_text(row, "root_session_id");

	sfs_set_string(&meta->parent, sfs_json_text(row, "parent_session_id"));
	sfs_set_string(&meta->root, sfs_same(root, meta->id) ? NULL : root);
	sfs_set_string(&meta->fork_reason, sfs_json_text(row, "fork_reason"));

	/* A `legacy_` id is in no file of the parent's, but the copied lines give the same ids. */
	if (point.len && !sfs_str_starts(point, "legacy_"))
		sfs_set_string(&meta->forked_from, sfs_id_text(sfs_native_id(point, 0)).text);
	else if (point.len || sfs_json_get(row, "forked_from_index"))
		reader->fork_line = sfs_json_amount(row, "forked_from_index") + 1;
}

static void read_row(struct sfs_meta *meta, const json_object *row)
{
	const char *title = sfs_json_text(row, "title");

	if (meta->parent && sfs_str_starts(sfs_str(title), "Fork: ")) {
		sfs_set_string(&meta->title, NULL);
		sfs_set_string(&meta->preview, title);
	} else {
		sfs_flat_offer_title(meta, title);
	}
	sfs_set_string(&meta->kind, sfs_json_text(row, "kind"));
	sfs_set_string(&meta->cwd, sfs_json_text(row, "current_dir"));
	meta->hidden = sfs_json_flag(row, "hidden") || sfs_json_time(row, "archived_at");
	meta->pinned = sfs_json_time(row, "pinned_at") != 0;
	sfs_flat_note_times(meta, sfs_json_time(row, "created_at"),
			    sfs_json_time(row, "updated_at"));
}

/* Puts the settings and the plan first. If they have changed since, reading must start again. */
static int read_state(struct reader *reader, struct sfs_conversation *conversation,
		      const json_object *row, const char *path)
{
	json_object *settings = settings_of(row);
	json_object *plan = sfs_flat_load_details(conversation, path, SFS_TARS_PLAN);
	char *plan_path = sfs_path_beside(path, SFS_TARS_PLAN);
	int err = 0;

	if (!sfs_records_resumed(conversation)) {
		reader->settings = json_object_get(settings);
		reader->plan = json_object_get(plan);
		sfs_flat_append_state(conversation, SFS_SETTINGS, json_object_get(settings));
		sfs_flat_append_state(conversation, SFS_PLAN, json_object_get(plan));
	} else if ((row && !sfs_json_equal(settings, reader->settings)) ||
		   ((plan || !sfs_files_have(conversation->files, plan_path)) &&
		    !sfs_json_equal(plan, reader->plan))) {
		err = -ESTALE;
	}
	json_object_put(settings);
	json_object_put(plan);
	free(plan_path);
	return err;
}

int sfs_tars_read(struct sfs_conversation *conversation, const struct sfs_source *source)
{
	struct reader *reader = sfs_records_state(conversation, &records);
	struct sfs_meta *meta = &conversation->meta;
	json_object *row = NULL;

	if (source->index_entry)
		sfs_json_parse(&row, sfs_str(source->index_entry));

	int err = read_state(reader, conversation, row, source->path);

	if (!meta->id)
		meta->id = sfs_path_stem(source->path);
	if (row)
		read_lineage(reader, meta, row);
	if (!err)
		err = sfs_records_follow(conversation, source->path, &records);
	if (row)
		read_row(meta, row);
	json_object_put(row);
	return err;
}
