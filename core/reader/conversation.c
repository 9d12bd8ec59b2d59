#include "core/reader/conversation.h"

#include "core/base/error.h"
#include "core/base/utf8.h"
#include "core/message/name.h"
#include "core/reader/building_private.h"
#include "core/reader/corrections.h"
#include "core/reader/records.h"

enum {
	PEEK_SPOOL_MAX = 16 * 1024 * 1024
};

struct sfs_conversation *sfs_conversation_new(struct sfs_shared_fd *spool, sfs_measure_fn measure)
{
	struct sfs_conversation *conversation = sfs_alloc(sizeof(*conversation));

	conversation->spool.file = spool;
	conversation->measure = measure;
	conversation->building = sfs_alloc(sizeof(*conversation->building));
	return conversation;
}

void sfs_conversation_freeze(struct sfs_conversation *conversation)
{
	struct sfs_building *building = conversation->building;

	sfs_feed_free(conversation->feed);
	conversation->feed = NULL;
	if (!building)
		return;
	sfs_map_release(&building->positions);
	sfs_map_release(&building->links);
	sfs_map_release(&building->call_names);
	sfs_map_release(&building->tool_names);
	sfs_map_release(&building->choices);
	sfs_map_release(&building->labelled);
	sfs_map_release(&building->interposed);
	sfs_arena_release(&building->strings);
	free(building->path);
	free(building);
	conversation->building = NULL;
}

static void release_all_but_spool(struct sfs_conversation *conversation)
{
	sfs_conversation_freeze(conversation);
	sfs_meta_release(&conversation->meta);
	sfs_strings_release(&conversation->parts);
	sfs_strings_release(&conversation->borrowed);
	free(conversation->items.items);
	SFS_EACH (label, &conversation->labels)
		free(label->name);
	free(conversation->labels.items);
	free(conversation->formers.items);
	sfs_problems_release(&conversation->problems);
	sfs_unknown_types_release(&conversation->unknown);
}

void sfs_conversation_restart(struct sfs_conversation *conversation)
{
	release_all_but_spool(conversation);
	*conversation = (struct sfs_conversation){
		.files = conversation->files,
		.peek = conversation->peek,
		.spool = conversation->spool,
		.measure = conversation->measure,
		.note_effects = conversation->note_effects,
		.dossier = conversation->dossier,
		.building = sfs_alloc(sizeof(*conversation->building)),
	};
}

void sfs_conversation_free(struct sfs_conversation *conversation)
{
	if (!conversation)
		return;
	release_all_but_spool(conversation);
	sfs_spool_release(&conversation->spool);
	free(conversation);
}

bool sfs_conversation_ends_peek(struct sfs_conversation *conversation)
{
	const struct sfs_meta *meta = &conversation->meta;
	const bool is_named = meta->first_prompt &&
			      meta->topic_rank >= (conversation->expects_title ? SFS_TOPIC_TITLE
									       : SFS_TOPIC_PROMPT);

	conversation->partial = conversation->peek &&
				(is_named || conversation->spool.pending.len > PEEK_SPOOL_MAX);
	return conversation->partial;
}

sfs_id sfs_split_id(sfs_id id, enum sfs_kind kind)
{
	return id ? sfs_id_from_hash(sfs_hash_number(id, kind)) : 0;
}

sfs_id sfs_native_id(struct sfs_str native, unsigned index)
{
	return native.len ? sfs_id_from_hash(sfs_hash(index, native)) : 0;
}

uint64_t sfs_usage_key_at(sfs_time time, const struct sfs_usage *usage)
{
	if (!time || sfs_usage_is_empty(usage))
		return 0;
	return sfs_hash_number(sfs_hash_number((uint64_t)time, usage->input + usage->cache_read),
			       usage->output);
}

static struct sfs_item *find(const struct sfs_conversation *conversation, sfs_id id)
{
	const struct sfs_map_slot *slot = sfs_map_find(&conversation->building->positions, id);

	return slot ? &conversation->items.items[slot->number] : NULL;
}

const struct sfs_item *sfs_conversation_find(const struct sfs_conversation *conversation, sfs_id id)
{
	return find(conversation, id);
}

