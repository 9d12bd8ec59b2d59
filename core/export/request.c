#include "core/export/request.h"

#include "core/base/error.h"
#include "core/export/flat.h"
#include "core/message/message_json.h"

static bool is_pdf(const struct sfs_attachment *attachment)
{
	return sfs_same(attachment->media_type, "application/pdf");
}

bool sfs_request_accepts(const struct sfs_attachment *attachment)
{
	static const char *const images[] = { "image/png", "image/jpeg", "image/gif",
					      "image/webp" };

	for (size_t i = 0; i < SFS_COUNT(images); i++)
		if (sfs_same(attachment->media_type, images[i]))
			return true;
	return is_pdf(attachment);
}

/* Leaves what a model would be sent now, less what the service would refuse. */
static int prepare(struct sfs_export *export, const char *title, bool results_take_media)
{
	const int err = sfs_export_prepare(export, "request", title);

	if (err)
		return err;
	sfs_export_cut_to_context(export);
	SFS_EACH (message, export->messages) {
		const bool takes_media = message->role == SFS_USER ||
					 (message->role == SFS_TOOL && results_take_media);

		if (message->reasoning.len)
			sfs_export_cannot_hold(export, "reasoning");
		sfs_export_drop_attachments(export, message,
					    takes_media ? sfs_request_accepts : NULL);
	}
	return 0;
}

static void open_message(struct sfs_buf *out, enum sfs_role role)
{
	sfs_json_printf(out, "\n{'role':%s", sfs_role_name(role));
}

static void put_text_block(struct sfs_buf *out, struct sfs_str text)
{
	if (sfs_str_trim(text).len)
		sfs_json_printf(out, "{'type':'text','text':%.*s}", SFS_STR_ARG(text));
}

static void put_openai_media(struct sfs_buf *out, const struct sfs_attachment *attachment)
{
	const char *type = is_pdf(attachment) ? "file" : "image_url";

	sfs_json_printf(out, "{'type':%s,%s:{'filename':%s", type, type,
			is_pdf(attachment) ? "document.pdf" : NULL);
	sfs_export_put_data_url(out, is_pdf(attachment) ? "file_data" : "url", attachment);
	sfs_buf_puts(out, "}}");
}

static void put_openai_call(struct sfs_buf *out, const struct sfs_call *call,
			    SFS_UNUSED size_t index)
{
	sfs_json_printf(out, "{'id':%s,'type':'function','function':{'name':%s,'arguments':%s}}",
			call->id, call->name, call->arguments);
}

static void put_openai_message(struct sfs_buf *out, const struct sfs_message *message)
{
	open_message(out, message->role);
	if (message->role == SFS_TOOL)
		sfs_json_put_text(out, "tool_call_id", message->tool_call_id);
	if (message->attachments.count) {
		sfs_json_printf(out, "'content':[");
		put_text_block(out, sfs_buf_str(&message->content));
		SFS_EACH (attachment, &message->attachments)
			put_openai_media(out, attachment);
		sfs_buf_putc(out, ']');
	} else if (message->content.len || !message->calls.count) {
		sfs_json_put_str(out, "content", sfs_buf_str(&message->content));
	} else {
		sfs_json_printf(out, "'content':null");
	}
	sfs_flat_put_calls(out, message, put_openai_call);
	sfs_buf_putc(out, '}');
}

int sfs_openai_write(struct sfs_buf *out, struct sfs_export *export)
{
	const int err = prepare(export, "a request to OpenAI", false);

	if (err)
		return err;
	sfs_buf_puts(out, "{\"messages\":[");
	SFS_EACH (message, export->messages) {
		if (message->is_error)
			sfs_export_cannot_hold(export, "the mark on a result that is an error");
		put_openai_message(out, message);
	}
	sfs_buf_puts(out, "\n]}\n");
	return 0;
}

