#include "core/views/brief.h"

#include "core/views/calls.h"
#include "core/views/markdown.h"

enum {
	TASK_AMONG = 4 /* a subagent's task is among its first so many messages */
};

/* Few agents record which call started a subagent, but all give it that call's words. */
struct task {
	uint64_t words; /* a hash of them */
	sfs_time time;
	char *subagent; /* its name; NULL once a call has been linked to it */
};

typedef SFS_ARRAY(struct task) task_list;

void sfs_cut_to_chat(struct sfs_message *message)
{
	const struct sfs_message words = sfs_message_in_chat(message);

	if (message->said.len) {
		message->said = (struct sfs_buf){ 0 };
		sfs_message_release(message);
		*message = words;
		return;
	}
	sfs_buf_release(&message->reasoning);
	while (message->calls.count)
		sfs_message_drop_last_call(message);
}

static void add_tasks_of(task_list *tasks, const struct sfs_state *subagent,
			 const struct sfs_mask *mask)
{
	struct sfs_meta meta = { 0 };

	sfs_meta_copy(&meta, &subagent->meta);
	if (mask)
		sfs_mask_meta(&meta, mask, NULL);
	for (uint32_t n = 1; n <= TASK_AMONG; n++) {
		const struct sfs_node *node = sfs_path_message(subagent->current->tip, n);
		struct sfs_message message = { 0 };

		if (!node || node->item.role != SFS_USER ||
		    sfs_graph_load(&message, subagent->graph, node))
			continue;
		if (mask)
			sfs_mask_message(&message, mask, NULL);
		SFS_PUSH(tasks,
			 ((struct task){ sfs_hash(0, sfs_str_trim(sfs_buf_str(&message.content))),
					 meta.created, sfs_strdup(meta.name) }));
		sfs_message_release(&message);
	}
	sfs_meta_release(&meta);
}

static int compare_times(const void *a, const void *b)
{
	return SFS_COMPARE(((const struct task *)a)->time, ((const struct task *)b)->time);
}

static task_list find_tasks(const struct sfs_excerpt *excerpt)
{
	struct sfs_states subagents = { 0 };
	task_list tasks = { 0 };

	excerpt->origin->find_subagents(&subagents, excerpt->origin->context);
	SFS_EACH (subagent, &subagents) {
		add_tasks_of(&tasks, *subagent, excerpt->mask);
		sfs_state_drop(*subagent);
	}
	free(subagents.items);
	SFS_SORT(&tasks, compare_times);
	return tasks;
}

/* Of subagents with the same task, a call started the first that is no older than its reply. */
static struct task *find_task(const task_list *tasks, const json_object *value, sfs_time time)
{
	const struct sfs_str text = sfs_str_trim(sfs_json_as_str(value));
	const uint64_t words = sfs_hash(0, text);
	struct task *found = NULL;

	SFS_EACH (task, tasks)
		if (text.len && task->subagent && task->words == words &&
		    (!found || found->time < time))
			found = task;
	return found;
}

static void add_link(struct sfs_buf *out, const task_list *tasks, const struct sfs_call *call,
		     sfs_time time, bool is_masked)
{
	json_object *arguments = NULL;

	if (tasks->count)
		sfs_json_parse(&arguments, sfs_str(call->arguments));
	SFS_JSON_MEMBERS (member, arguments) {
		struct task *task = find_task(tasks, sfs_json_value(member), time);

		if (!task)
			continue;

		const bool needs_brackets = strpbrk(task->subagent, " ()") != NULL;

		sfs_buf_printf(out, ", [subagent](%s" SFS_BRIEF_CHILDREN "/%s/slices/brief%s.md%s)",
			       needs_brackets ? "<" : "", task->subagent,
			       is_masked ? ",redacted" : "", needs_brackets ? ">" : "");
		sfs_set_string(&task->subagent, NULL);
		break;
	}
	json_object_put(arguments);
}