bool sfs_conversation_check_text(struct sfs_conversation *conversation, struct sfs_str text)
{
	const bool is_valid = sfs_utf8_valid_len(text) == text.len;

	if (!is_valid)
		sfs_conversation_warn(conversation, "bytes that are not UTF-8 are shown as U+FFFD");
	return is_valid;
}

int sfs_conversation_parse(json_object **out, struct sfs_conversation *conversation,
			   struct sfs_str bytes)
{
	if (!sfs_is_utf16(bytes))
		sfs_conversation_check_text(conversation, bytes);
	return sfs_json_parse_file(out, bytes);
}

int sfs_conversation_load(json_object **out, struct sfs_conversation *conversation,
			  const char *path)
{
	struct sfs_buf bytes = { 0 };
	int err = sfs_files_read(&bytes, conversation->files, path);

	*out = NULL;
	sfs_conversation_at(conversation, path, 0);
	if (!err && (err = sfs_conversation_parse(out, conversation, sfs_buf_str(&bytes))))
		sfs_fail_within(err, "%s", path);
	sfs_buf_release(&bytes);
	return err;
}

static void repair_buf(struct sfs_conversation *conversation, struct sfs_buf *text)
{
	struct sfs_buf repaired = { 0 };

	if (sfs_conversation_check_text(conversation, sfs_buf_str(text)))
		return;
	sfs_utf8_repair(&repaired, sfs_buf_str(text));
	sfs_buf_release(text);
	*text = repaired;
}

static void repair_string(struct sfs_conversation *conversation, char **text)
{
	const struct sfs_str bytes = sfs_str(*text);
	struct sfs_buf repaired = { 0 };

	if (sfs_conversation_check_text(conversation, bytes))
		return;
	sfs_utf8_repair(&repaired, bytes);
	free(*text);
	*text = sfs_buf_detach(&repaired);
}

/* Text from a database or a repository has not been through the checks that files get. */
static void repair(struct sfs_conversation *conversation, struct sfs_message *message)
{
	repair_buf(conversation, &message->content);
	repair_buf(conversation, &message->reasoning);
	repair_buf(conversation, &message->said);
	repair_string(conversation, &message->model);
	repair_string(conversation, &message->tool_call_id);
	repair_string(conversation, &message->tool_name);
	repair_string(conversation, &message->extra);
	SFS_EACH (call, &message->calls) {
		repair_string(conversation, &call->id);
		repair_string(conversation, &call->name);
		repair_string(conversation, &call->arguments);
	}
}

static void pair_calls(struct sfs_building *building, struct sfs_message *message)
{
	SFS_EACH (call, &message->calls) {
		struct sfs_map_slot *name =
			sfs_map_insert(&building->tool_names, sfs_key(call->name));

		if (!name->pointer)
			name->pointer =
				sfs_arena_copy(&building->strings, call->name, strlen(call->name));
		sfs_map_put(&building->call_names, sfs_key(call->id), name->pointer);
	}
	if (message->tool_call_id && !message->tool_name)
		sfs_set_string(&message->tool_name,
			       sfs_map_get(&building->call_names, sfs_key(message->tool_call_id)));
}

void sfs_building_prepare(struct sfs_conversation *conversation, struct sfs_message *message)
{
	repair(conversation, message);
	pair_calls(conversation->building, message);
}

/* Writes the message out, takes from it what the session as a whole shows, and releases it. */
static void store(struct sfs_conversation *conversation, struct sfs_item *item,
		  struct sfs_message *message)
{
	struct sfs_meta *meta = &conversation->meta;

