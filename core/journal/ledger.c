#include "core/journal/ledger.h"

#include "core/base/error.h"
#include "core/message/message_json.h"
#include "core/message/name.h"

enum {
	LOGGED_MAX = 200
};

static struct sfs_stored *find_message(const struct sfs_ledger *ledger, sfs_id id)
{
	const struct sfs_map_slot *slot = sfs_map_find(&ledger->positions, id);

	return slot ? &ledger->messages.items[slot->number] : NULL;
}

const struct sfs_stored *sfs_ledger_message(const struct sfs_ledger *ledger, sfs_id id)
{
	return find_message(ledger, id);
}

const struct sfs_register *sfs_ledger_register(const struct sfs_ledger *ledger, const char *group,
					       const char *name)
{
	if (!ledger->registers.count)
		return NULL;

	struct sfs_buf key = { 0 };

	sfs_buf_puts(&key, group);
	sfs_buf_putc(&key, '/');
	sfs_buf_puts(&key, name);

	const struct sfs_register *reg = sfs_map_get(&ledger->by_key, sfs_key(key.data));

	sfs_buf_release(&key);
	return reg;
}

json_object *sfs_ledger_value(const struct sfs_ledger *ledger, const char *group, const char *name)
{
	const struct sfs_register *reg = sfs_ledger_register(ledger, group, name);

	return reg ? sfs_register_value(reg) : NULL;
}

static void describe_loss(struct sfs_message *out)
{
	*out = (struct sfs_message){ .role = SFS_SYSTEM, .kind = SFS_GAP };
	sfs_buf_puts(&out->content,
		     "A journal entry is missing or damaged here; sesfs check says which.");
}

static struct sfs_item lost_item(const struct sfs_ledger *ledger)
{
	struct sfs_message gap;

	describe_loss(&gap);

	const struct sfs_item item = sfs_item_describe(&gap, ledger->measure);

	sfs_message_release(&gap);
	return item;
}

static void add_stored(struct sfs_ledger *ledger, struct sfs_stored stored)
{
	stored.item.flags |= SFS_ITEM_IN_JOURNAL;
	sfs_map_insert(&ledger->positions, stored.item.id)->number = ledger->messages.count;
	SFS_PUSH(&ledger->messages, stored);
}

static sfs_id last_message(const struct sfs_ledger *ledger)
{
	const struct sfs_stored *all = ledger->messages.items;

	return all && ledger->messages.count ? all[ledger->messages.count - 1].item.id : 0;
}

/* Stands a gap in for a message that others name but whose entry is gone. */
static void require_message(struct sfs_ledger *ledger, sfs_id id, sfs_id parent)
{
	if (!id || find_message(ledger, id))
		return;

	struct sfs_stored stand_in = { .item = lost_item(ledger) };

	stand_in.item.id = id;
	stand_in.item.parent = parent;
	if (parent && !find_message(ledger, parent))
		stand_in.item.parent = last_message(ledger);
	add_stored(ledger, stand_in);
}

static void note_written(struct sfs_meta *written, const struct sfs_message *message)
{
	sfs_usage_add(&written->usage, &message->usage);
	if (message->model)
		sfs_set_string(&written->model, message->model);
}

/* The message that the member `key` of an entry's message names. */
static sfs_id named_id(const struct sfs_ledger *ledger, const struct sfs_entry *entry,
		       const json_object *object, const char *key)
{
	return sfs_aliases_resolve(&ledger->aliases, &entry->frame,
				   sfs_id_parse(sfs_json_str(object, key)));
}

/* A message without a role is a copy, and shares the text of its origin. */
static int describe(struct sfs_stored *out, struct sfs_ledger *ledger,
		    const struct sfs_entry *entry, const json_object *object)
{
	const sfs_id origin = sfs_id_parse(sfs_json_str(object, "origin"));
	struct sfs_message message = { 0 };

	if (origin && !sfs_json_get(object, "role")) {
		const struct sfs_stored *original =
			find_message(ledger, named_id(ledger, entry, object, "origin"));

		out->item = original ? original->item : lost_item(ledger);
		out->item.flags &= (uint16_t)~SFS_ITEM_SAVED;
		out->item.origin = origin;
		out->is_adopted = original && original->is_adopted;
		out->is_copy = true;
		return 0;
	}

	const int err = sfs_message_from_stored(&message, object);

	if (!err) {
		out->item = sfs_item_describe(&message, ledger->measure);
		out->item.origin = origin;
		out->item.offset = entry->offset;
		out->item.length = (uint32_t)entry->length;
		out->output = message.usage.output;
		out->is_adopted = sfs_json_flag(object, "adopted");
		sfs_meta_note_words(&ledger->written, sfs_message_typed(&message));
		if (message.role != SFS_STATE)
			sfs_activity_add(&ledger->written.activity, message.time);
		if (ledger->note_effects)
			ledger->note_effects(&ledger->written.effects, &message);
		if (!origin && !sfs_json_get(object, "edits") && !out->is_adopted)
			note_written(&ledger->written, &message);
	}
	sfs_message_release(&message);
	return err;
}

