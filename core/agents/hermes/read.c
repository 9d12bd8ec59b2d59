/*
 * Hermes compacts in place: it retires every row, and inserts a summary among copies of the
 * messages that stay. A message is shown once, where it first stood, and undone if its last copy
 * is.
 */
#include "core/agents/hermes/hermes.h"

#include "core/message/message_json.h"
#include "core/reader/rows.h"

#define SUMMARY_ENDS \
	"--- END OF CONTEXT SUMMARY — respond to the message below, not the summary above ---"
#define PRIOR_OPENS "[PRIOR CONTEXT — for reference only; not a new message]"
#define PRIOR_ENDS "[END OF PRIOR CONTEXT — COMPACTION SUMMARY BELOW]"

/* A row's text. To keep the roles alternating, a summary may share the row of a copied message. */
struct text {
	struct sfs_str words, summary;
};

static struct text split_text(const json_object *record)
{
	const struct sfs_str all = sfs_json_str(record, "content");
	struct text text = { .words = all };

	if (sfs_json_is(record, "role", "tool"))
		return text;
	if (sfs_str_starts(all, PRIOR_OPENS) && sfs_str_contains(all, PRIOR_ENDS)) {
		const struct sfs_str prior = sfs_str_between(all, PRIOR_OPENS, PRIOR_ENDS);
		const size_t end = strlen(PRIOR_OPENS) + prior.len + strlen(PRIOR_ENDS);

		text = (struct text){ sfs_str_trim(prior), sfs_str_trim(sfs_str_skip(all, end)) };
	} else if (sfs_str_starts(all, "[CONTEXT COMPACTION") ||
		   sfs_str_starts(all, "[CONTEXT SUMMARY]:")) {
		const struct sfs_str head = sfs_str_between(all, "", SUMMARY_ENDS);
		const size_t end = head.data ? head.len + strlen(SUMMARY_ENDS) : all.len;

		text = (struct text){ sfs_str_trim(sfs_str_skip(all, end)),
				      sfs_str_head(all, end) };
	}
	return text;
}

/*
 * What a message shares with its copies, or 0 if it has no time. A copy's result, or its call's
 * arguments, may have been cut short. A row's own number is renewed whenever Hermes rewrites one.
 */
static uint64_t key_of(const json_object *record, struct sfs_str words)
{
	const sfs_time time = sfs_json_time(record, "timestamp");
	const struct sfs_str call_id = sfs_json_str(record, "tool_call_id");
	const double seconds = sfs_json_number(record, "timestamp"); /* finer, in a row */
	json_object *calls = NULL;

	if (!time)
		return 0;

	uint64_t key = sfs_hash(0, sfs_json_str(record, "role"));
	uint64_t bits;

	memcpy(&bits, &seconds, sizeof(bits));
	key = sfs_hash_number(sfs_hash_number(key, bits), (uint64_t)time);
	key = sfs_hash(key, call_id.len ? call_id : sfs_str_trim(words));
	if (sfs_json_str(record, "tool_calls").len &&
	    !sfs_json_parse(&calls, sfs_json_str(record, "tool_calls")))
		key = sfs_hash(key, sfs_json_str(sfs_json_at(calls, 0), "id"));
	json_object_put(calls);
	return key;
}

static bool is_retired(const json_object *record)
{
	return sfs_json_is(record, "active", "0");
}

static bool is_undone(const json_object *record)
{
	return is_retired(record) && !sfs_json_amount(record, "compacted");
}

void sfs_hermes_survey(struct sfs_hermes_reader *reader, const json_object *row)
{
	const uint64_t key = key_of(row, split_text(row).words);
	const uint64_t number_and_fate = 2 * sfs_json_amount(row, "id") + is_undone(row);

	if (key && number_and_fate > sfs_map_number(&reader->last_rows, key, 0))
		sfs_map_insert(&reader->last_rows, key)->number = number_and_fate;
}

static void add_content(struct sfs_message *message, struct sfs_conversation *conversation,
			const json_object *record, struct sfs_str words)
{
	const struct sfs_str parts_mark = SFS_STR("\0json:");
	const json_object *content = sfs_json_get(record, "content");
	json_object *parts = NULL;

	if (!sfs_json_is_string(content))
		sfs_message_add_blocks(message, content, NULL);
	else if (!sfs_str_equal(sfs_str_head(words, parts_mark.len), parts_mark))
		sfs_add_paragraph(&message->content, words);
	else if (!sfs_conversation_parse(&parts, conversation, sfs_str_skip(words, parts_mark.len)))
		sfs_message_add_blocks(message, parts, NULL);
	else
		sfs_conversation_damage(conversation, "the parts of a message are not JSON");
	json_object_put(parts);
}