	*item = sfs_item_describe(message, conversation->peek ? NULL : conversation->measure);
	sfs_spool_add(&conversation->spool, item, message);
	if (message->former && message->former != item->fingerprint) {
		SFS_PUSH(&conversation->formers,
			 ((struct sfs_former){ item->id, message->former }));
		sfs_building_note_correction(conversation,
					     (size_t)(item - conversation->items.items));
	}
	if (message->unknown_block)
		sfs_unknown_types_add(&conversation->unknown, sfs_str(message->unknown_block), 1);
	if (!meta->created)
		meta->created = message->time;
	meta->updated = SFS_MAX(meta->updated, message->time);
	if (message->model && message->role != SFS_TOOL && !sfs_same(meta->model, message->model))
		sfs_set_string(&meta->model, message->model);
	sfs_usage_add(&meta->usage, &message->usage);
	if (message->kind != SFS_UNSENT)
		sfs_meta_note_words(meta, sfs_message_typed(message));
	if (message->role != SFS_STATE)
		sfs_activity_add(&meta->activity, message->time);
	if (conversation->note_effects)
		conversation->note_effects(&meta->effects, message);
	if (conversation->dossier)
		sfs_dossier_add(conversation->dossier, message);
	sfs_message_release(message);
}

static sfs_id insert(struct sfs_conversation *conversation, struct sfs_message *message)
{
	const struct sfs_item *taken = find(conversation, message->id);
	sfs_id id = message->id;

	if (!id || taken) {
		const uint64_t fingerprint = sfs_message_fingerprint(message);
		const uint64_t words = message->former ? message->former : fingerprint;
		const sfs_id above = sfs_map_number(&conversation->building->interposed,
						    message->parent, message->parent);

		while (!id || taken) {
			if (taken && taken->parent == message->parent &&
			    taken->fingerprint == fingerprint) {
				sfs_message_release(message);
				return id;
			}
			id = sfs_id_from_hash(sfs_hash_number(words ^ id, above));
			taken = find(conversation, id);
		}
	}
	message->id = id;
	sfs_map_insert(&conversation->building->positions, id)->number = conversation->items.count;
	SFS_PUSH(&conversation->items, (struct sfs_item){ 0 });
	store(conversation, &conversation->items.items[conversation->items.count - 1], message);
	return id;
}

static sfs_id insert_gap(struct sfs_conversation *conversation, sfs_id parent)
{
	struct sfs_message gap = { .parent = parent, .role = SFS_SYSTEM, .kind = SFS_GAP };

	sfs_buf_puts(&gap.content, "A record is missing or damaged here; errors.log says why.");
	return insert(conversation, &gap);
}

/* The task still names the subagent. */
static void mark_task(struct sfs_conversation *conversation, struct sfs_message *message)
{
	if (!conversation->meta.subagent || conversation->building->has_task ||
	    !sfs_is_prompt(message->role, message->kind))
		return;
	conversation->building->has_task = true;
	sfs_meta_note_words(&conversation->meta, sfs_buf_str(&message->content));
	sfs_conversation_correct(conversation, message);
	message->kind = SFS_INJECTED;
}

sfs_id sfs_conversation_put(struct sfs_conversation *conversation, struct sfs_message *message)
{
	struct sfs_building *building = conversation->building;

	if (!find(conversation, message->parent))
		message->parent = 0;
	if (building->gap_due)
		message->parent = insert_gap(conversation, message->parent);
	building->gap_due = false;
	sfs_building_prepare(conversation, message);
	mark_task(conversation, message);
	return insert(conversation, message);
}

sfs_id sfs_conversation_append(struct sfs_conversation *conversation, struct sfs_message *message)
{
	message->parent = conversation->tip;
	conversation->tip = sfs_conversation_put(conversation, message);
	return conversation->tip;
}

void sfs_conversation_begin_provisional(struct sfs_conversation *conversation)
{
	conversation->building->provisional = conversation->items.count + 1;
}

void sfs_conversation_withdraw(struct sfs_conversation *conversation)
{
	struct sfs_building *building = conversation->building;

	while (building->provisional && conversation->items.count >= building->provisional)
		sfs_map_remove(&building->positions,
			       conversation->items.items[--conversation->items.count].id);
	if (building->provisional == 1)
		conversation->tip = conversation->meta.created = 0;
	building->provisional = 0;
}

/* Releases `settings`. */
static void append_settings(struct sfs_conversation *conversation, json_object *settings,
			    sfs_time time)
{
	struct sfs_message message = { .role = SFS_STATE, .kind = SFS_SETTINGS, .time = time };

	sfs_json_add(&message.content, settings);
	json_object_put(settings);
	sfs_conversation_append(conversation, &message);
}