/*
 * Two machines may each adopt their own version of one message, and then the later gives way.
 * Returns the message that `item` repeats or fills in, or NULL if it is new.
 */
static struct sfs_stored *place_adopted(struct sfs_ledger *ledger, const struct sfs_entry *entry,
					struct sfs_item *item)
{
	const sfs_id written = item->id;
	struct sfs_stored *holder;

	while ((holder = find_message(ledger, item->id)) && holder->item.length &&
	       (holder->item.fingerprint != item->fingerprint ||
		holder->item.parent != item->parent))
		sfs_item_give_way(item, &holder->item);
	if (item->id != written) {
		sfs_aliases_add(&ledger->aliases, &entry->frame, written, item->id);
		SFS_PUSH(&ledger->kept_tips, item->id);
	}
	return holder;
}

/*
 * Version 0.1.0 gave no origin to an agent's changed message, so two machines' copies of it would
 * count as two. Its id shows which of its siblings it is a version of.
 */
static void infer_origin(struct sfs_ledger *ledger, struct sfs_stored *stored)
{
	struct sfs_item *item = &stored->item;
	const struct sfs_stored *original = find_message(ledger, item->origin);

	if (original && original->item.origin && original->is_adopted)
		item->origin = original->item.origin;
	if (!stored->is_adopted)
		return;

	uint64_t *youngest = &sfs_map_insert(&ledger->youngest, item->parent)->number;

	stored->elder = (uint32_t)*youngest;
	*youngest = ledger->messages.count + 1;
	for (uint32_t next = stored->elder; next && !item->origin;
	     next = ledger->messages.items[next - 1].elder) {
		const struct sfs_item *sibling = &ledger->messages.items[next - 1].item;
		struct sfs_item version = *item;

		version.id = sibling->origin ? sibling->origin : sibling->id;
		sfs_item_give_way(&version, sibling);
		if (version.id == item->id)
			item->origin = version.origin;
	}
}

static int take_message(struct sfs_ledger *ledger, const struct sfs_entry *entry,
			const json_object *object)
{
	const sfs_id id = sfs_id_parse(sfs_json_str(object, "id"));
	const sfs_id parent = named_id(ledger, entry, object, "parent");
	const char *saved_to = sfs_json_text(object, "save");
	struct sfs_stored *earlier = find_message(ledger, id);
	struct sfs_stored stored = { .saved_to = saved_to ? sfs_key(saved_to) : 0 };

	if (!id || id == parent)
		return sfs_fail(EINVAL, "a message has no valid id");
	if (earlier && earlier->item.length && !sfs_json_flag(object, "revises") &&
	    !sfs_json_flag(object, "adopted"))
		return 0;

	const int err = describe(&stored, ledger, entry, object);

	if (err)
		return err;
	stored.item.id = id;
	stored.item.parent = parent;
	stored.item.flags |= SFS_ITEM_IN_JOURNAL | (saved_to ? SFS_ITEM_SAVED : 0);
	if (sfs_json_flag(object, "adopted")) {
		earlier = place_adopted(ledger, entry, &stored.item);
		stored.gave_way = stored.item.id != id || (earlier && earlier->gave_way);
		/* A reply's usage grows after its words are complete. */
		if (earlier && earlier->item.length && earlier->output >= stored.output)
			return 0;
	}
	if (earlier) {
		stored.item.parent = earlier->item.parent;
		stored.item.origin =
			earlier->item.origin ? earlier->item.origin : stored.item.origin;
		stored.elder = earlier->elder;
		*earlier = stored;
		ledger->revisions++;
	} else {
		require_message(ledger, parent, sfs_id_parse(sfs_json_str(object, "above")));
		infer_origin(ledger, &stored);
		add_stored(ledger, stored);
	}
	return 0;
}

static const char *intern(struct sfs_ledger *ledger, const char *word)
{
	struct sfs_map_slot *slot = sfs_map_insert(&ledger->words, sfs_key(word));

	if (!slot->pointer)
		slot->pointer = sfs_arena_copy(&ledger->strings, word, strlen(word));
	return slot->pointer;
}

