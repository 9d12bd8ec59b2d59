/*
 * Gemini CLI's own list of messages. Whatever the log takes off the end of that list becomes a
 * branch; whatever it drops or masks further up stays as first recorded.
 */
#include "core/agents/gemini_cli/private.h"

#include "core/agents/gemini_cli/parts.h"

/* One message of a rewritten list. */
struct match {
	const json_object *record; /* NULL if the log only names it */
	struct sfs_gemini_entry entry;
	bool is_old, is_summary, is_reply;
};

SFS_NAMED_ARRAY(matches, struct match);

static uint64_t key_of(struct sfs_str id)
{
	return id.len ? sfs_hash(0, id) : 0;
}

struct sfs_gemini_entry sfs_gemini_describe(const json_object *record,
					    const struct sfs_message *own)
{
	return (struct sfs_gemini_entry){ .key = key_of(sfs_json_str(record, "id")),
					  .signature = sfs_hash(sfs_hash_number(0, own->role),
								sfs_buf_str(&own->content)),
					  .is_notice = own->role == SFS_SYSTEM };
}

struct sfs_gemini_entry *sfs_gemini_find(const struct sfs_gemini_reader *reader, uint64_t key)
{
	const struct sfs_map_slot *slot = key ? sfs_map_find(&reader->places, key) : NULL;

	if (!slot || slot->number >= reader->list.count ||
	    reader->list.items[slot->number].key != key)
		return NULL;
	return &reader->list.items[slot->number];
}

void sfs_gemini_push(struct sfs_gemini_reader *reader, struct sfs_gemini_entry entry)
{
	sfs_map_insert(&reader->places, entry.key)->number = reader->list.count;
	SFS_PUSH(&reader->list, entry);
}

void sfs_gemini_rewind(struct sfs_gemini_reader *reader, struct sfs_conversation *conversation,
		       size_t index)
{
	if (index < reader->list.count) {
		conversation->tip = reader->list.items[index].before;
		reader->list.count = index;
	}
}

static bool is_summary(const struct sfs_message *own)
{
	return own->role == SFS_USER &&
	       sfs_str_contains(sfs_buf_str(&own->content), "</state_snapshot>");
}

/* Such a list starts with a summary or as the old one did, and none of its replies cost anything.
 */
bool sfs_gemini_hold(struct sfs_gemini_reader *reader, json_object *record,
		     const struct sfs_message *own)
{
	const struct sfs_gemini_entry entry = sfs_gemini_describe(record, own);

	if (!reader->list.count || sfs_gemini_find(reader, entry.key) || own->model ||
	    own->usage.input)
		return false;
	if (!reader->held.count && !is_summary(own) &&
	    !(own->content.len && entry.signature == reader->list.items[0].signature))
		return false;
	SFS_PUSH(&reader->held, json_object_get(record));
	return true;
}

void sfs_gemini_drop_held(struct sfs_gemini_reader *reader)
{
	SFS_EACH (record, &reader->held)
		json_object_put(*record);
	reader->held.count = 0;
}

void sfs_gemini_read_held(struct sfs_gemini_reader *reader, struct sfs_conversation *conversation)
{
	SFS_EACH (record, &reader->held)
		sfs_gemini_read_message(reader, conversation, *record, -1);
	sfs_gemini_drop_held(reader);
}

static struct match describe_match(const struct sfs_gemini_reader *reader,
				   const json_object *record)
{
	struct sfs_messages made = { 0 };

	sfs_gemini_cli_convert(&made, record, reader->reply_type);

	const struct match match = { record, sfs_gemini_describe(record, &made.items[0]),
				     .is_summary = is_summary(&made.items[0]),
				     .is_reply = made.items[0].role == SFS_ASSISTANT };

	sfs_messages_release(&made);
	return match;
}

/* Gemini CLI answers each summary in the same words. */
static bool answers_summary(const struct matches *list, size_t index)
{
	return index && list->items[index].is_reply && list->items[index - 1].is_summary;
}

/* The last entry before `limit` that has those words, or NULL. */
static const struct sfs_gemini_entry *find_words(const struct sfs_gemini_reader *reader,
						 uint64_t signature, size_t limit)
{
	while (reader->list.items && limit--)
		if (reader->list.items[limit].signature == signature)
			return &reader->list.items[limit];
	return NULL;
}