static void add_code(struct sfs_buf *out, struct sfs_str line)
{
	const size_t ticks = sfs_markdown_longest_backticks(line) + 1;

	sfs_buf_putc(out, ' ');
	sfs_markdown_add_backticks(out, ticks);
	sfs_buf_printf(out, ticks > 1 ? " %.*s " : "%.*s", SFS_STR_ARG(line));
	sfs_markdown_add_backticks(out, ticks);
}

static void add_diff(struct sfs_buf *out, struct sfs_str diff)
{
	const size_t fence = SFS_MAX(sfs_markdown_longest_backticks(diff) + 1, strlen("```"));

	sfs_buf_puts(out, "\n\n");
	sfs_markdown_add_backticks(out, fence);
	sfs_buf_puts(out, "diff\n");
	sfs_buf_add_str(out, diff);
	sfs_markdown_add_backticks(out, fence);
}

struct writer {
	struct sfs_excerpt *excerpt;
	struct sfs_told_calls calls;
	const struct sfs_told_call *next;
	task_list tasks;
	bool is_in_list; /* the text so far ends with a call's line */
};

static void add_call(struct sfs_buf *out, struct writer *writer, sfs_time time)
{
	const struct sfs_told_call *told = writer->next++;
	struct sfs_str checklist = sfs_buf_str(&told->checklist);

	sfs_buf_set_len(out, sfs_str_trim_end(sfs_buf_str(out)).len);
	sfs_buf_puts(out, !out->len ? "- **" : writer->is_in_list ? "\n- **" : "\n\n- **");
	sfs_add_literal(out, sfs_str(*told->call->name ? told->call->name : "call"));
	sfs_buf_puts(out, "**");
	if (told->subject.len)
		add_code(out, sfs_buf_str(&told->subject));
	sfs_buf_puts(out, " → ");
	sfs_add_literal(out, sfs_buf_str(&told->outcome));
	add_link(out, &writer->tasks, told->call, time, writer->excerpt->mask != NULL);
	for (struct sfs_str line; sfs_str_split(&checklist, '\n', &line);)
		sfs_buf_printf(out, "\n  %.*s", SFS_STR_ARG(line));
	if (told->diff.len)
		add_diff(out, sfs_buf_str(&told->diff));
	writer->is_in_list = !told->diff.len;
}

/* Gives each reply its calls as text. One that says nothing itself adds them to the one before. */
static void add_calls(struct writer *writer)
{
	struct sfs_message *host = NULL;

	SFS_EACH (message, &writer->excerpt->messages) {
		if (message->role == SFS_TOOL && !message->said.len && !message->calls.count)
			continue;
		if (!host || host->role != message->role || message->attachments.count ||
		    sfs_str_trim(sfs_buf_str(&message->content)).len) {
			host = message;
			writer->is_in_list = false;
		}
		for (size_t i = 0; i < message->calls.count; i++)
			add_call(&host->content, writer, message->time);
	}
}

static bool is_left(const struct sfs_message *message)
{
	return message->role != SFS_TOOL &&
	       (sfs_str_trim(sfs_buf_str(&message->content)).len || message->attachments.count);
}

void sfs_brief_flatten(struct sfs_excerpt *excerpt)
{
	struct writer writer = { excerpt };
	size_t count = 0;

	if (!excerpt->is_brief)
		return;
	sfs_tell_calls(&writer.calls, excerpt);
	writer.next = writer.calls.items;
	if (writer.calls.count)
		writer.tasks = find_tasks(excerpt);
	add_calls(&writer);
	sfs_told_calls_release(&writer.calls);
	SFS_EACH (task, &writer.tasks)
		free(task->subagent);
	free(writer.tasks.items);

	for (size_t i = 0; i < excerpt->messages.count; i++) {
		struct sfs_message *message = &excerpt->messages.items[i];

		sfs_cut_to_chat(message);
		if (!is_left(message)) {
			sfs_message_release(message);
			continue;
		}
		excerpt->messages.items[count] = *message;
		excerpt->numbers.items[count++] = excerpt->numbers.items[i];
	}
	excerpt->messages.count = excerpt->numbers.count = count;
	excerpt->is_brief = false;
}
