#include "core/views/calls.h"

#include "core/agents/calls.h"
#include "core/base/path.h"
#include "core/base/utf8.h"
#include "core/context/plan.h"
#include "core/context/todos.h"
#include "core/message/diff.h"

enum {
	SUBJECT_COLUMNS = 120,
	CAUSE_COLUMNS = 80
};

struct teller {
	const struct sfs_excerpt *excerpt;
	json_object *tasks; /* the to-do list, as the calls so far have left it */
};

void sfs_add_literal(struct sfs_buf *out, struct sfs_str text)
{
	struct sfs_buf line = { 0 };

	sfs_utf8_add_line(&line, text, SIZE_MAX);
	for (size_t i = 0; i < line.len; i++) {
		const bool starts_word = !i || line.data[i - 1] == ' ';

		if (strchr("\\`*[<", line.data[i]) || (line.data[i] == '_' && starts_word))
			sfs_buf_putc(out, '\\');
		sfs_buf_putc(out, line.data[i]);
	}
	sfs_buf_release(&line);
}

/* A command may be a list of words. */
static void add_words(struct sfs_buf *out, const json_object *value)
{
	sfs_buf_add_str(out, sfs_json_as_str(value));
	SFS_JSON_EACH (word, value)
		if (sfs_json_is_string(word))
			sfs_buf_printf(out, "%s ", sfs_json_as_text(word));
}

static const char *within(const char *path, const char *cwd)
{
	const char *inside = cwd ? sfs_path_within(path, cwd) : NULL;

	return inside && *inside ? inside : path;
}

/* The argument that the tool's row names, or else one whose name promises most, or the first. */
static void find_subject(struct sfs_buf *out, const struct sfs_call *call, const char *cwd)
{
	static const char *const telling[] = { "command",   "cmd",  "pattern",	   "query", "url",
					       "file_path", "path", "description", NULL };
	struct sfs_buf words = { 0 };
	json_object *arguments;
	const struct sfs_tool *tool = sfs_call_tool(&arguments, call);

	if (!arguments)
		sfs_json_parse(&arguments, sfs_str(call->arguments));
	add_words(&words, arguments);
	if (tool && (tool->path || tool->text))
		add_words(&words, sfs_json_get(arguments, tool->path ? tool->path : tool->text));
	for (const char *const *key = telling; *key && !words.len; key++)
		add_words(&words, sfs_json_get(arguments, *key));
	SFS_JSON_MEMBERS (member, arguments)
		if (!words.len)
			add_words(&words, sfs_json_value(member));
	sfs_utf8_add_line(out, sfs_str(within(sfs_buf_str(&words).data, cwd)), SUBJECT_COLUMNS);
	json_object_put(arguments);
	sfs_buf_release(&words);
}

/* Each edit after the first opens with "@@", and with its file if the call has several. */
static void add_edits(struct sfs_buf *out, const struct sfs_edits *edits, bool names_files,
		      const char *cwd)
{
	SFS_EACH (edit, edits) {
		if (out->len || names_files) {
			sfs_buf_puts(out, names_files ? "@@ " : "@@");
			sfs_utf8_add_line(out, sfs_str(names_files ? within(edit->path, cwd) : ""),
					  SIZE_MAX);
			sfs_buf_putc(out, '\n');
		}
		if (edit->kind == SFS_EDIT_DELETE)
			sfs_buf_puts(out, "\\ deleted\n");
		if (edit->kind == SFS_EDIT_MOVE) {
			sfs_buf_puts(out, "\\ moved to ");
			sfs_utf8_add_line(out, sfs_str(within(sfs_buf_str(&edit->text).data, cwd)),
					  SIZE_MAX);
			sfs_buf_putc(out, '\n');
		}
		if (sfs_diff_add_edit(out, edit))
			sfs_buf_puts(out, "\\ this edit cannot be shown\n");
	}
}

static void tell_edits(struct sfs_told_call *told, const char *cwd)
{
	struct sfs_edits edits = { 0 };
	struct sfs_map files = { 0 };
	struct sfs_buf paths = { 0 };

	sfs_call_edits(&edits, told->call);
	SFS_EACH (edit, &edits)
		if (sfs_map_mark(&files, sfs_key(edit->path)))
			sfs_buf_printf(&paths, "%s%s", paths.len ? ", " : "",
				       within(edit->path, cwd));
	sfs_utf8_add_line(&told->subject, sfs_buf_str(&paths), SUBJECT_COLUMNS);
	if (!told->result || !told->result->is_error)
		add_edits(&told->diff, &edits, files.count > 1, cwd);
	sfs_buf_release(&paths);
	sfs_map_release(&files);
	sfs_edits_release(&edits);
}

/* What stands inside, if `text` is one <element>. */
static struct sfs_str unwrapped(struct sfs_str text)
{
	const size_t name = sfs_str_span(sfs_str_skip(text, 1), SFS_LETTERS "_-");
	char *closing = sfs_sprintf("</%.*s>", (int)name, name ? text.data + 1 : "");

