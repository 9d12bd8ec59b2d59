#include "core/message/message.h"

#include "core/base/base64.h"

#define MEDIA_TYPE_MAX 127

static const char *const role_names[] = {
	[SFS_USER] = "user", [SFS_ASSISTANT] = "assistant", [SFS_SYSTEM] = "system",
	[SFS_TOOL] = "tool", [SFS_STATE] = "state",
};

static const char *const kind_names[] = {
	[SFS_INJECTED] = "injected",
	[SFS_COMPACTION] = "compaction",
	[SFS_BRANCH_SUMMARY] = "branch-summary",
	[SFS_UNSENT] = "unsent",
	[SFS_GAP] = "gap",
	[SFS_SETTINGS] = "settings",
	[SFS_PLAN] = "plan",
};

sfs_id sfs_id_parse(struct sfs_str text)
{
	sfs_id id = 0;

	sfs_hex_parse(text, SFS_ID_DIGITS, &id);
	return id;
}

const char *sfs_role_name(enum sfs_role role)
{
	return role_names[role];
}

const char *sfs_kind_name(enum sfs_kind kind)
{
	return kind_names[kind];
}

bool sfs_role_parse(struct sfs_str name, enum sfs_role *out)
{
	for (size_t i = 0; i < SFS_COUNT(role_names); i++) {
		if (sfs_str_is_nocase(name, role_names[i])) {
			*out = (enum sfs_role)i;
			return true;
		}
	}
	return false;
}

bool sfs_kind_parse(struct sfs_str name, enum sfs_kind *out)
{
	for (size_t i = SFS_INJECTED; i < SFS_COUNT(kind_names); i++) {
		if (sfs_str_is(name, kind_names[i])) {
			*out = (enum sfs_kind)i;
			return true;
		}
	}
	return false;
}

void sfs_add_paragraph(struct sfs_buf *field, struct sfs_str text)
{
	if (field->len && text.len)
		sfs_buf_puts(field, "\n\n");
	if (text.len)
		sfs_buf_add_str(field, text);
}

void sfs_message_add_call(struct sfs_message *message, const char *id, const char *name,
			  const json_object *arguments)
{
	const struct sfs_str quoted = sfs_str_trim(sfs_json_as_str(arguments));
	json_object *inner = NULL;

	if (sfs_str_starts(quoted, "{") && !sfs_json_parse(&inner, quoted))
		arguments = inner;

	const struct sfs_call call = { sfs_strdup(id ? id : ""), sfs_strdup(name ? name : ""),
				       arguments ? sfs_json_print(arguments) : sfs_strdup("{}") };

	SFS_PUSH(&message->calls, call);
	json_object_put(inner);
}

static bool is_media_type(struct sfs_str text)
{
	return text.len <= MEDIA_TYPE_MAX && sfs_str_count(text, '/') == 1 &&
	       sfs_str_span(text, SFS_LETTERS SFS_DIGITS "+-./") == text.len;
}

/* Takes `data` over. */
static void attach(struct sfs_message *message, struct sfs_str media_type, struct sfs_buf data)
{
	if (!is_media_type(media_type))
		media_type = SFS_STR("application/octet-stream");

	const struct sfs_attachment attachment = {
		.media_type = sfs_strndup(media_type.data, media_type.len),
		.digest = sfs_digest(sfs_buf_str(&data)),
		.size = data.len,
		.data = data,
	};

	SFS_PUSH(&message->attachments, attachment);
}

void sfs_message_attach(struct sfs_message *message, const char *media_type, struct sfs_str data)
{
	struct sfs_buf copy = { 0 };

	sfs_buf_add_str(&copy, data);
	attach(message, sfs_str(media_type), copy);
}

bool sfs_message_attach_encoded(struct sfs_message *message, const char *media_type,
				struct sfs_str text)
{
	struct sfs_str type = sfs_str(media_type);
	struct sfs_buf data = { 0 };
	struct sfs_str header;

	if (sfs_str_take(&text, "data:") &&
	    !(sfs_str_split(&text, ',', &header) && sfs_str_ends(header, ";base64") &&
	      sfs_str_split(&header, ';', &type)))
		return false;
	if (!sfs_base64_decode(&data, text) || !data.len) {
		sfs_buf_release(&data);
		return false;
	}
	attach(message, type, data);
	return true;
}

bool sfs_is_image(const struct sfs_attachment *attachment)
{
	return sfs_str_starts(sfs_str(attachment->media_type), "image/");
}

void sfs_message_drop_attachment(struct sfs_message *message, size_t index)
{
	struct sfs_attachment *attachment = &message->attachments.items[index];

	free(attachment->media_type);
	sfs_buf_release(&attachment->data);
	message->attachments.count--;
	memmove(attachment, attachment + 1,
		(message->attachments.count - index) * sizeof(*attachment));
}

