#include "core/export/normalise.h"

#include <ctype.h>

#include "core/base/map.h"

enum {
	WORD_MAX = 64 /* the longest call id or tool name that the model services take */
};

/* What is known of each message of the original list. */
struct slot {
	size_t first_call; /* of a reply: where its calls start in `answers` */
	size_t caller;	   /* of a result: the index of its reply, plus 1 */
	size_t placed;	   /* the length of the new list when its turn came */
};

struct normaliser {
	struct sfs_export *export;
	struct sfs_messages in, out;
	struct slot *slots;
	SFS_ARRAY(size_t) answers; /* for each call, the index of its result plus 1, or 0 */
	struct sfs_map call_ids;
};

static void claim_call(struct normaliser *self, const struct sfs_map *callers, size_t index)
{
	const char *given = self->in.items[index].tool_call_id;
	const char *id = given ? given : "";
	const struct sfs_map_slot *found = sfs_map_find(callers, sfs_key(id));

	if (!found || !self->answers.items)
		return;

	size_t *answer = &self->answers.items[self->slots[found->number].first_call];

	SFS_EACH (call, &self->in.items[found->number].calls) {
		if (!*answer && sfs_same(call->id, id)) {
			*answer = index + 1;
			self->slots[index].caller = found->number + 1;
			return;
		}
		answer++;
	}
}

/* A result answers the latest call that has its id, since ids do repeat. */
static void match_results(struct normaliser *self)
{
	struct sfs_map callers = { 0 };

	for (size_t i = 0; i < self->in.count; i++) {
		const struct sfs_message *message = &self->in.items[i];

		self->slots[i].first_call = self->answers.count;
		if (message->role == SFS_TOOL)
			claim_call(self, &callers, i);
		if (message->role != SFS_ASSISTANT || message->kind == SFS_COMPACTION)
			continue;
		SFS_EACH (call, &message->calls) {
			sfs_map_insert(&callers, sfs_key(call->id))->number = i;
			SFS_PUSH(&self->answers, 0);
		}
	}
	sfs_map_release(&callers);
}

static void make_word(char *text)
{
	if (strlen(text) > WORD_MAX)
		text[WORD_MAX] = '\0';
	for (; *text; text++)
		if (!(isascii(*text) && isalnum((unsigned char)*text)) && *text != '-')
			*text = '_';
}

static void mend_call(struct normaliser *self, struct sfs_call *call)
{
	make_word(call->id);
	make_word(call->name);
	if (!*call->name)
		sfs_set_string(&call->name, "tool");
	while (!*call->id || !sfs_map_mark(&self->call_ids, sfs_key(call->id))) {
		free(call->id);
		call->id = sfs_sprintf("call_%s", sfs_hex(sfs_random(), 16).text);
	}
	if (*call->arguments != '{') {
		char *wrapped = sfs_sprintf("{\"input\":%s}", call->arguments);

		free(call->arguments);
		call->arguments = wrapped;
	}
}

static void move_out(struct normaliser *self, struct sfs_message *message)
{
	*sfs_messages_add(&self->out) = *message;
	*message = (struct sfs_message){ .role = message->role };
}

static void place_result(struct normaliser *self, const struct sfs_call *call, size_t answer)
{
	struct sfs_message missing = { .role = SFS_TOOL, .is_error = true };
	struct sfs_message *result = answer ? &self->in.items[answer - 1] : &missing;

	if (!answer) {
		sfs_buf_puts(&missing.content, "No result was recorded for this call.");
		sfs_export_warn(self->export, "a call without a result was given an error for one");
	}
	result->kind = SFS_PLAIN;
	sfs_set_string(&result->tool_call_id, call->id);
	sfs_set_string(&result->tool_name, call->name);
	move_out(self, result);
}

static bool is_silent(const struct sfs_message *message)
{
	return !sfs_str_trim(sfs_buf_str(&message->content)).len && !message->calls.count &&
	       !message->attachments.count;
}

/* Reasoning alone is no reply, so it goes to the one that follows. */
static void pass_reasoning_on(struct normaliser *self, size_t index)
{
	struct sfs_buf *reasoning = &self->in.items[index].reasoning;

	if (index + 1 < self->in.count && self->in.items[index + 1].role == SFS_ASSISTANT) {
		struct sfs_buf *next = &self->in.items[index + 1].reasoning;

		sfs_add_paragraph(reasoning, sfs_buf_str(next));
		sfs_buf_release(next);
		*next = *reasoning;
		*reasoning = (struct sfs_buf){ 0 };
	} else if (reasoning->len) {
		sfs_export_warn(self->export, "reasoning that led to no reply was left out");
	}
}