	if (name && sfs_str_starts(text, "<") && sfs_str_take_end(&text, closing))
		text = sfs_str_skip(text, name + strlen("<>"));
	free(closing);
	return text;
}

static void tell_outcome(struct sfs_told_call *told)
{
	const struct sfs_message *result = told->result;
	const struct sfs_str text =
		result ? sfs_str_trim(sfs_buf_str(&result->content)) : SFS_STR("");
	const size_t lines = sfs_str_count(text, '\n') + 1;

	sfs_buf_puts(&told->outcome, !result ? "no result" : result->is_error ? "failed" : "ok");
	if (result && result->is_error && text.len) {
		sfs_buf_puts(&told->outcome, ": ");
		sfs_utf8_add_line(&told->outcome, unwrapped(text), CAUSE_COLUMNS);
	} else if (lines > 1 && !told->diff.len && !told->checklist.len) {
		sfs_buf_printf(&told->outcome, ", %zu lines", lines);
	}
}

static void add_task(struct sfs_buf *out, const json_object *task)
{
	sfs_buf_puts(out, sfs_json_is(task, "status", "completed") ? "- [x] " : "- [ ] ");
	sfs_add_literal(out, sfs_json_str(task, "title"));
	if (sfs_json_is(task, "status", "in_progress"))
		sfs_buf_puts(out, " *(in progress)*");
	if (sfs_json_is(task, "status", "cancelled"))
		sfs_buf_puts(out, " *(cancelled)*");
	sfs_buf_putc(out, '\n');
}

static void tell_todos(struct teller *teller, struct sfs_told_call *told)
{
	const struct sfs_message alone = { .calls = { (struct sfs_call *)told->call, 1 } };
	const enum sfs_todo_effect effect = sfs_todos_effect(&alone);

	if (effect == SFS_TODO_NONE)
		return;

	json_object *before = sfs_json_copy(effect == SFS_TODO_AMENDS ? teller->tasks : NULL);

	sfs_todos_apply(teller->tasks, &alone);
	for (size_t i = 0; i < sfs_json_count(teller->tasks); i++)
		if (!sfs_json_equal(sfs_json_at(teller->tasks, i), sfs_json_at(before, i)))
			add_task(&told->checklist, sfs_json_at(teller->tasks, i));
	json_object_put(before);
}

/* Later calls name these by number. Their words are not the excerpt's to show. */
static json_object *earlier_tasks(const struct sfs_excerpt *excerpt)
{
	const uint32_t first = excerpt->numbers.count ? excerpt->numbers.items[0] : 0;
	json_object *tasks = json_object_new_array();
	json_object *plan;

	sfs_plan_read(&plan, excerpt->origin->state->graph,
		      first > 1 ? sfs_path_message(excerpt->origin->tip, first - 1) : NULL);
	while (sfs_json_count(tasks) < sfs_plan_count(plan).total) {
		char *title = sfs_sprintf("task %zu", sfs_json_count(tasks) + 1);
		json_object *task = json_object_new_object();

		sfs_json_set_text(task, "id", title + strlen("task "));
		sfs_json_set_text(task, "title", title);
		sfs_json_push(tasks, task);
		free(title);
	}
	json_object_put(plan);
	return tasks;
}

/* A result answers the latest call that has its id. */
static void pair_results(struct sfs_told_calls *out, const struct sfs_excerpt *excerpt)
{
	struct sfs_map latest = { 0 };

	SFS_EACH (message, &excerpt->messages) {
		const uint64_t at = sfs_map_number(
			&latest, sfs_hash(0, sfs_str(message->tool_call_id)), SIZE_MAX);

		if (message->role == SFS_TOOL && at < out->count && !out->items[at].result)
			out->items[at].result = message;
		SFS_EACH (call, &message->calls) {
			sfs_map_insert(&latest, sfs_key(call->id))->number = out->count;
			SFS_PUSH(out, (struct sfs_told_call){ call });
		}
	}
	sfs_map_release(&latest);
}

void sfs_tell_calls(struct sfs_told_calls *out, const struct sfs_excerpt *excerpt)
{
	struct teller teller = { excerpt, earlier_tasks(excerpt) };

	pair_results(out, excerpt);
	SFS_EACH (told, out) {
		tell_todos(&teller, told);
		tell_edits(told, excerpt->meta.cwd);
		if (!told->checklist.len && !told->subject.len)
			find_subject(&told->subject, told->call, excerpt->meta.cwd);
		tell_outcome(told);
	}
	json_object_put(teller.tasks);
}

void sfs_told_calls_release(struct sfs_told_calls *calls)
{
	SFS_EACH (told, calls) {
		sfs_buf_release(&told->subject);
		sfs_buf_release(&told->outcome);
		sfs_buf_release(&told->diff);
		sfs_buf_release(&told->checklist);
	}
	free(calls->items);
	*calls = (struct sfs_told_calls){ 0 };
}