static void add_reply(struct sfs_message *reply, struct sfs_conversation *conversation,
		      const json_object *record)
{
	const struct sfs_str reasoning = sfs_json_str(record, "reasoning");
	json_object *calls = sfs_row_json(conversation, record, "tool_calls", json_type_array);
	json_object *items = sfs_json_str(record, "content").len || reply->content.len
				     ? NULL
				     : sfs_row_json(conversation, record, "codex_message_items",
						    json_type_array);

	sfs_add_paragraph(&reply->reasoning,
			  reasoning.len ? reasoning
					: sfs_str_trim(sfs_json_str(record, "reasoning_content")));
	SFS_JSON_EACH (item, items)
		sfs_message_add_blocks(reply, sfs_json_get(item, "content"), NULL);
	sfs_message_add_calls(reply, calls);
	json_object_put(items);
	json_object_put(calls);
}

/* Rows that were undone make a branch, and leave the tip where it is. */
static void append(struct sfs_hermes_reader *reader, struct sfs_conversation *conversation,
		   struct sfs_message *message, bool was_undone)
{
	const sfs_id tip = conversation->tip;

	if (was_undone && reader->undone_tip)
		conversation->tip = reader->undone_tip;
	sfs_hermes_append(conversation, message);
	reader->undone_tip = was_undone ? conversation->tip : 0;
	if (was_undone)
		conversation->tip = tip;
}

/* The first copy after a summary tells from where on the messages stay in the context. */
static void retain_from(struct sfs_hermes_reader *reader, struct sfs_conversation *conversation,
			sfs_id first)
{
	struct sfs_message summary = { 0 };

	if (reader->summary && sfs_conversation_get(&summary, conversation, reader->summary)) {
		summary.retains = sfs_conversation_span(conversation, first, summary.parent);
		sfs_conversation_revise(conversation, &summary);
	}
	reader->summary = 0;
}

/* Whether the row repeats a message that is shown already. Only a retired row gets copies. */
static bool is_copy(struct sfs_hermes_reader *reader, const json_object *record, uint64_t key)
{
	if (!key || sfs_map_find(&reader->retired, key))
		return key != 0;
	if (is_retired(record))
		sfs_map_mark(&reader->retired, key);
	return false;
}

static sfs_id id_of(uint64_t key)
{
	return key ? sfs_id_from_hash(key) : 0;
}

static void read_summary(struct sfs_hermes_reader *reader, struct sfs_conversation *conversation,
			 const json_object *record, struct sfs_str text)
{
	const uint64_t key = key_of(record, text);
	struct sfs_message summary = { .id = id_of(key),
				       .time = sfs_json_time(record, "timestamp"),
				       .kind = SFS_COMPACTION };

	if (is_copy(reader, record, key))
		return;
	sfs_add_paragraph(&summary.content, text);
	append(reader, conversation, &summary, is_undone(record));
	reader->summary = is_undone(record) ? 0 : conversation->tip;
}

static void read_words(struct sfs_hermes_reader *reader, struct sfs_conversation *conversation,
		       const json_object *record, struct sfs_message *message, struct sfs_str words)
{
	const uint64_t key = key_of(record, words);
	const bool was_undone = sfs_map_number(&reader->last_rows, key, is_undone(record)) % 2;

	if (is_copy(reader, record, key)) {
		retain_from(reader, conversation, id_of(key));
		return;
	}
	message->id = id_of(key);
	message->time = sfs_json_time(record, "timestamp");
	add_content(message, conversation, record, words);
	if (message->role == SFS_ASSISTANT)
		add_reply(message, conversation, record);
	if (message->role == SFS_TOOL) {
		sfs_set_string(&message->tool_call_id, sfs_json_text(record, "tool_call_id"));
		sfs_set_string(&message->tool_name, sfs_json_text(record, "tool_name"));
	} else if (sfs_message_is_empty(message)) {
		return;
	}
	reader->summary = 0;
	append(reader, conversation, message, was_undone);
}

void sfs_hermes_read_message(void *state, struct sfs_conversation *conversation,
			     json_object *record)
{
	static const char *const left_out[] = { "session_meta", NULL };
	const struct sfs_str role = sfs_json_str(record, "role");
	const struct text text = split_text(record);
	struct sfs_message message = { 0 };

	if (!role.len) {
		sfs_conversation_damage(conversation, "a message has no role");
		return;
	}
	if (!sfs_role_parse(role, &message.role) || message.role == SFS_STATE) {
		sfs_conversation_pass_over(conversation, role, record, left_out);
		return;
	}
	/* An observed row is what somebody said in a group, and not to the agent. */
	if (message.role == SFS_SYSTEM ||
	    (message.role == SFS_USER && (sfs_json_amount(record, "observed") ||
					  sfs_json_is(record, "display_kind", "hidden"))))
		message.kind = SFS_INJECTED;
	if (text.summary.len)
		read_summary(state, conversation, record, text.summary);
	read_words(state, conversation, record, &message, text.words);
	sfs_message_release(&message);
}

void sfs_hermes_release(void *state)
{
	struct sfs_hermes_reader *reader = state;

	sfs_map_release(&reader->last_rows);
	sfs_map_release(&reader->retired);
}
