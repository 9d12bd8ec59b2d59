/*
 * The records form a tree with many false branches: parallel calls, their results, hooks and
 * progress all hang from whichever record was at hand. So only two things follow their parent link
 * exactly, and can start a branch: a prompt, and a reply given in place of another. Everything else
 * joins the end of the turn that its parent is in, in order of arrival.
 */
#include "core/agents/claude_code/claude_code.h"

#include "core/base/path.h"
#include "core/message/message_json.h"
#include "core/reader/flat.h"
#include "core/reader/records.h"

struct reader {
	const char *part;      /* the inline sidechain to read, or NULL for the main chain */
	bool is_subagent_file; /* whose records are all marked as a sidechain */

	struct sfs_map sidechains;  /* hash of a record's uuid to that of its sidechain's root */
	struct sfs_map turns;	    /* message id to the id of the first message of its turn */
	struct sfs_map turn_ends;   /* that to the last */
	struct sfs_map answered;    /* ids of messages that a reply directly follows */
	struct sfs_map replies;	    /* hash of the API's id to the message that has its usage */
	struct sfs_map said;	    /* hashes of the records read */
	uint64_t last_reply;	    /* that hash, while the reply is the tip */
	struct sfs_message growing; /* the reply that lines are joining, until it is stored again */
	sfs_id charged;		    /* the message that has the usage of the reply read last */
	struct sfs_usage usage;	    /* the highest that its later lines have given */
	uint64_t last_sidechain;
	uint32_t summary_retains;
	sfs_id retained_tail; /* of the last compaction; what follows it, follows the summary */
	sfs_id summary;
	int title_rank;
	struct sfs_map leaf_titles; /* hash of a uuid yet to come to its title, which is owned */
	char *early;		    /* the uuid of a record that came before its parent */
	uint64_t awaited;	    /* the hash of that parent's */
};

static bool is_injected(struct sfs_str text)
{
	return sfs_is_wrapped(text, sfs_claude_code.wrappers);
}

/* A place to add to. Once a message is added, the next goes under it. */
struct place {
	struct reader *reader;
	struct sfs_conversation *conversation;
	const json_object *record;
	sfs_id parent;
	sfs_id turn; /* 0 to start a new one */
	unsigned added;
};

static void join_turn(struct place *place)
{
	place->turn = sfs_map_number(&place->reader->turns, place->parent, 0);
	if (place->turn)
		place->parent = sfs_map_number(&place->reader->turn_ends, place->turn, 0);
}

/* Storing a reply again after each of its lines would cost the square of their number. */
static void store_growing(struct reader *reader, struct sfs_conversation *conversation)
{
	if (!reader->growing.id)
		return;
	if (reader->growing.id == reader->charged &&
	    reader->usage.output > reader->growing.usage.output)
		reader->growing.usage = reader->usage;
	sfs_conversation_revise(conversation, &reader->growing);
}

static void add(struct place *place, struct sfs_message *message)
{
	store_growing(place->reader, place->conversation);
	message->id = sfs_native_id(sfs_json_str(place->record, "uuid"), place->added++);
	message->time = sfs_json_time(place->record, "timestamp");
	place->conversation->tip = place->parent;
	place->parent = sfs_conversation_append(place->conversation, message);
	if (!place->turn)
		place->turn = place->parent;
	sfs_map_insert(&place->reader->turns, place->parent)->number = place->turn;
	sfs_map_insert(&place->reader->turn_ends, place->turn)->number = place->parent;
	place->reader->last_reply = 0;
}

/* Whether what follows `id` in its turn was only ever a side effect of it: no reply, no prompt. */
static bool only_side_effects_follow(const struct place *place, sfs_id id)
{
	const struct sfs_conversation *conversation = place->conversation;
	const sfs_id turn = sfs_map_number(&place->reader->turns, id, 0);
	const sfs_id end = sfs_map_number(&place->reader->turn_ends, turn, 0);

	for (const struct sfs_item *item = sfs_conversation_find(conversation, end);
	     item && item->id != id; item = sfs_conversation_find(conversation, item->parent))
		if (sfs_map_find(&place->reader->answered, item->parent))
			return false;
	return end != 0;
}

/* Starts a turn, after the results and hooks that the parent link skips. */
static void start_turn(struct place *place)
{
	if (only_side_effects_follow(place, place->parent))
		join_turn(place);
	place->turn = 0;
}

