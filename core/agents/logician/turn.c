/*
 * The interface stores each turn a second time. That copy alone has the reasoning and says which
 * calls failed, and sometimes it is the only one. It is turned into messages, and each of those
 * either completes its twin among the turn's entries or is added.
 */
#include "core/agents/logician/logician.h"

SFS_NAMED_ARRAY(candidates, const struct sfs_message *);

/* The messages among which twins are sought, newest first. */
struct stored_turn {
	struct sfs_messages messages;
	struct candidates all;
	struct sfs_map by_call; /* call_key() to the candidates that make or answer that call */
};

/* The reply that the next chunk belongs to. Reasoning after text starts another. */
static struct sfs_message *open_reply(struct sfs_messages *turn, bool for_reasoning)
{
	struct sfs_message *reply = turn->count ? &turn->items[turn->count - 1] : NULL;

	if (!reply || reply->role != SFS_ASSISTANT || (for_reasoning && reply->content.len)) {
		reply = sfs_messages_add(turn);
		reply->role = SFS_ASSISTANT;
	}
	return reply;
}

static void add_tool(struct sfs_messages *turn, const json_object *tool)
{
	const char *id = sfs_json_text(tool, "tool_call_id");
	const char *name = sfs_json_text(tool, "tool_name");

	sfs_message_add_call(open_reply(turn, false), id, name, sfs_json_get(tool, "args"));
	if (!sfs_json_text(tool, "result"))
		return;

	struct sfs_message *result = sfs_messages_add(turn);

	result->role = SFS_TOOL;
	result->is_error = sfs_json_flag(tool, "isError");
	sfs_set_string(&result->tool_call_id, id);
	sfs_set_string(&result->tool_name, name);
	sfs_add_paragraph(&result->content, sfs_json_str(tool, "result"));
}

static void add_chunk(struct sfs_messages *turn, struct sfs_conversation *conversation,
		      const json_object *chunk)
{
	const struct sfs_str text = sfs_json_str(chunk, "contentText");
	const struct sfs_str notice = sfs_json_str(sfs_json_get(chunk, "notice"), "text");

	if (sfs_json_is(chunk, "type", "tool")) {
		add_tool(turn, sfs_json_get(chunk, "tool"));
	} else if (notice.len) {
		struct sfs_message message = { .role = SFS_SYSTEM, .kind = SFS_INJECTED };

		sfs_add_paragraph(&message.content, notice);
		*sfs_messages_add(turn) = message;
	} else if (text.len && sfs_json_is(chunk, "type", "user")) {
		sfs_buf_add_str(&sfs_messages_add(turn)->content, text);
	} else if (text.len && sfs_json_is(chunk, "type", "thinking")) {
		sfs_buf_add_str(&open_reply(turn, true)->reasoning, text);
	} else if (text.len) {
		sfs_buf_add_str(&open_reply(turn, false)->content, text);
	} else if (!sfs_json_is(chunk, "type", "notice")) {
		sfs_conversation_pass_over(conversation, sfs_json_str(chunk, "type"), chunk, NULL);
	}
}

/* Whether `part` has something to say, and `whole` says it. */
static bool holds(const struct sfs_buf *whole, const struct sfs_buf *part)
{
	const struct sfs_str wanted = sfs_str_trim(sfs_buf_str(part));

	return wanted.len && memmem(sfs_buf_str(whole).data, whole->len, wanted.data, wanted.len);
}

static bool has_call(const struct sfs_message *reply, const struct sfs_call *wanted)
{
	SFS_EACH (call, &reply->calls)
		if (sfs_same(call->name, wanted->name) &&
		    sfs_same(call->arguments, wanted->arguments))
			return true;
	return false;
}

/* `stored` is one of the candidates for `copy`, so it makes any call that has an id. */
static bool is_twin(const struct sfs_message *stored, const struct sfs_message *copy)
{
	if (stored->role != copy->role || (stored->role != SFS_USER && stored->kind != copy->kind))
		return false;
	if (copy->calls.count)
		return *copy->calls.items[0].id || has_call(stored, &copy->calls.items[0]);
	if (copy->tool_call_id)
		return sfs_same(stored->tool_call_id, copy->tool_call_id);
	return holds(&stored->content, &copy->content) || holds(&copy->content, &stored->content) ||
	       holds(&copy->reasoning, &stored->reasoning);
}

static uint64_t call_key(const struct sfs_message *message, const char *call_id)
{
	return sfs_hash(message->role, sfs_str(call_id));
}

static void note_call(struct stored_turn *stored, const struct sfs_message *message,
		      const char *call_id)
{
	struct sfs_map_slot *slot = sfs_map_insert(&stored->by_call, call_key(message, call_id));
	struct candidates *candidates =
		slot->pointer ? slot->pointer : sfs_alloc(sizeof(*candidates));

	slot->pointer = candidates;
	SFS_PUSH(candidates, message);
}

static void index_stored(struct stored_turn *stored)
{
	SFS_EACH (message, &stored->messages) {
		SFS_PUSH(&stored->all, message);
		SFS_EACH (call, &message->calls)
			note_call(stored, message, call->id);
		if (message->tool_call_id)
			note_call(stored, message, message->tool_call_id);
	}
}