void sfs_anthropic_put_content(struct sfs_buf *out, const struct sfs_message *message)
{
	sfs_json_printf(out, "'content':[");
	put_text_block(out, sfs_buf_str(&message->content));
	SFS_EACH (attachment, &message->attachments) {
		sfs_json_printf(out, "{'type':%s,'source':{'type':'base64','media_type':%s",
				is_pdf(attachment) ? "document" : "image", attachment->media_type);
		sfs_export_put_base64(out, "data", attachment);
		sfs_buf_puts(out, "}}");
	}
	SFS_EACH (call, &message->calls)
		sfs_export_put_call(out, "tool_use", "input", call);
	sfs_buf_putc(out, ']');
}

/* The results of one reply share a turn. Returns the index after them. */
static size_t put_anthropic_results(struct sfs_buf *out, const struct sfs_messages *list, size_t at)
{
	sfs_json_printf(out, "'content':[");
	for (; at < list->count && list->items[at].role == SFS_TOOL; at++) {
		sfs_json_printf(out, "{'type':'tool_result','tool_use_id':%s,'is_error':%-s",
				list->items[at].tool_call_id,
				list->items[at].is_error ? "true" : NULL);
		if (list->items[at].is_error &&
		    !sfs_str_trim(sfs_buf_str(&list->items[at].content)).len)
			sfs_buf_puts(&list->items[at].content, "The tool failed."); /* required */
		sfs_anthropic_put_content(out, &list->items[at]);
		sfs_buf_putc(out, '}');
	}
	sfs_buf_putc(out, ']');
	return at;
}

/* Returns how many messages at the start went into it. */
static size_t put_anthropic_system(struct sfs_buf *out, const struct sfs_messages *list)
{
	size_t count = 0;

	while (count + 1 < list->count && list->items[count].role == SFS_SYSTEM)
		count++;
	if (!count)
		return 0;
	sfs_json_printf(out, "'system':[");
	for (size_t i = 0; i < count; i++)
		put_text_block(out, sfs_buf_str(&list->items[i].content));
	sfs_buf_putc(out, ']');
	return count;
}

int sfs_anthropic_write(struct sfs_buf *out, struct sfs_export *export)
{
	const struct sfs_messages *list = export->messages;
	const int err = prepare(export, "a request to Anthropic", true);

	if (err)
		return err;
	sfs_buf_putc(out, '{');

	size_t at = put_anthropic_system(out, list);

	sfs_json_printf(out, "'messages':[");
	if (list->items[at].role == SFS_ASSISTANT) {
		sfs_export_warn(export, "a prompt was put before the first reply");
		open_message(out, SFS_USER);
		sfs_buf_puts(out, ",\"content\":\"Continue.\"}");
	}
	while (at < list->count) {
		const enum sfs_role role = list->items[at].role;

		if (role == SFS_SYSTEM)
			sfs_export_warn(export, "a later system message was written as the user's");
		open_message(out, role == SFS_ASSISTANT ? SFS_ASSISTANT : SFS_USER);
		if (role == SFS_TOOL)
			at = put_anthropic_results(out, list, at);
		else
			sfs_anthropic_put_content(out, &list->items[at++]);
		sfs_buf_putc(out, '}');
	}
	sfs_buf_puts(out, "\n]}\n");
	return 0;
}

static void read_system(struct sfs_messages *out, const json_object *content)
{
	struct sfs_message *message = sfs_messages_add(out);

	message->role = SFS_SYSTEM;
	sfs_message_add_blocks(message, content, NULL);
}

int sfs_request_read(struct sfs_messages *out, const json_object *body)
{
	const json_object *list = sfs_json_is_array(body) ? body : sfs_json_get(body, "messages");
	const json_object *system = sfs_json_get(body, "system");

	if (sfs_json_as_str(system).len)
		read_system(out, system);
	SFS_JSON_EACH (block, system)
		read_system(out, block);
	for (size_t i = 0; i < sfs_json_count(list); i++) {
		const int err = sfs_messages_from_written(out, sfs_json_at(list, i));

		if (err)
			return sfs_fail_within(err, "message %zu", i + 1);
	}
	return 0;
}