static void read_user(struct place *place, const json_object *content)
{
	struct sfs_message typed = { 0 };
	struct sfs_message injected = { .kind = SFS_INJECTED };
	struct sfs_messages results = { 0 };
	const bool is_meta = sfs_json_flag(place->record, "isMeta");

	if (sfs_json_is_string(content))
		sfs_message_add_blocks(is_meta || is_injected(sfs_json_as_str(content)) ? &injected
											: &typed,
				       content, NULL);
	SFS_JSON_EACH (block, content)
		sfs_message_add_blocks(
			is_meta || is_injected(sfs_json_str(block, "text")) ? &injected : &typed,
			block, &results);

	const bool is_command = sfs_str_starts(sfs_buf_str(&injected.content), "<command-") ||
				sfs_str_starts(sfs_buf_str(&injected.content), "<bash-input>");

	if (results.count || (sfs_message_is_empty(&typed) && !is_command))
		join_turn(place);
	else
		start_turn(place);
	if (sfs_json_flag(place->record, "isCompactSummary")) {
		typed.kind = SFS_COMPACTION;
		typed.retains = place->reader->summary_retains;
	}

	const bool is_summary = typed.kind == SFS_COMPACTION;

	SFS_EACH (result, &results)
		add(place, result);
	if (!sfs_message_is_empty(&injected))
		add(place, &injected);
	if (!sfs_message_is_empty(&typed))
		add(place, &typed);
	if (is_summary)
		place->reader->summary = place->parent;
	sfs_messages_release(&results);
}

/* Stores all that the later lines of a reply have brought. */
static void settle_reply(void *state, struct sfs_conversation *conversation)
{
	struct reader *reader = state;
	struct sfs_message first = { 0 };

	store_growing(reader, conversation);
	if (reader->charged && sfs_conversation_get(&first, conversation, reader->charged) &&
	    reader->usage.output > first.usage.output) {
		first.usage = reader->usage;
		sfs_conversation_revise(conversation, &first);
	}
	sfs_message_release(&first);
	reader->charged = 0;
	reader->usage = (struct sfs_usage){ 0 };
}

/* Adds a line to the reply at the tip, if the transcript then still only grows at its end. */
static bool extend_reply(struct place *place, const struct sfs_message *line,
			 const json_object *content)
{
	struct sfs_message *reply = &place->reader->growing;
	const bool was_growing = reply->id != 0;
	const bool fits =
		(was_growing || sfs_conversation_get(reply, place->conversation, place->parent)) &&
		!(line->reasoning.len && reply->content.len) &&
		!((line->reasoning.len || line->content.len) && reply->calls.count);

	if (fits)
		sfs_message_add_blocks(reply, content, NULL);
	else if (!was_growing)
		sfs_message_release(reply);
	return fits;
}

static uint64_t reply_key(const json_object *record, const json_object *api)
{
	struct sfs_str id = sfs_json_str(api, "id");
	uint64_t key;

	if (sfs_str_take(&id, SFS_CLAUDE_CODE_COPIED_REPLY) && sfs_hex_parse(id, 16, &key))
		return key;
	return sfs_hash(0, id.len ? id : sfs_json_str(record, "uuid"));
}

static void read_reply(struct place *place, const json_object *api)
{
	struct reader *reader = place->reader;
	const json_object *content = sfs_json_get(api, "content");
	const struct sfs_usage usage = sfs_usage_from_json(sfs_json_get(api, "usage"));
	const uint64_t key = reply_key(place->record, api);
	const sfs_id first = sfs_map_number(&reader->replies, key, 0);
	struct sfs_message line = { .role = SFS_ASSISTANT };

	sfs_message_add_blocks(&line, content, NULL);
	if (sfs_json_is(api, "model", "<synthetic>") ||
	    sfs_json_flag(place->record, "isApiErrorMessage"))
		line.kind = SFS_INJECTED;
	else
		sfs_set_string(&line.model, sfs_json_text(api, "model"));
	if (first != reader->charged)
		settle_reply(reader, place->conversation);
	if (first) {
		/* Each line of a reply repeats its usage, and the count of output can grow. */
		reader->charged = first;
		if (usage.output > reader->usage.output)
			reader->usage = usage;
		join_turn(place);
		if (sfs_message_is_empty(&line) ||
		    (reader->last_reply == key && place->parent == place->conversation->tip &&
		     extend_reply(place, &line, content)))
			sfs_message_release(&line);
		else
			add(place, &line);
	} else {
		if (only_side_effects_follow(place, place->parent))
			join_turn(place);
		sfs_map_mark(&reader->answered, place->parent);
		line.usage = usage;
		line.usage_key = key;
		add(place, &line);
		sfs_map_insert(&reader->replies, key)->number = place->parent;
	}
	if (place->added)
		reader->last_reply = key;
}