static void release_stored(struct stored_turn *stored)
{
	SFS_MAP_EACH (slot, &stored->by_call) {
		struct candidates *candidates = slot->pointer;

		free(candidates->items);
		free(candidates);
	}
	sfs_map_release(&stored->by_call);
	free(stored->all.items);
	sfs_messages_release(&stored->messages);
}

/* An exact twin first, since one short reply can lie inside another. */
static const struct sfs_message *find_twin(const struct stored_turn *stored,
					   const struct sfs_message *copy)
{
	const char *call_id = copy->calls.count ? copy->calls.items[0].id : copy->tool_call_id;
	const struct candidates *candidates =
		call_id && *call_id ? sfs_map_get(&stored->by_call, call_key(copy, call_id))
				    : &stored->all;
	const struct sfs_message *found = NULL;

	for (size_t i = 0; candidates && i < candidates->count; i++) {
		const struct sfs_message *message = candidates->items[i];

		if (!is_twin(message, copy))
			continue;
		if (sfs_str_equal(sfs_buf_str(&message->content), sfs_buf_str(&copy->content)))
			return message;
		found = found ? found : message;
	}
	return found;
}

/* Adds what `field` lacks of `text`, which may be a later state of it. True if that is anything. */
static bool complete_field(struct sfs_buf *field, const struct sfs_buf *text)
{
	if (!text->len || holds(field, text))
		return false;
	if (holds(text, field))
		sfs_buf_clear(field);
	sfs_add_paragraph(field, sfs_buf_str(text));
	return true;
}

static void complete(const struct sfs_logician_turns *turns, struct sfs_conversation *conversation,
		     sfs_id id, const struct sfs_message *copy)
{
	struct sfs_message twin = { 0 };

	/* A reply is the twin of one copy for each of its calls, and most of those bring nothing.
	 */
	if ((!copy->is_error && !copy->reasoning.len && !copy->content.len) ||
	    !sfs_conversation_get(&twin, conversation, id))
		return;

	bool changed = copy->is_error && !twin.is_error;

	twin.is_error |= copy->is_error;
	changed |= complete_field(&twin.reasoning, &copy->reasoning);
	if (sfs_map_find(&turns->made, id))
		changed |= complete_field(&twin.content, &copy->content);
	if (changed)
		sfs_conversation_revise(conversation, &twin);
	sfs_message_release(&twin);
}

/* Loads the turn's messages, newest first: to its start if it came before, else to the last. */
static void load_stored(struct sfs_messages *out, struct sfs_logician_turns *turns,
			struct sfs_conversation *conversation, uint64_t key)
{
	const struct sfs_map_slot *start = sfs_map_find(&turns->starts, key);
	sfs_id id = conversation->tip;

	while (id && !(start ? id == start->number : sfs_map_find(&turns->ends, id) != NULL)) {
		struct sfs_message *message = sfs_messages_add(out);

		if (!sfs_conversation_get(message, conversation, id))
			break;
		id = message->parent;
	}
	sfs_map_insert(&turns->starts, key)->number = id;
}

static bool is_repeat(struct sfs_logician_turns *turns, const struct sfs_messages *turn,
		      uint64_t key)
{
	SFS_EACH (message, turn)
		key = sfs_hash_number(key, sfs_message_fingerprint(message));
	return !sfs_map_mark(&turns->seen, key);
}

void sfs_logician_merge_turn(struct sfs_logician_turns *turns,
			     struct sfs_conversation *conversation, const json_object *entry)
{
	const json_object *data = sfs_json_get(entry, "data");
	const struct sfs_str prompt = sfs_json_str(sfs_json_get(data, "userMessage"), "content");
	const uint64_t key = sfs_hash(sfs_key(sfs_json_text(data, "id")), prompt);
	struct sfs_messages turn = { 0 };
	struct stored_turn stored = { 0 };

	if (prompt.len)
		sfs_buf_add_str(&sfs_messages_add(&turn)->content, prompt);
	SFS_JSON_EACH (chunk, sfs_json_get(sfs_json_get(data, "assistantMessage"), "chunks"))
		add_chunk(&turn, conversation, chunk);
	if (is_repeat(turns, &turn, key))
		sfs_messages_release(&turn);
	else
		load_stored(&stored.messages, turns, conversation, key);
	index_stored(&stored);
	for (unsigned i = 0; i < turn.count; i++) {
		struct sfs_message *copy = &turn.items[i];
		const struct sfs_message *twin = find_twin(&stored, copy);

		if (twin) {
			complete(turns, conversation, twin->id, copy);
		} else {
			copy->id = sfs_native_id(sfs_json_str(entry, "id"), i + 1);
			copy->time = sfs_json_time(entry, "timestamp");
			sfs_map_mark(&turns->made,
				     sfs_conversation_append_unwrapped(conversation, copy,
								       sfs_logician.wrappers));
		}
	}
	if (conversation->tip)
		sfs_map_mark(&turns->ends, conversation->tip);
	release_stored(&stored);
	sfs_messages_release(&turn);
}

void sfs_logician_turns_release(struct sfs_logician_turns *turns)
{
	sfs_map_release(&turns->starts);
	sfs_map_release(&turns->ends);
	sfs_map_release(&turns->made);
	sfs_map_release(&turns->seen);
}