static void place_reply(struct normaliser *self, size_t index)
{
	struct sfs_message *reply = &self->in.items[index];
	struct sfs_call *calls = reply->calls.items;
	const size_t count = reply->calls.count;

	move_out(self, reply);
	for (size_t i = 0; i < count && self->answers.items; i++) {
		mend_call(self, &calls[i]);
		place_result(self, &calls[i],
			     self->answers.items[self->slots[index].first_call + i]);
	}
}

static void place_orphan(struct normaliser *self, struct sfs_message *result)
{
	struct sfs_buf text = { 0 };

	sfs_buf_printf(&text, "[result of %s]", result->tool_name ? result->tool_name : "a tool");
	sfs_add_paragraph(&text, sfs_buf_str(&result->content));
	sfs_buf_release(&result->content);
	result->content = text;
	result->role = SFS_USER;
	result->kind = SFS_INJECTED;
	result->is_error = false;
	sfs_set_string(&result->tool_call_id, NULL);
	sfs_set_string(&result->tool_name, NULL);
	sfs_export_warn(self->export, "a result without a call was written as text");
	move_out(self, result);
}

static uint32_t recount_retained(const struct normaliser *self, size_t index)
{
	size_t first = index;

	for (uint32_t left = self->in.items[index].retains; left && first;)
		left -= self->in.items[--first].role != SFS_STATE;
	if (self->slots[first].caller)
		first = self->slots[first].caller - 1;
	return (uint32_t)(self->out.count - self->slots[first].placed);
}

/* Only the last summary bounds the context, so one that it retains is just more text. */
static void demote_retained_summaries(struct sfs_messages *list, uint32_t retains)
{
	for (size_t i = list->count - retains; i < list->count; i++) {
		if (list->items[i].kind == SFS_COMPACTION) {
			list->items[i].kind = SFS_INJECTED;
			list->items[i].retains = 0;
		}
	}
}

static void spell_out_calls(struct sfs_message *message)
{
	SFS_EACH (call, &message->calls)
		sfs_buf_printf(&message->content, "%s[call of %s: %s]",
			       message->content.len ? "\n\n" : "", call->name, call->arguments);
	while (message->calls.count)
		sfs_message_drop_last_call(message);
}

static void place(struct normaliser *self, size_t index)
{
	struct sfs_message *message = &self->in.items[index];

	self->slots[index].placed = self->out.count;
	if (message->kind == SFS_GAP)
		sfs_export_warn(self->export, "the session has a gap where a record was damaged");
	if (message->kind == SFS_UNSENT)
		sfs_export_warn(self->export, "a prompt that was never sent was left out");
	if (message->role == SFS_STATE || message->kind == SFS_GAP || message->kind == SFS_UNSENT ||
	    self->slots[index].caller)
		return;
	if (message->kind == SFS_COMPACTION) {
		message->role = message->role == SFS_SYSTEM ? SFS_SYSTEM : SFS_USER;
		message->retains = recount_retained(self, index);
		demote_retained_summaries(&self->out, message->retains);
	}
	if (message->role != SFS_ASSISTANT)
		spell_out_calls(message);
	if (message->role == SFS_TOOL)
		place_orphan(self, message);
	else if (is_silent(message))
		pass_reasoning_on(self, index);
	else if (message->role == SFS_ASSISTANT)
		place_reply(self, index);
	else
		move_out(self, message);
}

static void order_times(struct sfs_messages *messages, sfs_time fallback)
{
	sfs_time latest = 0;

	SFS_EACH (message, messages)
		latest = latest ? latest : message->time;
	latest = latest ? latest : fallback;
	SFS_EACH (message, messages)
		latest = message->time = SFS_MAX(latest, message->time);
}

void sfs_export_normalise(struct sfs_export *export)
{
	struct normaliser self = { .export = export, .in = *export->messages };

	self.slots = sfs_alloc((self.in.count + 1) * sizeof(*self.slots));
	SFS_EACH (message, &self.in) {
		if (message->unseen)
			sfs_buf_set_len(&message->content, sfs_message_seen(message).len);
		message->unseen = 0;
	}
	match_results(&self);
	for (size_t i = 0; i < self.in.count; i++)
		place(&self, i);
	order_times(&self.out, export->now);
	*export->messages = self.out;
	sfs_messages_release(&self.in);
	sfs_map_release(&self.call_ids);
	free(self.answers.items);
	free(self.slots);
}