static void read_compaction(struct place *place)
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
	if (sfs_conversation_span(conversation, place->parent, last))
		place->parent = last;
	join_turn(place);
	place->reader->summary_retains = sfs_conversation_span(conversation, first, place->parent);
	place->reader->retained_tail = last;
	place->reader->summary = 0;
}

static void read_system(struct place *place)
{
	struct sfs_message notice = { .role = SFS_SYSTEM, .kind = SFS_INJECTED };

	if (sfs_json_is(place->record, "subtype", "compact_boundary")) {
		read_compaction(place);
	} else if (sfs_json_str(place->record, "content").len &&
		   (sfs_json_is(place->record, "subtype", "local_command") ||
		    sfs_json_is(place->record, "subtype", "away_summary"))) {
		sfs_add_paragraph(&notice.content, sfs_json_str(place->record, "content"));
		join_turn(place);
		add(place, &notice);
	}
}

static void read_attachment(struct place *place, const json_object *attachment)
{
	struct sfs_message prompt = { 0 };

	if (!sfs_json_is(attachment, "type", "queued_command"))
		return;
	sfs_message_add_blocks(&prompt, sfs_json_get(attachment, "prompt"), NULL);
	if (is_injected(sfs_buf_str(&prompt.content)))
		prompt.kind = SFS_INJECTED;
	join_turn(place);
	if (!sfs_message_is_empty(&prompt))
		add(place, &prompt);
}

/* A summary can be of another conversation, so it waits until its leaf turns up in this one. */
static bool awaits_leaf(struct reader *reader, const struct sfs_conversation *conversation,
			const json_object *record)
{
	const struct sfs_str leaf = sfs_json_str(record, "leafUuid");

	if (!sfs_json_str(record, "summary").len || !leaf.len ||
	    sfs_conversation_linked(conversation, leaf, NULL))
		return false;
	sfs_map_put_owned(&reader->leaf_titles, sfs_hash(0, leaf),
			  sfs_strdup(sfs_json_text(record, "summary")));
	return true;
}

static void take_leaf_title(const struct reader *reader, struct sfs_meta *meta, struct sfs_str uuid)
{
	const char *title = sfs_map_get(&reader->leaf_titles, sfs_hash(0, uuid));

	if (title && !reader->title_rank)
		sfs_set_string(&meta->title, title);
}

static void read_side_record(struct reader *reader, struct sfs_meta *meta,
			     const json_object *record)
{
	static const char *const titles[] = { "summary", "aiTitle", "customTitle" }; /* rising */

	for (int rank = reader->title_rank; rank < (int)SFS_COUNT(titles); rank++) {
		if (sfs_json_str(record, titles[rank]).len) {
			sfs_set_string(&meta->title, sfs_json_text(record, titles[rank]));
			reader->title_rank = rank;
		}
	}
	if (sfs_json_is(record, "type", "last-prompt"))
		sfs_set_string(&meta->preview, sfs_json_text(record, "lastPrompt"));
	if (sfs_json_is(record, "type", "tag")) {
		sfs_strings_release(&meta->tags);
		if (sfs_json_str(record, "tag").len)
			sfs_strings_add(&meta->tags, sfs_json_text(record, "tag"));
	}
}

