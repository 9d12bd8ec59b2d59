/*
 * What is typed during a turn waits in a queue, whose records stand outside the tree. A queued
 * prompt may come back as a record of the tree, and then that one is shown. Otherwise it is shown
 * before the first reply that saw it, or else, as unsent, before the next prompt.
 */
#include "core/agents/claude_code/private.h"

#include "core/message/message_json.h"

enum {
	QUEUE_MAX = 256 /* entries compared with a record, so that a flood takes no square time */
};

/* Several queued prompts can be sent as one, and one that was taken back can be lengthened. */
static bool has_prompt(struct sfs_str text, const struct sfs_claude_queued *entry)
{
	const struct sfs_str prompt = sfs_str_trim(sfs_buf_str(&entry->prompt.content));
	const char *at = prompt.len ? memmem(text.data, text.len, prompt.data, prompt.len) : NULL;

	if (!at || entry->fate == SFS_CLAUDE_TAKEN_BACK)
		return at != NULL;
	return (at == text.data || at[-1] == '\n') &&
	       (at + prompt.len == text.data + text.len || at[prompt.len] == '\n');
}

static void enqueue(struct sfs_claude_reader *reader, const json_object *record)
{
	struct sfs_claude_queued entry = { .prompt.time = sfs_json_time(record, "timestamp") };
	struct sfs_message *prompt = &entry.prompt;
	struct sfs_buf typed = { 0 };
	struct sfs_buf injected = { 0 };

	sfs_message_add_blocks(prompt, sfs_json_get(record, "content"), NULL);
	prompt->id =
		sfs_id_from_hash(sfs_hash((uint64_t)prompt->time, sfs_buf_str(&prompt->content)));
	if (sfs_unwrap(&typed, &injected, sfs_buf_str(&prompt->content),
		       sfs_claude_code.wrappers) &&
	    !typed.len)
		prompt->kind = SFS_INJECTED;
	entry.is_shown = sfs_message_is_empty(prompt);
	for (size_t i = 0; !prompt->kind && i < SFS_MIN(reader->queue.count, QUEUE_MAX); i++) {
		struct sfs_claude_queued *earlier = &reader->queue.items[i];

		if (earlier->fate == SFS_CLAUDE_TAKEN_BACK) {
			earlier->is_shown |= has_prompt(sfs_buf_str(&prompt->content), earlier);
			earlier->fate = SFS_CLAUDE_DROPPED;
		}
	}
	SFS_PUSH(&reader->queue, entry);
	sfs_buf_release(&typed);
	sfs_buf_release(&injected);
}

/* The oldest that waits, with `text` unless that is empty; or NULL. */
static struct sfs_claude_queued *find_waiting(const struct sfs_claude_reader *reader,
					      struct sfs_str text)
{
	for (size_t i = 0; i < SFS_MIN(reader->queue.count, QUEUE_MAX); i++) {
		struct sfs_claude_queued *entry = &reader->queue.items[i];

		if (entry->fate == SFS_CLAUDE_WAITING &&
		    (!text.len || sfs_str_equal(text, sfs_buf_str(&entry->prompt.content))))
			return entry;
	}
	return NULL;
}

void sfs_claude_queue_read(struct sfs_claude_reader *reader, const json_object *record)
{
	const struct sfs_str operation = sfs_json_str(record, "operation");
	const struct sfs_str text = sfs_json_str(record, "content");
	struct sfs_claude_queued *entry = find_waiting(reader, text);

	if (sfs_str_is(operation, "enqueue") || (!entry && text.len)) {
		enqueue(reader, record);
		entry = &reader->queue.items[reader->queue.count - 1];
		/* Where it leaves the queue unseen, a record of the tree has already had it. */
		entry->is_shown |=
			sfs_str_is(operation, "remove") || sfs_str_is(operation, "dequeue");
	}
	if (entry && !sfs_str_is(operation, "enqueue"))
		entry->fate = sfs_str_is(operation, "remove")	 ? SFS_CLAUDE_TAKEN_IN
			      : sfs_str_is(operation, "dequeue") ? SFS_CLAUDE_DEQUEUED
								 : SFS_CLAUDE_TAKEN_BACK;
}

/* Says that a record of the tree shows `text`, and gives whether that was in the queue. */
bool sfs_claude_queue_note_shown(struct sfs_claude_reader *reader, struct sfs_str text)
{
	struct sfs_map noted = { 0 }; /* the same words typed twice are two prompts */

	text = sfs_str_trim(text);
	for (size_t i = 0; text.len && i < SFS_MIN(reader->queue.count, QUEUE_MAX); i++) {
		struct sfs_claude_queued *entry = &reader->queue.items[i];

		if (!entry->is_shown && has_prompt(text, entry))
			entry->is_shown = sfs_map_mark(
				&noted, sfs_hash(0, sfs_buf_str(&entry->prompt.content)));
	}

	const bool was_queued = noted.count;

	sfs_map_release(&noted);
	return was_queued;
}

static enum sfs_kind kind_of(const struct sfs_claude_queued *entry)
{
	return entry->prompt.kind || entry->fate == SFS_CLAUDE_TAKEN_IN ? entry->prompt.kind
									: SFS_UNSENT;
}

/* Shows those that were taken in or dropped, and the others that were queued before `until`. */
static void flush(struct sfs_claude_place *place, sfs_time until)
{
	struct sfs_claude_reader *reader = place->reader;
	size_t count = 0;

	SFS_EACH (entry, &reader->queue) {
		if (entry->is_shown) {
			sfs_message_release(&entry->prompt);
		} else if (entry->fate == SFS_CLAUDE_TAKEN_IN ||
			   entry->fate == SFS_CLAUDE_DROPPED || entry->prompt.time <= until ||
			   reader->queue.count > QUEUE_MAX) {
			entry->prompt.kind = kind_of(entry);
			sfs_claude_interpose(place, &entry->prompt);
		} else {
			reader->queue.items[count++] = *entry;
		}
	}
	reader->queue.count = count;
}

void sfs_claude_queue_before_reply(struct sfs_claude_place *place)
{
	flush(place, -1);
}

void sfs_claude_queue_before_prompt(struct sfs_claude_place *place)
{
	flush(place, sfs_json_time(place->record, "timestamp"));
	place->turn = 0;
}

/* The file may go on, and the active path only ever grows, so these wait on a branch. */
void sfs_claude_queue_pause(const struct sfs_claude_reader *reader,
			    struct sfs_conversation *conversation)
{
	sfs_id last = conversation->tip;

	SFS_EACH (entry, &reader->queue) {
		if (entry->is_shown || entry->prompt.kind)
			continue;

		struct sfs_message copy = { .id = entry->prompt.id,
					    .parent = last,
					    .time = entry->prompt.time,
					    .kind = SFS_UNSENT };

		sfs_add_paragraph(&copy.content, sfs_buf_str(&entry->prompt.content));
		last = sfs_conversation_put(conversation, &copy);
	}
	if (!conversation->tip)
		conversation->tip = last;
	else if (last != conversation->tip)
		sfs_conversation_name_branch(conversation, "unsent", last);
}