/* Pairs messages with entries from the end backwards. Returns the index after the last paired. */
static size_t match_list(struct matches *list, const struct sfs_gemini_reader *reader)
{
	size_t limit = reader->list.count;
	size_t end = 0;

	for (size_t i = list->count; i--;) {
		struct match *match = &list->items[i];
		const uint64_t key = match->entry.key;
		const struct sfs_gemini_entry *old = sfs_gemini_find(reader, key);

		if (!old && !answers_summary(list, i))
			old = find_words(reader, match->entry.signature, limit);
		if (!old)
			continue;
		limit = (size_t)(old - reader->list.items);
		end = SFS_MAX(end, limit + 1);
		*match = (struct match){ .entry = *old, .is_old = true };
		match->entry.key = key;
	}
	return end;
}

static uint32_t count_retained(const struct sfs_conversation *conversation,
			       const struct match *after, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (after[i].is_old && after[i].entry.id)
			return sfs_conversation_span(conversation, after[i].entry.id,
						     conversation->tip)
				       ? sfs_conversation_count_after(conversation,
								      after[i].entry.before)
				       : 0;
	return 0;
}

/* Frees `list`. */
static void rewrite(struct sfs_gemini_reader *reader, struct sfs_conversation *conversation,
		    struct matches *list)
{
	size_t end = match_list(list, reader);
	bool is_compaction = false;

	SFS_EACH (match, list)
		is_compaction |= match->is_summary;
	while (end < reader->list.count && reader->list.items[end].is_notice)
		end++;
	if (!is_compaction)
		sfs_gemini_rewind(reader, conversation, end);
	reader->list.count = 0;
	for (size_t i = 0; i < list->count; i++) {
		const struct match *match = &list->items[i];

		if (match->is_old)
			sfs_gemini_push(reader, match->entry);
		else if (match->is_summary)
			sfs_gemini_read_message(
				reader, conversation, match->record,
				count_retained(conversation, match, list->count - i));
		else if (match->record)
			sfs_gemini_read_message(reader, conversation, match->record, -1);
	}
	free(list->items);
}

void sfs_gemini_replace_list(struct sfs_gemini_reader *reader,
			     struct sfs_conversation *conversation, const json_object *list)
{
	struct matches next = { 0 };

	SFS_JSON_EACH (record, list)
		SFS_PUSH(&next, describe_match(reader, record));
	rewrite(reader, conversation, &next);
}

/* A patch's fates, by an entry's key, are this or a place from 1. */
#define REMOVED UINT64_MAX

static void read_fates(struct sfs_map *fates, const json_object *patch)
{
	uint64_t place = 0;

	SFS_JSON_EACH (id, sfs_json_get(patch, "orderIds"))
		sfs_map_insert(fates, key_of(sfs_json_as_str(id)))->number = ++place;
	SFS_JSON_EACH (id, sfs_json_get(patch, "removeIds"))
		sfs_map_insert(fates, key_of(sfs_json_as_str(id)))->number = REMOVED;
}

/* Whether the held messages take the place of others. If not, they only looked as if they would. */
static bool replaces_by_held(const struct sfs_gemini_reader *reader, const struct sfs_map *fates,
			     const json_object *patch)
{
	SFS_EACH (record, &reader->held)
		if (sfs_map_number(fates, key_of(sfs_json_str(*record, "id")), 0) == REMOVED)
			return false;
	return sfs_json_count(sfs_json_get(patch, "removeIds"));
}

static void place(struct matches *first, struct match *ordered, const struct sfs_map *fates,
		  struct match match)
{
	const uint64_t fate = sfs_map_number(fates, match.entry.key, 0);

	if (!fate)
		SFS_PUSH(first, match);
	else if (fate != REMOVED)
		ordered[fate - 1] = match;
}

/* The messages that it orders follow the rest. Its `updates` only mask or restate one. */
void sfs_gemini_patch_list(struct sfs_gemini_reader *reader, struct sfs_conversation *conversation,
			   const json_object *patch)
{
	const size_t places = sfs_json_count(sfs_json_get(patch, "orderIds"));
	struct match *ordered = sfs_alloc((places + 1) * sizeof(*ordered));
	struct matches next = { 0 };
	struct sfs_map fates = { 0 };

	read_fates(&fates, patch);
	if (!replaces_by_held(reader, &fates, patch))
		sfs_gemini_read_held(reader, conversation);
	SFS_EACH (entry, &reader->list)
		place(&next, ordered, &fates, (struct match){ .entry = *entry });
	SFS_EACH (record, &reader->held)
		place(&next, ordered, &fates, describe_match(reader, *record));
	for (size_t i = 0; i < places; i++)
		if (ordered[i].entry.key)
			SFS_PUSH(&next, ordered[i]);
	rewrite(reader, conversation, &next);
	sfs_gemini_drop_held(reader);
	sfs_map_release(&fates);
	free(ordered);
}
