#include "core/message/message_json.h"

#include "core/base/error.h"
#include "core/base/json_template.h"

enum {
	KEY_DIGITS = 16
};

void sfs_message_put_id(struct sfs_buf *out, const char *key, sfs_id id)
{
	if (id)
		sfs_json_put_text(out, key, sfs_id_text(id).text);
}

static void put_count(struct sfs_buf *out, const char *key, uint64_t count)
{
	if (count)
		sfs_json_put_int(out, key, (int64_t)SFS_MIN(count, (uint64_t)INT64_MAX));
}

void sfs_usage_put(struct sfs_buf *out, const struct sfs_usage *usage)
{
	if (sfs_usage_is_empty(usage))
		return;
	sfs_json_printf(out, "'usage':{");
	put_count(out, "input_tokens", usage->input);
	put_count(out, "output_tokens", usage->output);
	put_count(out, "cache_read_tokens", usage->cache_read);
	put_count(out, "cache_write_tokens", usage->cache_write);
	put_count(out, "cache_write_1h_tokens", usage->cache_write_1h);
	put_count(out, "reasoning_tokens", usage->reasoning);
	if (usage->cost != 0)
		sfs_json_put_number(out, "cost", usage->cost);
	sfs_buf_putc(out, '}');
}

static uint64_t either_count(const json_object *object, const char *key, const char *other_key)
{
	return sfs_json_get(object, key) ? sfs_json_amount(object, key)
					 : sfs_json_amount(object, other_key);
}

struct sfs_usage sfs_usage_from_json(const json_object *usage)
{
	struct sfs_usage read = {
		.input = either_count(usage, "input_tokens", "prompt_tokens"),
		.output = either_count(usage, "output_tokens", "completion_tokens"),
		.cache_read = either_count(usage, "cache_read_tokens", "cache_read_input_tokens"),
		.cache_write =
			either_count(usage, "cache_write_tokens", "cache_creation_input_tokens"),
		.reasoning = sfs_json_amount(usage, "reasoning_tokens"),
		.cache_write_1h = sfs_json_amount(usage, "cache_write_1h_tokens") +
				  sfs_json_amount(sfs_json_get(usage, "cache_creation"),
						  "ephemeral_1h_input_tokens"),
		.cost = sfs_json_number(usage, "cost"),
	};
	const uint64_t cached =
		sfs_json_amount(sfs_json_get(usage, "prompt_tokens_details"), "cached_tokens");

	if (cached && cached <= read.input) {
		read.input -= cached;
		read.cache_read = cached;
	}
	return read;
}

static void put_calls(struct sfs_buf *out, const struct sfs_message *message)
{
	sfs_json_printf(out, "'tool_calls':[");
	SFS_EACH (call, &message->calls) {
		sfs_json_printf(out, "{");
		sfs_json_put_text(out, "id", *call->id ? call->id : NULL);
		sfs_json_put_text(out, "name", call->name);
		sfs_json_printf(out, "'arguments':%-s}", call->arguments);
	}
	sfs_buf_putc(out, ']');
}

void sfs_message_put_fields(struct sfs_buf *out, const struct sfs_message *message)
{
	if (message->time)
		sfs_json_put_text(out, "time", sfs_time_text(message->time).text);
	sfs_json_put_text(out, "role", sfs_role_name(message->role));
	sfs_json_put_text(out, "kind", sfs_kind_name(message->kind));
	sfs_json_put_str(out, "content", sfs_buf_str(&message->content));
	if (message->said.len)
		sfs_json_put_str(out, "said", sfs_buf_str(&message->said));
	if (message->reasoning.len)
		sfs_json_put_str(out, "reasoning", sfs_buf_str(&message->reasoning));
	if (message->calls.count)
		put_calls(out, message);
	sfs_json_put_text(out, "model", message->model);
	sfs_usage_put(out, &message->usage);
	sfs_json_put_text(out, "tool_call_id", message->tool_call_id);
	sfs_json_put_text(out, "tool_name", message->tool_name);
	if (message->is_error)
		sfs_json_put_flag(out, "is_error", true);
	put_count(out, "keeps", message->retains);
	put_count(out, "unseen_bytes", message->unseen);
}

void sfs_message_read_fields(struct sfs_message *out, const json_object *object)
{
	out->time = sfs_json_time(object, "time");
	sfs_add_paragraph(&out->reasoning, sfs_json_str(object, "reasoning"));
	if (out->role == SFS_TOOL)
		sfs_add_paragraph(&out->said, sfs_json_str(object, "said"));
	sfs_set_string(&out->model, sfs_json_text(object, "model"));
	out->usage = sfs_usage_from_json(sfs_json_get(object, "usage"));
	sfs_set_string(&out->tool_call_id, sfs_json_text(object, "tool_call_id"));
	sfs_set_string(&out->tool_name, sfs_json_text(object, "tool_name"));
	out->is_error = sfs_json_flag(object, "is_error");
	out->retains = (uint32_t)SFS_MIN(sfs_json_amount(object, "keeps"), UINT32_MAX);
}

void sfs_message_put_stored(struct sfs_buf *out, const struct sfs_message *message)
{
	sfs_message_put_fields(out, message);
	if (message->usage_key)
		sfs_json_put_text(out, "usage_key", sfs_hex(message->usage_key, KEY_DIGITS).text);
	if (message->attachments.count) {
		sfs_json_printf(out, "'attachments':[");
		SFS_EACH (attachment, &message->attachments) {
			sfs_json_printf(out, "{");
			sfs_json_put_text(out, "media_type", attachment->media_type);
			sfs_json_put_text(out, "digest", attachment->digest.text);
			sfs_json_put_int(out, "size", (int64_t)attachment->size);
			sfs_buf_putc(out, '}');
		}
		sfs_buf_putc(out, ']');
	}
	sfs_json_printf(out, "'extra':%-s", message->extra);
}

static int read_stored_attachment(struct sfs_message *out, const json_object *stored)
{
	struct sfs_word digest;

	/* The digest names a file, and a journal may have come from elsewhere. */
	if (!sfs_digest_parse(&digest, sfs_json_str(stored, "digest")))
		return sfs_fail(EINVAL, "an attachment has no valid digest");
	sfs_message_attach(out, sfs_json_text(stored, "media_type"), SFS_STR(""));

	struct sfs_attachment *attachment = &out->attachments.items[out->attachments.count - 1];

	attachment->digest = digest;
	attachment->size = sfs_json_amount(stored, "size");
	return 0;
}

int sfs_message_from_stored(struct sfs_message *out, const json_object *object)
{
	if (!sfs_role_parse(sfs_json_str(object, "role"), &out->role))
		return sfs_fail(EINVAL, "a message has no known role");
	sfs_kind_parse(sfs_json_str(object, "kind"), &out->kind);
	sfs_add_paragraph(&out->content, sfs_json_str(object, "content"));
	sfs_message_read_fields(out, object);
	out->unseen = (uint32_t)SFS_MIN(sfs_json_amount(object, "unseen_bytes"), out->content.len);
	sfs_hex_parse(sfs_json_str(object, "usage_key"), KEY_DIGITS, &out->usage_key);
	sfs_message_add_calls(out, sfs_json_get(object, "tool_calls"));
	SFS_JSON_EACH (stored, sfs_json_get(object, "attachments")) {
		const int err = read_stored_attachment(out, stored);

		if (err)
			return err;
	}
	if (sfs_json_first_member(sfs_json_get(object, "extra")))
		out->extra = sfs_json_print(sfs_json_get(object, "extra"));
	return 0;
}