/* NULL if nothing is in force, which is noted like any choice. */
static void *choice_at_tip(const struct sfs_conversation *conversation)
{
	const struct sfs_map_slot *noted = NULL;

	for (const struct sfs_item *item = find(conversation, conversation->tip); item && !noted;
	     item = find(conversation, item->parent))
		noted = sfs_map_find(&conversation->building->choices, item->id);
	return noted ? noted->pointer : NULL;
}

void sfs_conversation_choose_model(struct sfs_conversation *conversation,
				   struct sfs_model_choice choice, sfs_time time)
{
	static const char *const keys[] = { "provider", "model", "thinking_level" };
	const char *const values[] = { choice.provider, choice.model, choice.thinking_level };
	uint64_t hashes[SFS_COUNT(keys)] = { 0 };
	void *in_force = choice_at_tip(conversation);
	json_object *changes = NULL;

	if (in_force)
		memcpy(hashes, in_force, sizeof(hashes));
	for (size_t i = 0; i < SFS_COUNT(keys); i++) {
		if (!values[i] || !*values[i] || hashes[i] == sfs_key(values[i]))
			continue;
		hashes[i] = sfs_key(values[i]);
		changes = changes ? changes : json_object_new_object();
		sfs_json_set_text(changes, keys[i], values[i]);
	}
	if (changes) {
		in_force = sfs_arena_alloc(&conversation->building->strings, sizeof(hashes));
		memcpy(in_force, hashes, sizeof(hashes));
		append_settings(conversation, changes, time);
	}
	if (choice.provider && !sfs_same(choice.provider, conversation->meta.provider))
		sfs_set_string(&conversation->meta.provider, choice.provider);
	/* Noting it at every tip keeps the next walk short. */
	if (conversation->tip)
		sfs_map_put(&conversation->building->choices, conversation->tip, in_force);
}

bool sfs_conversation_get(struct sfs_message *out, struct sfs_conversation *conversation, sfs_id id)
{
	const struct sfs_item *item = find(conversation, id);
	const int err = item ? sfs_spool_get(out, &conversation->spool, item) : 0;

	if (!conversation->spool.err)
		conversation->spool.err = err;
	return item && !err;
}

void sfs_conversation_revise(struct sfs_conversation *conversation, struct sfs_message *message)
{
	struct sfs_message old = { 0 };

	if (!sfs_conversation_get(&old, conversation, message->id)) {
		sfs_message_release(message);
		return;
	}
	sfs_usage_subtract(&conversation->meta.usage, &old.usage);
	message->parent = old.parent;
	sfs_message_release(&old);
	sfs_building_prepare(conversation, message);
	store(conversation, find(conversation, message->id), message);
}

uint32_t sfs_conversation_span(const struct sfs_conversation *conversation, sfs_id first,
			       sfs_id last)
{
	const struct sfs_item *start = find(conversation, first);
	uint32_t count = 0;

	for (const struct sfs_item *item = find(conversation, last); start && item && item >= start;
	     item = find(conversation, item->parent)) {
		count += item->role != SFS_STATE;
		if (item == start)
			return count;
	}
	return 0;
}

uint32_t sfs_conversation_count_after(const struct sfs_conversation *conversation, sfs_id before)
{
	const struct sfs_item *item = find(conversation, conversation->tip);
	uint32_t count = 0;

	for (; item && item->id != before; item = find(conversation, item->parent))
		count += item->role != SFS_STATE;
	return item || !before ? count : 0;
}

void sfs_conversation_link(struct sfs_conversation *conversation, struct sfs_str native, sfs_id id)
{
	if (native.len)
		sfs_map_insert(&conversation->building->links, sfs_hash(0, native))->number = id;
	conversation->building->last_linked = id;
}

bool sfs_conversation_linked(const struct sfs_conversation *conversation, struct sfs_str native,
			     sfs_id *out)
{
	const struct sfs_map_slot *slot =
		sfs_map_find(&conversation->building->links, sfs_hash(0, native));

	if (slot && out)
		*out = slot->number;
	return slot != NULL;
}

