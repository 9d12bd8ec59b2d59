/*
 * dump-source FORMAT DIR
 * Prints JSON lines: each session under DIR, then its messages and its problems.
 */
#include <stdio.h>

#include "core/agents/agent.h"
#include "core/base/error.h"
#include "core/message/message_json.h"

static void print_line(struct sfs_buf *line)
{
	sfs_buf_puts(line, "}\n");
	fwrite(line->data, 1, line->len, stdout);
	sfs_buf_release(line);
}

static void print_problem(const char *path, uint64_t number, const char *cause)
{
	struct sfs_buf line = { 0 };

	sfs_json_printf(&line, "{'type':'problem'");
	sfs_json_put_text(&line, "path", path);
	sfs_json_put_int(&line, "line", (int64_t)number);
	sfs_json_put_text(&line, "cause", cause);
	print_line(&line);
}

static void print_problems(const struct sfs_problems *problems)
{
	SFS_EACH (problem, problems)
		print_problem(problem->path, problem->line, problem->cause);
}

static void print_session(const struct sfs_conversation *conversation)
{
	json_object *meta = sfs_meta_to_json(&conversation->meta);
	struct sfs_buf line = { 0 };

	sfs_json_printf(&line, "{'type':'session'");
	sfs_json_put_text(&line, "id", conversation->meta.id);
	sfs_json_add_key(&line, "meta");
	sfs_json_add(&line, meta);
	sfs_usage_put(&line, &conversation->meta.usage);
	sfs_message_put_id(&line, "tip", conversation->shown_tip);
	sfs_json_printf(&line, "'labels':{");
	SFS_EACH (label, &conversation->labels)
		sfs_message_put_id(&line, label->name, label->id);
	sfs_buf_putc(&line, '}');
	print_line(&line);
	json_object_put(meta);
}

static void print_message(const struct sfs_message *message, const char *session, bool is_active)
{
	struct sfs_buf line = { 0 };

	sfs_json_printf(&line, "{'type':'message'");
	sfs_json_put_text(&line, "session", session);
	sfs_json_put_flag(&line, "active", is_active);
	sfs_message_put_id(&line, "id", message->id);
	sfs_message_put_id(&line, "parent", message->parent);
	sfs_message_put_fields(&line, message);
	sfs_json_printf(&line, "'attachments':[");
	SFS_EACH (attachment, &message->attachments) {
		sfs_json_add_comma(&line);
		sfs_json_add_str(&line, sfs_str(attachment->media_type));
	}
	sfs_buf_putc(&line, ']');
	print_line(&line);
}

static void print_messages(struct sfs_conversation *conversation)
{
	struct sfs_map active = { 0 };

	for (const struct sfs_item *item =
		     sfs_conversation_find(conversation, conversation->shown_tip);
	     item; item = sfs_conversation_find(conversation, item->parent))
		sfs_map_mark(&active, item->id);
	SFS_EACH (item, &conversation->items) {
		struct sfs_message message = { 0 };

		if (sfs_conversation_get(&message, conversation, item->id))
			print_message(&message, conversation->meta.id,
				      sfs_map_find(&active, item->id));
		sfs_message_release(&message);
	}
	sfs_map_release(&active);
}

static int dump(struct sfs_scan *scan, size_t index)
{
	struct sfs_conversation *conversation = sfs_conversation_new(NULL, NULL);
	const char *path = scan->found.items[index].path;
	const int err = sfs_agent_read(conversation, &scan->found.items[index]);

	if (err) {
		print_problem(path, 0, sfs_error_text(err));
	} else {
		print_session(conversation);
		print_messages(conversation);
		print_problems(&conversation->problems);
		SFS_EACH (part, &conversation->parts)
			sfs_scan_add(scan, path)->part = sfs_strdup(*part);
	}
	sfs_conversation_free(conversation);
	return err;
}

int main(int argc, char **argv)
{
	const struct sfs_agent *agent = argc == 3 ? sfs_agent_find(sfs_str(argv[1])) : NULL;
	bool failed = false;

	if (!agent) {
		fputs("usage: dump-source FORMAT DIR\n", stderr);
		return 2;
	}

	char *root = sfs_layout_locate(&agent->layout, argv[2]);
	struct sfs_scan scan = { .agent = agent, .root = root };

	sfs_agent_scan(&scan);
	print_problems(&scan.skipped);
	for (size_t i = 0; i < scan.found.count; i++)
		failed |= dump(&scan, i) != 0;
	sfs_scan_release(&scan);
	free(root);
	return failed;
}
