/* Which records belong to the session, in which order they are taken, and who reads each. */
#include "core/agents/claude_code/private.h"

#include "core/base/path.h"
#include "core/message/message_json.h"
#include "core/reader/flat.h"
#include "core/reader/records.h"

enum {
	EARLY_MAX = 64
};

/* Bookkeeping, the screen's own notices, and what the program tells the model about itself. */
static const char *const left_out[] = {
	"agent-color",
	"agent-name",
	"agent-setting",
	"api-request-blob",
	"api-request-shape",
	"call-started",
	"content-replacement",
	"file-history-delta",
	"file-history-snapshot",
	"last-prompt",
	"mode",
	"permission-mode",
	"pr-link",
	"relocated",
	"tag",
	"worktree-state",
	"progress",
	"system/",
	"system/api_error",
	"system/bridge_status",
	"system/informational",
	"system/microcompact_boundary",
	"system/stop_hook_summary",
	"system/turn_duration",
	"attachment/agent_listing_delta",
	"attachment/command_permissions",
	"attachment/compact_file_reference",
	"attachment/date",
	"attachment/date_change",
	"attachment/deferred_tools_delta",
	"attachment/diagnostics",
	"attachment/directory",
	"attachment/edited_text_file",
	"attachment/environment",
	"attachment/file",
	"attachment/hook_additional_context",
	"attachment/hook_blocking_error",
	"attachment/hook_cancelled",
	"attachment/hook_non_blocking_error",
	"attachment/hook_success",
	"attachment/hook_system_message",
	"attachment/invoked_skills",
	"attachment/mcp_instructions_delta",
	"attachment/model",
	"attachment/nested_memory",
	"attachment/opened_file_in_ide",
	"attachment/plan_file_reference",
	"attachment/plan_mode",
	"attachment/plan_mode_exit",
	"attachment/prompt_snapshot",
	"attachment/remote_session_change",
	"attachment/selected_lines_in_ide",
	"attachment/skill_listing",
	"attachment/task_reminder",
	"attachment/todo_reminder",
	NULL,
};

static void pass_over(struct sfs_conversation *conversation, const json_object *record)
{
	const json_object *attachment = sfs_json_get(record, "attachment");
	struct sfs_buf type = { 0 };

	sfs_buf_add_str(&type, sfs_json_str(record, "type"));
	if (attachment || sfs_json_is(record, "type", "system")) {
		sfs_buf_putc(&type, '/');
		sfs_buf_add_str(&type, attachment ? sfs_json_str(attachment, "type")
						  : sfs_json_str(record, "subtype"));
	}
	sfs_conversation_pass_over(conversation, sfs_buf_str(&type), record, left_out);
	sfs_buf_release(&type);
}

static void read_compaction(struct sfs_claude_place *place)
{
	const json_object *details = sfs_json_get(place->record, "compactMetadata");
	const json_object *segment = sfs_json_get(details, "preservedSegment");
	const json_object *uuids =
		sfs_json_get(sfs_json_get(details, "preservedMessages"), "uuids");
	const struct sfs_str head =
		uuids ? sfs_json_as_str(sfs_json_at(uuids, 0)) : sfs_json_str(segment, "headUuid");
	const struct sfs_str tail =
		uuids ? sfs_json_as_str(sfs_json_at(uuids, sfs_json_count(uuids) - 1))
		      : sfs_json_str(segment, "tailUuid");
	struct sfs_conversation *conversation = place->conversation;
	sfs_id first = sfs_native_id(head, 0);
	sfs_id last = 0;

	if (!sfs_conversation_linked(conversation, sfs_json_str(place->record, "logicalParentUuid"),
				     &place->parent))
		place->parent = conversation->tip;
	if (!sfs_conversation_find(conversation, first))
		sfs_conversation_linked(conversation, head, &first);
	sfs_conversation_linked(conversation, tail, &last);
	/* Old rows are written again before a later compaction, which then hangs from those. */
	if (place->reader->is_replaying &&
	    sfs_conversation_span(conversation, place->parent, conversation->tip) > 1) {
		sfs_conversation_rearrange(conversation);
		last = last ? conversation->tip : 0;
		place->parent = conversation->tip;
	}
	if (sfs_conversation_span(conversation, place->parent, last))
		place->parent = last;
	sfs_claude_join_turn(place);
	place->reader->summary_retains = sfs_conversation_span(conversation, first, place->parent);
	place->reader->retained_tail = last;
	place->reader->summary = 0;
}