/* Whether `record` is of the chain to read: Claude Code 1.0 has subagents in the main file. */
static bool is_wanted(struct reader *reader, struct sfs_conversation *conversation,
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
static bool is_repeat(struct reader *reader, struct sfs_str uuid, const json_object *message)
{
	const json_object *content = sfs_json_get(message, "content");
	const json_object *block = sfs_json_at(content, 0);
	uint64_t hash = sfs_hash(sfs_hash(0, uuid), sfs_json_as_str(content));

	SFS_JSON_MEMBERS (member, block)
		hash ^= sfs_hash(sfs_key(sfs_json_key(member)),
				 sfs_json_as_str(sfs_json_value(member)));
	return !sfs_map_mark(&reader->said, hash);
}

static void read_context(struct sfs_meta *meta, const json_object *record)
{
	const json_object *fork = sfs_json_get(record, "forkedFrom");
	const char *branch = sfs_json_text(record, "gitBranch");

	if (!meta->cwd)
		sfs_set_string(&meta->cwd, sfs_json_text(record, "cwd"));
	if (branch && !sfs_same(branch, meta->git_branch))
		sfs_set_string(&meta->git_branch, branch);
	if (meta->subagent && !meta->parent)
		sfs_set_string(&meta->parent, sfs_json_text(record, "sessionId"));
	if (!meta->subagent && sfs_json_text(fork, "sessionId")) {
		const struct sfs_str uuid = sfs_json_str(fork, "messageUuid");
		const sfs_id exported = sfs_id_parse(uuid);

		sfs_set_string(&meta->parent, sfs_json_text(fork, "sessionId"));
		sfs_set_string(&meta->forked_from,
			       sfs_id_text(exported ? exported : sfs_native_id(uuid, 0)).text);
	}
}

/* A hook's record can be written just before its parent, so that is given one record's grace. */
static bool comes_early(struct reader *reader, const struct sfs_conversation *conversation,
			const json_object *record)
{
	const struct sfs_str parent = sfs_json_str(record, "parentUuid");

	if (reader->early || !conversation->tip || !parent.len ||
	    !sfs_json_is(record, "type", "attachment") ||
	    sfs_json_is(sfs_json_get(record, "attachment"), "type", "queued_command") ||
	    sfs_conversation_linked(conversation, parent, NULL))
		return false;
	reader->early = sfs_strdup(sfs_json_text(record, "uuid"));
	reader->awaited = sfs_hash(0, parent);
	return true;
}

static void link_early(struct reader *reader, struct sfs_conversation *conversation, sfs_id id)
{
	if (reader->early)
		sfs_conversation_link(conversation, sfs_str(reader->early), id);
	sfs_set_string(&reader->early, NULL);
}

static void read_record(void *state, struct sfs_conversation *conversation, json_object *record)
{
	struct place place = { .reader = state, .conversation = conversation, .record = record };
	const struct sfs_str uuid = sfs_json_str(record, "uuid");
	const json_object *message = sfs_json_get(record, "message");
	const bool is_user = sfs_json_is(record, "type", "user");
	const bool is_reply = sfs_json_is(record, "type", "assistant");

	if (!uuid.len) {
		if (is_user || is_reply)
			sfs_conversation_damage(conversation, "a message has no uuid");
		else if (!conversation->meta.subagent && !awaits_leaf(state, conversation, record))
			read_side_record(state, &conversation->meta, record);
		return;
	}
	if (!is_wanted(state, conversation, record) || is_repeat(state, uuid, message))
		return;
	read_context(&conversation->meta, record);
	take_leaf_title(state, &conversation->meta, uuid);
	if (place.reader->early && place.reader->awaited != sfs_hash(0, uuid)) {
		sfs_conversation_damage(conversation, "a record before this one is missing");
		link_early(state, conversation, conversation->tip);
	}
	if (comes_early(state, conversation, record))
		return;
	place.parent = sfs_conversation_follow(conversation, sfs_json_str(record, "parentUuid"));
	if (place.parent && place.parent == place.reader->retained_tail && place.reader->summary)
		place.parent = place.reader->summary;
	if ((is_user || is_reply) && !sfs_json_get(message, "content"))
		sfs_conversation_damage(conversation, "a message has no content");
	else if (is_user)
		read_user(&place, sfs_json_get(message, "content"));
	else if (is_reply)
		read_reply(&place, message);
	else if (sfs_json_is(record, "type", "system"))
		read_system(&place);
	else
		read_attachment(&place, sfs_json_get(record, "attachment"));
	sfs_conversation_link(conversation, uuid, place.parent);
	link_early(state, conversation, place.parent);
}

static void release_reader(void *state)
{
	struct reader *reader = state;

	sfs_map_release(&reader->sidechains);
	sfs_map_release(&reader->turns);
	sfs_map_release(&reader->turn_ends);
	sfs_map_release(&reader->answered);
	sfs_map_release(&reader->replies);
	sfs_map_release(&reader->said);
	sfs_map_release_owned(&reader->leaf_titles);
	sfs_message_release(&reader->growing);
	free(reader->early);
}

static const struct sfs_record_reader records = {
	.state_size = sizeof(struct reader),
	.record = read_record,
	.pause = settle_reply,
	.release = release_reader,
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
	struct reader *reader = sfs_records_state(conversation, &records);
	struct sfs_meta *meta = &conversation->meta;
	struct sfs_str id = sfs_str(sfs_path_name(source->path));

	sfs_str_take_end(&id, ".jsonl");
	reader->part = source->part;
	reader->is_subagent_file = sfs_str_take(&id, "agent-");
	meta->subagent = reader->is_subagent_file || source->part;
	if (!meta->id)
		meta->id = source->part ? sfs_strdup(source->part) : sfs_strndup(id.data, id.len);
	if (source->part && !meta->parent)
		meta->parent = sfs_strndup(id.data, id.len);
	if (reader->is_subagent_file)
		read_subagent_details(conversation, source->path);
	return sfs_records_follow(conversation, source->path, &records);
}