sfs_id sfs_conversation_follow(struct sfs_conversation *conversation, struct sfs_str native)
{
	const struct sfs_building *building = conversation->building;
	sfs_id id = building->last_linked;

	if (!native.len)
		return 0;
	/* At the very start, the parent is in the session that this one continues. */
	if (!sfs_conversation_linked(conversation, native, &id) && id && !building->gap_due)
		sfs_conversation_damage(conversation,
					"the record that this one follows is missing");
	return id;
}

static void remove_label(struct sfs_conversation *conversation, struct sfs_label wanted,
			 const char *name)
{
	size_t count = 0;

	SFS_EACH (label, &conversation->labels) {
		if (label->is_branch == wanted.is_branch &&
		    (wanted.is_branch ? sfs_same(label->name, name) : label->id == wanted.id))
			free(label->name);
		else
			conversation->labels.items[count++] = *label;
	}
	conversation->labels.count = count;
}

static void set_label(struct sfs_conversation *conversation, struct sfs_label wanted,
		      const char *name)
{
	if (!sfs_map_mark(&conversation->building->labelled,
			  wanted.is_branch ? sfs_key(name) : wanted.id))
		remove_label(conversation, wanted, name);
	sfs_set_string(&wanted.name, name);
	repair_string(conversation, &wanted.name);
	if (wanted.name)
		SFS_PUSH(&conversation->labels, wanted);
}

void sfs_conversation_bookmark(struct sfs_conversation *conversation, const char *name, sfs_id id)
{
	set_label(conversation, (struct sfs_label){ .id = id }, name);
}

void sfs_conversation_name_branch(struct sfs_conversation *conversation, const char *name,
				  sfs_id id)
{
	set_label(conversation, (struct sfs_label){ .id = id, .is_branch = true }, name);
}

void sfs_conversation_at(struct sfs_conversation *conversation, const char *path, uint64_t line)
{
	if (!sfs_same(conversation->building->path, path))
		sfs_set_string(&conversation->building->path, path);
	conversation->building->line = line;
}

void sfs_conversation_warn(struct sfs_conversation *conversation, const char *cause)
{
	const struct sfs_building *building = conversation->building;

	sfs_problems_add(&conversation->problems, building->path ? building->path : "",
			 building->line, cause);
}

void sfs_conversation_damage(struct sfs_conversation *conversation, const char *cause)
{
	sfs_conversation_warn(conversation, cause);
	conversation->building->gap_due = true;
}

/* Ids, times and names are single ASCII words, which a person's or a model's text seldom is. */
static bool holds_text(const char *key, const json_object *value)
{
	const struct sfs_str text = sfs_str_trim(sfs_json_as_str(value));

	if (text.len)
		return sfs_str_contains(text, " ") || sfs_ascii_len(text) < text.len ||
		       sfs_same(key, "text") || sfs_same(key, "content") || sfs_same(key, "prompt");
	SFS_JSON_EACH (element, value)
		if (holds_text(key, element))
			return true;
	SFS_JSON_MEMBERS (member, value)
		if (!sfs_same(sfs_json_key(member), "cwd") &&
		    holds_text(sfs_json_key(member), sfs_json_value(member)))
			return true;
	return false;
}

void sfs_conversation_pass_over(struct sfs_conversation *conversation, struct sfs_str type,
				const json_object *value, const char *const *left_out)
{
	if (!(left_out && sfs_str_is_any(type, left_out)) && holds_text(NULL, value))
		sfs_unknown_types_add(&conversation->unknown, type, 1);
}

int sfs_conversation_settle(struct sfs_conversation *conversation)
{
	repair_string(conversation, &conversation->meta.title);
	sfs_meta_note_title(&conversation->meta);
	/* The gap stays due: the next message to arrive will hang from this same one. */
	conversation->shown_tip = conversation->building->gap_due && conversation->tip
					  ? insert_gap(conversation, conversation->tip)
					  : conversation->tip;

	const int err = sfs_spool_flush(&conversation->spool);

	if (conversation->spool.file)
		sfs_buf_release(&conversation->spool.pending);
	return err;
}