static const char *logged_value(struct sfs_ledger *ledger, const json_object *value)
{
	struct sfs_str text = sfs_json_as_str(value);

	if (json_object_is_type(value, json_type_boolean))
		return json_object_get_boolean(value) ? "true" : "false";
	if (!text.data)
		text = sfs_json_str(value, "name");
	return text.data && text.len <= LOGGED_MAX
		       ? sfs_arena_copy(&ledger->strings, text.data, text.len)
		       : NULL;
}

static struct sfs_register *open_register(struct sfs_ledger *ledger, const char *key,
					  uint64_t clock)
{
	struct sfs_map_slot *slot = sfs_map_insert(&ledger->by_key, sfs_key(key));

	if (!slot->pointer) {
		struct sfs_register *reg = sfs_alloc(sizeof(*reg));

		reg->key = sfs_strdup(key);
		reg->first_clock = clock;
		slot->pointer = reg;
		SFS_PUSH(&ledger->registers, reg);
		if (sfs_str_starts(sfs_str(key), "meta/"))
			SFS_PUSH(&ledger->meta_registers, reg);
		if (sfs_str_starts(sfs_str(key), "left/"))
			SFS_PUSH(&ledger->left_registers, reg);
	}
	return slot->pointer;
}

static bool is_replaced(const struct sfs_head *head, const json_object *replaces)
{
	SFS_JSON_EACH (sum, replaces)
		if (sfs_str_is(sfs_json_as_str(sum), sfs_hex(head->sum, SFS_SUM_DIGITS).text))
			return true;
	return false;
}

static json_object *join_notes(const struct sfs_register *reg)
{
	struct sfs_strings seen = { 0 };
	struct sfs_buf text = { 0 };

	SFS_EACH (head, &reg->heads)
		if (*sfs_json_as_text(head->value))
			sfs_strings_add_once(&seen, sfs_json_as_text(head->value));
	SFS_EACH (note, &seen) {
		if (text.len && text.data[text.len - 1] != '\n')
			sfs_buf_putc(&text, '\n');
		sfs_buf_puts(&text, *note);
	}

	json_object *joined = text.len ? sfs_json_new_str(sfs_buf_str(&text)) : NULL;

	sfs_buf_release(&text);
	sfs_strings_release(&seen);
	return joined;
}

static json_object *join_tags(const struct sfs_register *reg)
{
	json_object *joined = json_object_new_array();

	SFS_EACH (head, &reg->heads)
		SFS_JSON_EACH (tag, head->value)
			sfs_json_push(joined, json_object_get(tag));
	return joined;
}

/* Notes and tags written on two machines at once all show, until the next write replaces them. */
static void join_heads(struct sfs_register *reg)
{
	json_object_put(reg->joined);
	reg->joined = NULL;
	if (reg->heads.count > 1 && sfs_str_starts(sfs_str(reg->key), "note/"))
		reg->joined = join_notes(reg);
	else if (reg->heads.count > 1 && sfs_same(reg->key, "meta/tags"))
		reg->joined = join_tags(reg);
}

uint64_t sfs_tips_digest(const json_object *tips)
{
	uint64_t digest = 0;

	SFS_JSON_MEMBERS (tip, tips)
		digest ^=
			sfs_hash(sfs_key(sfs_json_key(tip)), sfs_json_as_str(sfs_json_value(tip)));
	return digest;
}

static void note_keep(struct sfs_ledger *ledger, const struct sfs_head *head)
{
	const char *manifest = sfs_json_text(head->value, "manifest");
	const char *copy = sfs_json_text(head->value, "copy");
	struct sfs_keeping line = {
		.manifest = manifest ? sfs_arena_copy(&ledger->strings, manifest, strlen(manifest))
				     : NULL,
		.copy = copy ? intern(ledger, copy) : NULL,
		.tips = sfs_tips_digest(sfs_json_get(head->value, "tips")),
		.time = head->time,
		.is_apart = sfs_json_flag(head->value, "apart"),
	};

	sfs_hex_parse(sfs_json_str(head->value, "stamp"), SFS_STAMP_DIGITS, &line.stamp);
	SFS_PUSH(&ledger->keepings, line);
	SFS_JSON_MEMBERS (tip, sfs_json_get(head->value, "tips"))
		SFS_PUSH(&ledger->kept_tips, sfs_id_parse(sfs_json_as_str(sfs_json_value(tip))));
}