/* Whether `record` is of the chain to read: Claude Code 1.0 has subagents in the main file. */
static bool is_wanted(struct sfs_claude_reader *reader, struct sfs_conversation *conversation,
		      const json_object *record)
{
	const char *uuid = sfs_json_text(record, "uuid");
	const struct sfs_str parent = sfs_json_str(record, "parentUuid");

	if (reader->is_subagent_file || !sfs_json_flag(record, "isSidechain"))
		return !reader->part;

	uint64_t root = sfs_map_number(&reader->sidechains, sfs_hash(0, parent), 0);

	if (!root && parent.len && !sfs_conversation_linked(conversation, parent, NULL))
		root = reader->last_sidechain;
	if (!root) {
		root = sfs_key(uuid);
		if (!reader->part)
			sfs_strings_add_once(&conversation->parts, uuid);
	}
	sfs_map_insert(&reader->sidechains, sfs_key(uuid))->number = root;
	reader->last_sidechain = root;
	return reader->part && root == sfs_key(reader->part);
}

/* A uuid can come again, with the same words or with others. Only the others are news. */
static bool is_repeat(struct sfs_claude_reader *reader, struct sfs_str uuid,
		      const json_object *message)
{
	const json_object *content = sfs_json_get(message, "content");
	const json_object *block = sfs_json_at(content, 0);
	uint64_t hash = sfs_hash(sfs_hash(0, uuid), sfs_json_as_str(content));

	SFS_JSON_MEMBERS (member, block)
		hash ^= sfs_hash(sfs_key(sfs_json_key(member)),
				 sfs_json_as_str(sfs_json_value(member)));
	return !sfs_map_mark(&reader->met, hash);
}

static bool is_message(const json_object *record)
{
	return sfs_json_is(record, "type", "user") || sfs_json_is(record, "type", "assistant");
}

static bool is_queued_command(const json_object *record)
{
	return sfs_json_is(sfs_json_get(record, "attachment"), "type", "queued_command");
}

static const char *answered_call(const json_object *record)
{
	const json_object *content = sfs_json_get(sfs_json_get(record, "message"), "content");

	return sfs_json_is(record, "type", "user")
		       ? sfs_json_text(sfs_json_at(content, 0), "tool_use_id")
		       : NULL;
}

static void read_content(struct sfs_claude_place *place)
{
	const json_object *record = place->record;
	const json_object *message = sfs_json_get(record, "message");

	if (place->parent && place->parent == place->reader->retained_tail &&
	    place->reader->summary)
		place->parent = place->reader->summary;
	if (is_message(record) && !sfs_json_get(message, "content"))
		sfs_conversation_damage(place->conversation, "a message has no content");
	else if (sfs_json_is(record, "type", "user"))
		sfs_claude_read_user(place, sfs_json_get(message, "content"));
	else if (sfs_json_is(record, "type", "assistant"))
		sfs_claude_read_reply(place, message);
	else if (sfs_json_is(record, "subtype", "compact_boundary"))
		read_compaction(place);
	else if (sfs_json_is(record, "subtype", "local_command") ||
		 sfs_json_is(record, "subtype", "away_summary"))
		sfs_claude_read_notice(place);
	else if (is_queued_command(record))
		sfs_claude_read_queued_command(place, sfs_json_get(record, "attachment"));
	else
		pass_over(place->conversation, record);
}

/* For a record that has no parent link. */
static void read_at_tip(struct sfs_claude_reader *reader, struct sfs_conversation *conversation,
			const json_object *record)
{
	read_content(&(struct sfs_claude_place){ reader, conversation, record, conversation->tip });
}

static bool lacks_parent(const struct sfs_conversation *conversation, const json_object *record)
{
	const struct sfs_str parent = sfs_json_str(record, "parentUuid");

	return conversation->tip && parent.len &&
	       !sfs_conversation_linked(conversation, parent, NULL);
}

static bool knows_call(const struct sfs_claude_reader *reader, const char *id)
{
	return id && sfs_map_find(&reader->calls, sfs_key(id));
}

static bool clears_context(const json_object *record)
{
	return sfs_json_is(sfs_json_get(record, "data"), "hookName", "SessionStart:clear") ||
	       sfs_json_is(sfs_json_get(record, "attachment"), "hookName", "SessionStart:clear");
}

static void read_linked(struct sfs_claude_reader *reader, struct sfs_conversation *conversation,
			const json_object *record, bool came_early)
{
	struct sfs_claude_place place = { reader, conversation, record, conversation->tip,
					  .came_early = came_early };

	/* Between a call and its result, only progress and hooks can be missing. */
	if (lacks_parent(conversation, record) && knows_call(reader, answered_call(record)))
		sfs_conversation_rearrange(conversation);
	else
		place.parent =
			sfs_conversation_follow(conversation, sfs_json_str(record, "parentUuid"));
	if (!place.parent && conversation->tip && clears_context(record))
		sfs_claude_clear_context(&place);
	read_content(&place);
	sfs_conversation_link(conversation, sfs_json_str(record, "uuid"), place.parent);
}