void sfs_message_set_extra(struct sfs_message *message, const char *key, json_object *value)
{
	json_object *extra = NULL;

	if (!message->extra || sfs_json_parse(&extra, sfs_str(message->extra)))
		extra = json_object_new_object();
	sfs_json_set(extra, key, value);
	free(message->extra);
	message->extra = sfs_json_print(extra);
	json_object_put(extra);
}

bool sfs_message_is_empty(const struct sfs_message *message)
{
	return !message->content.len && !message->reasoning.len && !message->calls.count &&
	       !message->attachments.count;
}

struct sfs_str sfs_message_typed(const struct sfs_message *message)
{
	return sfs_buf_str(sfs_is_prompt(message->role, message->kind) ? &message->content
								       : &message->said);
}

struct sfs_message sfs_message_in_chat(const struct sfs_message *message)
{
	struct sfs_message words = *message;

	if (message->said.len)
		return (struct sfs_message){ .id = message->id,
					     .parent = message->parent,
					     .origin = message->origin,
					     .time = message->time,
					     .content = message->said };
	words.reasoning.len = 0;
	words.calls.count = 0;
	return words;
}

uint64_t sfs_message_fingerprint(const struct sfs_message *message)
{
	uint64_t hash = sfs_hash(message->is_error, sfs_str(sfs_role_name(message->role)));

	hash = sfs_hash(hash, sfs_str(sfs_kind_name(message->kind)));
	hash = sfs_hash(hash, sfs_message_seen(message));
	hash = sfs_hash(hash, sfs_buf_str(&message->reasoning));
	hash = sfs_hash(hash, sfs_str(message->tool_call_id));
	hash = sfs_hash(hash, sfs_str(message->tool_name));
	SFS_EACH (call, &message->calls) {
		hash = sfs_hash(hash, sfs_str(call->id));
		hash = sfs_hash(hash, sfs_str(call->name));
		hash = sfs_hash(hash, sfs_str(call->arguments));
	}
	SFS_EACH (attachment, &message->attachments) {
		hash = sfs_hash(hash, sfs_str(attachment->media_type));
		hash = sfs_hash(hash, sfs_str(attachment->digest.text));
	}
	return hash;
}

void sfs_message_drop_last_call(struct sfs_message *message)
{
	const struct sfs_call *call = &message->calls.items[--message->calls.count];

	free(call->id);
	free(call->name);
	free(call->arguments);
}

void sfs_message_release(struct sfs_message *message)
{
	while (message->calls.count)
		sfs_message_drop_last_call(message);
	while (message->attachments.count)
		sfs_message_drop_attachment(message, message->attachments.count - 1);
	free(message->calls.items);
	free(message->attachments.items);
	sfs_buf_release(&message->content);
	sfs_buf_release(&message->reasoning);
	sfs_buf_release(&message->said);
	SFS_EACH (evidence, &message->evidence)
		json_object_put(evidence->holder);
	free(message->evidence.items);
	free(message->prints.items);
	free(message->unknown_block);
	free(message->model);
	free(message->tool_call_id);
	free(message->tool_name);
	free(message->extra);
	*message = (struct sfs_message){ 0 };
}

struct sfs_message *sfs_messages_add(struct sfs_messages *list)
{
	SFS_PUSH(list, (struct sfs_message){ 0 });
	return &list->items[list->count - 1];
}

void sfs_messages_release(struct sfs_messages *list)
{
	SFS_EACH (message, list)
		sfs_message_release(message);
	free(list->items);
	*list = (struct sfs_messages){ 0 };
}

bool sfs_usage_is_empty(const struct sfs_usage *usage)
{
	return !usage->input && !usage->output && !usage->cache_read && !usage->cache_write &&
	       !usage->reasoning && usage->cost == 0;
}

/* Unsigned arithmetic wraps, so a sign of -1 takes away. */
static void accumulate(struct sfs_usage *total, const struct sfs_usage *usage, int sign)
{
	total->input += usage->input * (uint64_t)sign;
	total->output += usage->output * (uint64_t)sign;
	total->cache_read += usage->cache_read * (uint64_t)sign;
	total->cache_write += usage->cache_write * (uint64_t)sign;
	total->cache_write_1h += usage->cache_write_1h * (uint64_t)sign;
	total->reasoning += usage->reasoning * (uint64_t)sign;
	total->cost += usage->cost * sign;
}

void sfs_usage_add(struct sfs_usage *total, const struct sfs_usage *usage)
{
	accumulate(total, usage, 1);
}

void sfs_usage_subtract(struct sfs_usage *total, const struct sfs_usage *usage)
{
	accumulate(total, usage, -1);
}