static void take_write(struct sfs_ledger *ledger, struct sfs_head head, const char *what,
		       const json_object *write)
{
	struct sfs_register *reg = open_register(ledger, sfs_json_text(write, "key"), head.clock);
	const struct sfs_log_line line = {
		.time = head.time,
		.what = what,
		.key = reg->key,
		.before = reg->heads.count ? logged_value(ledger, sfs_register_winner(reg)->value)
					   : NULL,
		.after = logged_value(ledger, sfs_json_get(write, "value")),
	};
	size_t count = 0;

	SFS_PUSH(&ledger->log, line);
	SFS_EACH (old, &reg->heads) {
		if (is_replaced(old, sfs_json_get(write, "replaces")))
			json_object_put(old->value);
		else
			reg->heads.items[count++] = *old;
	}
	reg->heads.count = count;
	head.value = json_object_get(sfs_json_get(write, "value"));
	SFS_PUSH(&reg->heads, head);
	join_heads(reg);
	if (sfs_same(reg->key, "session/kept"))
		note_keep(ledger, &head);
	if (sfs_str_starts(sfs_str(reg->key), "tip/"))
		require_message(ledger, sfs_id_parse(sfs_json_as_str(head.value)),
				last_message(ledger));
}

static int take_entry(void *context, const struct sfs_entry *entry)
{
	struct sfs_ledger *ledger = context;
	const json_object *message = sfs_json_get(entry->object, "message");
	const char *what = sfs_json_text(entry->object, "what");
	const int err = message ? take_message(ledger, entry, message) : 0;
	const struct sfs_head head = { .sum = entry->frame.sum,
				       .clock = entry->frame.clock,
				       .time = sfs_json_time(entry->object, "time") };

	ledger->digest = sfs_hash_number(ledger->digest, entry->frame.sum);
	if (!what) {
		sfs_aliases_pass_on(&ledger->aliases, &entry->frame);
		return err;
	}
	sfs_aliases_apply(&ledger->aliases, &entry->frame, sfs_json_get(entry->object, "set"));
	SFS_JSON_EACH (write, sfs_json_get(entry->object, "set"))
		if (sfs_json_str(write, "key").len)
			take_write(ledger, head, intern(ledger, what), write);
	ledger->changes += !sfs_same(what, "adopt");
	if (sfs_same(what, "switch") || sfs_same(what, "discard"))
		ledger->last_switch = head.clock;
	if (message) {
		ledger->writes++;
		ledger->written.updated = SFS_MAX(ledger->written.updated, head.time);
	}
	ledger->last_change = SFS_MAX(ledger->last_change, head.time);
	return err;
}

static void forget_entries(void *context)
{
	sfs_ledger_release(context);
}

struct sfs_journal_reader sfs_ledger_reader(struct sfs_ledger *ledger)
{
	return (struct sfs_journal_reader){ .restart = forget_entries,
					    .entry = take_entry,
					    .context = ledger };
}

void sfs_ledger_release(struct sfs_ledger *ledger)
{
	SFS_EACH (reg, &ledger->registers) {
		SFS_EACH (head, &(*reg)->heads)
			json_object_put(head->value);
		json_object_put((*reg)->joined);
		free((*reg)->heads.items);
		free((*reg)->key);
		free(*reg);
	}
	free(ledger->registers.items);
	free(ledger->meta_registers.items);
	free(ledger->left_registers.items);
	free(ledger->messages.items);
	free(ledger->log.items);
	free(ledger->keepings.items);
	free(ledger->kept_tips.items);
	sfs_aliases_release(&ledger->aliases);
	sfs_meta_release(&ledger->written);
	sfs_map_release(&ledger->positions);
	sfs_map_release(&ledger->by_key);
	sfs_map_release(&ledger->words);
	sfs_map_release(&ledger->youngest);
	sfs_arena_release(&ledger->strings);
	*ledger = (struct sfs_ledger){ .measure = ledger->measure,
				       .note_effects = ledger->note_effects,
				       .revisions = ledger->revisions + 1 };
}

int sfs_ledger_load(struct sfs_message *out, int journal_fd, const struct sfs_item *item)
{
	json_object *entry = NULL;
	int err = 0;

	if (item->length)
		err = sfs_journal_load(&entry, journal_fd, item->offset, item->length);
	else
		describe_loss(out);
	if (entry)
		err = sfs_message_from_stored(out, sfs_json_get(entry, "message"));
	if (err)
		sfs_message_release(out);
	json_object_put(entry);
	return err;
}