static bool follows_early(const struct sfs_claude_reader *reader, const json_object *record)
{
	SFS_EACH (early, &reader->early)
		if (sfs_json_is(record, "parentUuid", sfs_json_text(*early, "uuid")))
			return true;
	return false;
}

/* A hook's record can be written just before its parent, and a result before its call. */
static bool comes_early(const struct sfs_claude_reader *reader,
			const struct sfs_conversation *conversation, const json_object *record)
{
	if (reader->early.count == EARLY_MAX || !lacks_parent(conversation, record))
		return false;
	if (sfs_json_is(record, "type", "progress"))
		return follows_early(reader, record) ||
		       (sfs_str_starts(sfs_json_str(record, "toolUseID"), "toolu_") &&
			!knows_call(reader, sfs_json_text(record, "toolUseID")));
	return answered_call(record)
		       ? !knows_call(reader, answered_call(record))
		       : sfs_json_get(record, "attachment") && !is_queued_command(record);
}

/* Reads those whose parents have come, or with `gives_up` all of them. */
static void read_early(struct sfs_claude_reader *reader, struct sfs_conversation *conversation,
		       bool gives_up)
{
	size_t count = 0;

	SFS_EACH (early, &reader->early) {
		if (!gives_up && lacks_parent(conversation, *early)) {
			reader->early.items[count++] = *early;
			continue;
		}
		read_linked(reader, conversation, *early, true);
		json_object_put(*early);
	}
	reader->early.count = count;
}

static void read_tree_record(struct sfs_claude_reader *reader,
			     struct sfs_conversation *conversation, json_object *record)
{
	const bool is_reply = sfs_json_is(record, "type", "assistant");

	/* The lines of a reply stay together, so early results wait for the last of them. */
	if (!is_reply || follows_early(reader, record))
		read_early(reader, conversation, false);
	if (comes_early(reader, conversation, record)) {
		SFS_PUSH(&reader->early, json_object_get(record));
		if (answered_call(record)) {
			sfs_conversation_rearrange(conversation);
			reader->replies.last = 0;
		}
		return;
	}
	if (follows_early(reader, record) ||
	    (sfs_json_is(record, "type", "user") && !answered_call(record) && reader->early.count &&
	     !sfs_json_is(reader->early.items[0], "parentUuid", sfs_json_text(record, "uuid"))))
		read_early(reader, conversation, true);
	read_linked(reader, conversation, record, false);
}

/* The subagent whose message a record of progress holds, or NULL. */
static const char *reporting_subagent(const json_object *record)
{
	const json_object *data = sfs_json_get(record, "data");

	if (!sfs_json_is(data, "type", "agent_progress"))
		return NULL;
	return sfs_json_str(data, "agentId").len ? sfs_json_text(data, "agentId")
						 : sfs_json_text(record, "parentToolUseID");
}

static void read_reported(struct sfs_claude_reader *reader, struct sfs_conversation *conversation,
			  const json_object *record)
{
	if (is_message(record) &&
	    !is_repeat(reader, sfs_json_str(record, "uuid"), sfs_json_get(record, "message")))
		read_at_tip(reader, conversation, record);
}

/* Some releases repeat all that the subagent has said so far, and only there is its text. */
static void read_progress(struct sfs_claude_reader *reader, struct sfs_conversation *conversation,
			  const json_object *record)
{
	const json_object *data = sfs_json_get(record, "data");

	sfs_claude_read_details(reader, &conversation->meta, record);
	SFS_JSON_EACH (earlier, sfs_json_get(data, "normalizedMessages"))
		read_reported(reader, conversation, earlier);
	read_reported(reader, conversation, sfs_json_get(data, "message"));
}

static void read_loose_record(struct sfs_claude_reader *reader,
			      struct sfs_conversation *conversation, const json_object *record)
{
	if (is_message(record)) {
		sfs_conversation_damage(conversation, "a message has no uuid");
	} else if (is_queued_command(record)) {
		sfs_conversation_rearrange(conversation);
		read_at_tip(reader, conversation, record);
	} else if (sfs_json_is(record, "type", "queue-operation")) {
		sfs_claude_queue_read(reader, record);
	} else if (!conversation->meta.subagent &&
		   !sfs_claude_read_side_record(reader, conversation, record)) {
		pass_over(conversation, record);
	}
}

