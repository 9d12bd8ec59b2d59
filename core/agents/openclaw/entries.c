/* Where OpenClaw's records differ from pi's. */
#include "core/agents/openclaw/openclaw.h"

#include <fnmatch.h>

#define CONTEXT_MARK "⟦openclaw:ctx⟧"
#define FENCE "\n```json\n"
#define STAMP_FORM "[[]??? [0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9] [0-9][0-9]:[0-9][0-9]"

const struct sfs_wrapper sfs_openclaw_wrappers[] = {
	{ "[cron:" },
	{ "[OpenClaw heartbeat poll]" },
	{ "Read HEARTBEAT.md if it exists" },
	{ "Follow the heartbeat monitor scratch context" },
	{ "A new session was started via /new or /reset." },
	{ "Pre-compaction memory flush." },
	{ "[Inter-session message]" },
	{ "[Subagent Context]" },
	{ "<<<BEGIN_OPENCLAW_INTERNAL_CONTEXT>>>", "<<<END_OPENCLAW_INTERNAL_CONTEXT>>>" },
	{ 0 },
};

static bool read_entry(struct sfs_pi_entry *entry)
{
	const struct sfs_str target = sfs_json_str(entry->json, "targetId");

	if (sfs_json_is(entry->json, "type", "reset"))
		sfs_pi_clear_context(entry);
	else if (!sfs_json_is(entry->json, "type", "leaf"))
		return false;
	else if (!target.len)
		entry->conversation->tip = 0;
	else if (!sfs_conversation_linked(entry->conversation, target, &entry->conversation->tip))
		sfs_conversation_warn(entry->conversation,
				      "the entry that a leaf names is missing");
	return true;
}

static bool keeps_tip(const json_object *record)
{
	return sfs_json_is(record, "appendMode", "side") && !sfs_json_is(record, "type", "leaf");
}

/* The length of `text` up to the end of the first `word`, or 0. */
static size_t len_through(struct sfs_str text, const char *word)
{
	const char *at = text.len ? memmem(text.data, text.len, word, strlen(word)) : NULL;

	return at ? (size_t)(at - text.data) + strlen(word) : 0;
}

/* Such as [Mon 2026-03-09 15:38 GMT+8], which says no more than the message's time. */
static size_t stamp_len(struct sfs_str text)
{
	char start[sizeof("[Mon 2026-03-09 15:38")] = "";

	if (text.len < sizeof(start))
		return 0;
	memcpy(start, text.data, sizeof(start) - 1);
	return fnmatch(STAMP_FORM, start, 0) ? 0 : len_through(text, "]");
}

/* A heading and what it tells of the chat, or one line about an event. */
static size_t context_len(struct sfs_str text)
{
	const size_t line = len_through(text, "\n");
	const struct sfs_str heading = sfs_str_trim(sfs_str_head(text, line));
	const bool is_marked = sfs_str_ends(heading, CONTEXT_MARK);

	if (sfs_str_starts(heading, "System: ["))
		return line;
	if (!is_marked &&
	    !(sfs_str_contains(heading, " (untrusted") && sfs_str_ends(heading, "):")))
		return 0;
	if (sfs_str_starts(sfs_str_skip(text, line - 1), FENCE))
		return sfs_str_ends(text, "\n```") && !len_through(text, "\n```\n")
			       ? text.len
			       : len_through(text, "\n```\n");
	return is_marked ? len_through(text, "\n\n") : 0;
}

static void unwrap_prompt(struct sfs_pi_entry *entry)
{
	static const char trailer[] = "\nContext: " CONTEXT_MARK "\n";
	const struct sfs_str whole = sfs_str_trim(sfs_buf_str(&entry->message.content));
	struct sfs_str text = whole;

	for (size_t len; (len = stamp_len(text)) || (len = context_len(text));) {
		if (!stamp_len(text))
			sfs_add_paragraph(&entry->scratch, sfs_str_trim(sfs_str_head(text, len)));
		text = sfs_str_trim(sfs_str_skip(text, len));
	}
	if (len_through(text, trailer)) {
		const size_t len = len_through(text, trailer) - strlen(trailer);

		sfs_add_paragraph(&entry->scratch, sfs_str_trim(sfs_str_skip(text, len)));
		text = sfs_str_head(text, len);
	}
	if (sfs_is_wrapped(text, sfs_openclaw_wrappers) ||
	    (!text.len && !entry->message.attachments.count))
		entry->message.kind = SFS_INJECTED;
	else if (text.len < whole.len)
		entry->command =
			(struct sfs_typed_command){ "", text, sfs_buf_str(&entry->scratch) };
}

/* A copy of what was sent to a chat, which is usually the reply before it. */
static void read_mirror(struct sfs_pi_entry *entry)
{
	struct sfs_message *mirror = &entry->message;
	struct sfs_message last = { 0 };

	sfs_conversation_get(&last, entry->conversation, entry->conversation->tip);
	if (last.role == SFS_ASSISTANT && !mirror->attachments.count &&
	    sfs_str_ends(sfs_buf_str(&last.content), sfs_buf_str(&mirror->content).data))
		sfs_buf_clear(&mirror->content);
	mirror->role = SFS_SYSTEM;
	mirror->kind = SFS_INJECTED;
	sfs_set_string(&mirror->model, NULL);
	sfs_message_release(&last);
}

static void amend_message(struct sfs_pi_entry *entry)
{
	const json_object *provenance = sfs_json_get(entry->body, "provenance");

	if (sfs_same(entry->message.model, "delivery-mirror"))
		read_mirror(entry);
	if (!sfs_json_is(entry->body, "role", "user"))
		return;
	if (sfs_json_is(provenance, "kind", "inter_session") ||
	    sfs_json_is(provenance, "kind", "internal_system"))
		entry->message.kind = SFS_INJECTED;
	else
		unwrap_prompt(entry);
}

const struct sfs_pi_dialect sfs_openclaw_dialect = { .read_entry = read_entry,
						     .amend_message = amend_message,
						     .keeps_tip = keeps_tip };
