#include "core/views/jsonl.h"

#include <inttypes.h>

#include "core/base/error.h"
#include "core/base/json_template.h"
#include "core/message/message_json.h"
#include "core/views/markdown.h"
#include "core/views/parse.h"

static void put_attachments(struct sfs_buf *out, const struct sfs_message *message, uint32_t n)
{
	sfs_json_printf(out, "'attachments':[");
	SFS_EACH (attachment, &message->attachments) {
		sfs_json_printf(out, "{");
		sfs_json_put_text(out, "name", sfs_attachment_name(attachment, n).text);
		sfs_json_put_text(out, "media_type", attachment->media_type);
		sfs_buf_putc(out, '}');
	}
	sfs_buf_putc(out, ']');
}

void sfs_jsonl_add(struct sfs_buf *out, const struct sfs_message *message, uint32_t n)
{
	struct sfs_str extra = sfs_str(message->extra);

	sfs_buf_putc(out, '{');
	if (n)
		sfs_json_put_int(out, "n", n);
	sfs_message_put_id(out, "id", message->id);
	sfs_message_put_id(out, "parent", message->parent);
	sfs_message_put_id(out, "origin", message->origin);
	sfs_message_put_fields(out, message);
	if (message->attachments.count)
		put_attachments(out, message, n);
	if (sfs_str_take(&extra, "{") && sfs_str_take_end(&extra, "}") && sfs_str_trim(extra).len) {
		sfs_buf_putc(out, ',');
		sfs_buf_add_str(out, extra);
	}
	sfs_buf_puts(out, "}\n");
}

typedef int (*take_fn)(void *context, const json_object *object, struct sfs_str raw);

/* Values may span lines, as jq prints them, or share one. */
static int each_value(struct sfs_str text, uint64_t line, take_fn take, void *context)
{
	for (const char *counted = text.data; (text = sfs_str_trim(text)).len;) {
		const struct sfs_str start = text;
		json_object *object;

		line += sfs_str_count((struct sfs_str){ counted, (size_t)(start.data - counted) },
				      '\n');
		counted = start.data;

		int err = sfs_json_take(&object, &text);

		/* A list of messages, as an API takes them, stands for its elements. */
		for (size_t i = 0; !err && i < sfs_json_count(object); i++)
			err = take(context, sfs_json_at(object, i), SFS_STR(""));
		if (!err && !sfs_json_count(object))
			err = take(context, object,
				   sfs_str_trim(sfs_str_head(start, start.len - text.len)));
		json_object_put(object);
		if (err)
			return sfs_fail(err == -ENODATA ? EINVAL : -err, "line %" PRIu64 ": %s",
					line, sfs_error_text(err));
	}
	return 0;
}

static int take_written(void *context, const json_object *object, SFS_UNUSED struct sfs_str raw)
{
	struct sfs_messages *messages = context;
	const int err = sfs_messages_from_written(messages, object);

	if (!err)
		sfs_message_note_unattached(&messages->items[messages->count - 1], object);
	return err;
}

int sfs_parse_jsonl(struct sfs_messages *out, struct sfs_str text, uint64_t first_line)
{
	return each_value(text, first_line, take_written, out);
}

struct planner {
	struct sfs_steps *steps;
	const struct sfs_state *state;
};

static bool is_untouched(const struct sfs_message *original, uint32_t n, struct sfs_str raw)
{
	struct sfs_buf line = { 0 };

	sfs_jsonl_add(&line, original, n);

	const bool same = sfs_str_equal(sfs_str_trim_end(sfs_buf_str(&line)), raw);

	sfs_buf_release(&line);
	return same;
}

/* A line names its attachments; their bytes come from the message it was rendered from. */
static int reattach(struct sfs_message *message, const json_object *object,
		    struct sfs_message *original, const struct sfs_graph *graph,
		    const struct sfs_node *node)
{
	SFS_JSON_EACH (listed, sfs_json_get(object, "attachments")) {
		SFS_EACH (attachment, &original->attachments) {
			if (!sfs_str_ends(sfs_json_str(listed, "name"),
					  sfs_attachment_name(attachment, 0).text +
						  SFS_NUMBER_WIDTH))
				continue;

			const int err = sfs_graph_load_attachment(attachment, graph, node);

			if (err)
				return err;
			sfs_message_attach(message, attachment->media_type,
					   sfs_buf_str(&attachment->data));
			break;
		}
	}
	return 0;
}

static bool is_same_message(const struct sfs_message *message, const struct sfs_node *node)
{
	const struct sfs_item item = sfs_item_describe(message, NULL);

	return sfs_items_agree(&item, &node->item);
}

static int add_changed(const struct planner *planner, const json_object *object,
		       struct sfs_message *original, const struct sfs_node *node)
{
	struct sfs_messages written = { 0 };
	int err = node ? sfs_messages_from_written(&written, object)
		       : take_written(&written, object, SFS_STR(""));

	if (written.count != 1)
		node = NULL;
	SFS_EACH (message, &written) {
		if (node) {
			err = reattach(message, object, original, planner->state->graph, node);
			message->usage_key = original->usage_key;
			if (sfs_str_equal(sfs_buf_str(&message->content),
					  sfs_buf_str(&original->content)))
				message->unseen = original->unseen;
		}
		sfs_steps_add(planner->steps, node,
			      node && is_same_message(message, node) ? NULL : message);
	}
	sfs_messages_release(&written);
	return err;
}

static int take_saved(void *context, const json_object *object, struct sfs_str raw)
{
	const struct planner *planner = context;
	const struct sfs_node *node =
		sfs_graph_find(planner->state->graph, sfs_id_parse(sfs_json_str(object, "id")));
	struct sfs_message original = { 0 };

	if (node && node->item.role == SFS_STATE)
		node = NULL;

	int err = node ? sfs_graph_load(&original, planner->state->graph, node) : 0;

	if (!err && node && is_untouched(&original, node->n, raw))
		sfs_steps_add(planner->steps, node, NULL);
	else if (!err)
		err = add_changed(planner, object, &original, node);
	sfs_message_release(&original);
	return err;
}

int sfs_plan_jsonl(struct sfs_steps *out, const struct sfs_state *state,
		   SFS_UNUSED const struct sfs_node *tip, const void *saved)
{
	struct planner planner = { out, state };

	return each_value(((const struct sfs_saved *)saved)->text, 1, take_saved, &planner);
}