static void read_record(void *state, struct sfs_conversation *conversation, json_object *record)
{
	struct sfs_claude_reader *reader = state;
	const struct sfs_str uuid = sfs_json_str(record, "uuid");
	const char *subagent = reporting_subagent(record);

	if (subagent && !reader->part)
		sfs_strings_add_once(&conversation->parts, subagent);
	if (subagent && sfs_same(subagent, reader->part)) {
		read_progress(reader, conversation, record);
	} else if (!uuid.len) {
		if (!reader->part)
			read_loose_record(reader, conversation, record);
	} else if (!is_wanted(reader, conversation, record)) {
		/* It is another chain's. */
	} else if (is_repeat(reader, uuid, sfs_json_get(record, "message"))) {
		reader->is_replaying = true;
	} else {
		sfs_claude_read_details(reader, &conversation->meta, record);
		read_tree_record(reader, conversation, record);
	}
}

static bool is_of_another_chain(const void *state, struct sfs_str line)
{
	const struct sfs_claude_reader *reader = state;

	return reader->part && sfs_str_contains(line, "\"isSidechain\":false") &&
	       !sfs_str_contains(line, reader->part) && !sfs_str_contains(line, "Sidechain\":t");
}

/* Results whose calls may never come are shown meanwhile, off the active path. */
static void show_early(const struct sfs_claude_reader *reader,
		       struct sfs_conversation *conversation)
{
	sfs_id last = conversation->tip;

	SFS_EACH (early, &reader->early) {
		struct sfs_message rest = { 0 };
		struct sfs_messages results = { 0 };

		sfs_message_add_blocks(
			&rest, sfs_json_get(sfs_json_get(*early, "message"), "content"), &results);
		SFS_EACH (result, &results) {
			result->id = sfs_native_id(sfs_json_str(*early, "uuid"),
						   (unsigned)(result - results.items));
			result->time = sfs_json_time(*early, "timestamp");
			result->parent = last;
			last = sfs_conversation_put(conversation, result);
		}
		sfs_messages_release(&results);
		sfs_message_release(&rest);
	}
}

static void pause_reading(void *state, struct sfs_conversation *conversation)
{
	struct sfs_claude_reader *reader = state;

	read_early(reader, conversation, false);
	sfs_claude_settle_reply(&reader->replies, conversation);
	sfs_conversation_begin_provisional(conversation);
	show_early(reader, conversation);
	sfs_claude_queue_pause(reader, conversation);
}

static void release_reader(void *state)
{
	struct sfs_claude_reader *reader = state;

	sfs_map_release(&reader->turns.starts);
	sfs_map_release(&reader->turns.ends);
	sfs_map_release(&reader->turns.answered);
	sfs_map_release(&reader->replies.firsts);
	sfs_message_release(&reader->replies.growing);
	sfs_buf_release(&reader->replies.lent_text);
	SFS_EACH (entry, &reader->queue)
		sfs_message_release(&entry->prompt);
	free(reader->queue.items);
	SFS_EACH (early, &reader->early)
		json_object_put(*early);
	free(reader->early.items);
	sfs_map_release(&reader->sidechains);
	sfs_map_release(&reader->met);
	sfs_map_release(&reader->calls);
	sfs_map_release_owned(&reader->leaf_titles);
}

static const struct sfs_record_reader records = {
	.state_size = sizeof(struct sfs_claude_reader),
	.record = read_record,
	.pause = pause_reading,
	.release = release_reader,
	.skips = is_of_another_chain,
	.sieve = sfs_claude_sieve,
	.wants_whole = sfs_claude_wants_whole,
	.title_marks = { "-title\"", "\"summary\"," },
};

static void read_subagent_details(struct sfs_conversation *conversation, const char *path)
{
	json_object *details = sfs_flat_load_details(conversation, path, "%.meta.json");

	if (details)
		sfs_set_string(&conversation->meta.title, sfs_json_text(details, "description"));
	if (sfs_json_str(details, "parentAgentId").len)
		sfs_set_string(&conversation->meta.parent, sfs_json_text(details, "parentAgentId"));
	json_object_put(details);
}

int sfs_claude_code_read(struct sfs_conversation *conversation, const struct sfs_source *source)
{
	struct sfs_claude_reader *reader = sfs_records_state(conversation, &records);
	struct sfs_meta *meta = &conversation->meta;
	struct sfs_str id = sfs_str(sfs_path_name(source->path));

	sfs_str_take_end(&id, ".jsonl");
	reader->path = source->path;
	reader->part = source->part;
	reader->is_subagent_file = sfs_str_take(&id, "agent-");
	meta->subagent = reader->is_subagent_file || source->part;
	if (!meta->id)
		meta->id = source->part ? sfs_strdup(source->part) : sfs_strndup(id.data, id.len);
	if (source->part && !meta->parent)
		meta->parent = sfs_strndup(id.data, id.len);
	if (reader->is_subagent_file && !source->part)
		read_subagent_details(conversation, source->path);
	return sfs_records_follow(conversation, source->path, &records);
}
