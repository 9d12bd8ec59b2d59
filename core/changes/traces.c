#include "core/changes/traces.h"

#include "core/agents/calls.h"
#include "core/base/path.h"
#include "core/changes/heredocs.h"

enum {
	REPLIES_BACK = 16,  /* within which a result has its call */
	MESSAGES_BACK = 400 /* within which a file's earlier lines are looked for */
};

static const struct sfs_call *call_in(const struct sfs_message *reply, const char *id)
{
	SFS_EACH (call, &reply->calls)
		if (sfs_str_is(sfs_str(id), call->id))
			return call;
	return NULL;
}

int sfs_find_caller(const struct sfs_node **out, struct sfs_message *reply,
		    const struct sfs_graph *graph, const struct sfs_node *node, const char *call_id)
{
	*out = NULL;
	for (int left = REPLIES_BACK; node && left; node = node->parent) {
		if (!(node->item.flags & SFS_ITEM_HAS_CALLS))
			continue;

		const int err = sfs_graph_load(reply, graph, node);

		if (err || call_in(reply, call_id)) {
			*out = err ? NULL : node;
			return err;
		}
		sfs_message_release(reply);
		left--;
	}
	return 0;
}

/* One call may name a file from the session's directory, and another in full. */
static bool may_be_same(const char *a, const char *b)
{
	return sfs_same(sfs_path_name(a), sfs_path_name(b)) &&
	       (sfs_str_ends(sfs_str(a), b) || sfs_str_ends(sfs_str(b), a));
}

/* Agents number the lines that they read, as "  12→", "12\t", "12: " or "00012| ". */
static void add_read_lines(struct sfs_prints *out, struct sfs_str text)
{
	struct sfs_buf bare = { 0 };

	sfs_prints_add(out, text);
	for (struct sfs_str line; sfs_str_split(&text, '\n', &line);) {
		line = sfs_str_skip(line, sfs_str_span(line, " " SFS_DIGITS));
		if (!sfs_str_take(&line, "→"))
			line = sfs_str_skip(line, SFS_MIN(sfs_str_span(line, "|:."), 1));
		sfs_buf_add_str(&bare, line);
		sfs_buf_putc(&bare, '\n');
	}
	sfs_prints_add(out, sfs_buf_str(&bare));
	sfs_buf_release(&bare);
}

static void add_seen_by(struct sfs_prints *out, const struct sfs_call *call,
			const struct sfs_message *result, const char *path)
{
	struct sfs_edits edits = { 0 };
	json_object *arguments;
	const struct sfs_tool *tool = sfs_call_tool(&arguments, call);

	if (tool)
		sfs_edits_read(&edits, tool, arguments);
	if (tool && tool->use == SFS_TOOL_READS &&
	    may_be_same(sfs_json_text(arguments, tool->path), path))
		add_read_lines(out, sfs_buf_str(&result->content));
	SFS_EACH (edit, &edits)
		if (may_be_same(edit->path, path))
			sfs_prints_add(out, sfs_buf_str(&edit->text));
	sfs_edits_release(&edits);
	json_object_put(arguments);
}

/* Adds the lines of a file that the agent had read or written before the reply `node`. */
static int add_seen(struct sfs_prints *out, const struct sfs_graph *graph,
		    const struct sfs_node *node, const char *path)
{
	struct sfs_messages results = { 0 }; /* of the reply that comes next, going back */
	int err = 0;

	for (int left = MESSAGES_BACK; !err && (node = node->parent) && left; left--) {
		struct sfs_message reply = { 0 };

		if (node->item.role == SFS_TOOL && !(node->item.flags & SFS_ITEM_ERROR))
			err = sfs_graph_load(sfs_messages_add(&results), graph, node);
		if (!(node->item.flags & SFS_ITEM_HAS_CALLS))
			continue;
		err = sfs_graph_load(&reply, graph, node);
		SFS_EACH (result, &results) {
			const struct sfs_call *call = call_in(&reply, result->tool_call_id);

			if (call && strstr(call->arguments, sfs_path_name(path)))
				add_seen_by(out, call, result, path);
		}
		sfs_messages_release(&results);
		sfs_message_release(&reply);
	}
	sfs_messages_release(&results);
	return err;
}

/* Of several edits in a row to one file. */
struct run {
	const struct sfs_edit *first, *end;
};

static int print_edits(struct sfs_trace *trace, struct run run, const struct sfs_graph *graph,
		       const struct sfs_node *reply)
{
	struct sfs_prints before = { 0 };
	struct sfs_prints after = { 0 };
	int err = 0;

	if (run.first->kind == SFS_EDIT_WRITE && !run.first->creates) {
		err = add_seen(&before, graph, reply, trace->path);
		trace->is_blind = !before.count;
	}
	for (const struct sfs_edit *edit = run.first; edit < run.end; edit++) {
		if (edit->kind <= SFS_EDIT_INSERT) {
			sfs_prints_add(&before, sfs_buf_str(&edit->old));
			sfs_prints_add(&after, sfs_buf_str(&edit->text));
		}
	}
	sfs_prints_add_new(&trace->prints, &before, &after);
	free(before.items);
	free(after.items);
	return err;
}

int sfs_traces_find(struct sfs_traces *out, const struct sfs_graph *graph,
		    const struct sfs_node *node, const struct sfs_message *result)
{
	const struct sfs_node *caller = NULL;
	struct sfs_message reply = { 0 };
	struct sfs_edits edits = { 0 };
	int err = 0;

	if (result->role == SFS_TOOL && !result->is_error &&
	    (!result->tool_name || sfs_tool_may_edit(result->tool_name) ||
	     sfs_tool_has_use(result->tool_name, SFS_TOOL_RUNS)))
		err = sfs_find_caller(&caller, &reply, graph, node, result->tool_call_id);

	const struct sfs_call *call = call_in(&reply, result->tool_call_id);

	if (call)
		sfs_call_edits(&edits, call);
	if (call && !edits.count)
		sfs_call_heredocs(&edits, call);
	for (size_t first = 0, end; !err && call && first < edits.count; first = end) {
		struct sfs_trace trace = { sfs_strdup(edits.items[first].path),
					   sfs_hash(sfs_key(call->id), sfs_str(call->arguments)) };

		for (end = first; end < edits.count && sfs_same(edits.items[end].path, trace.path);)
			end++;
		if (result->prints.count && end - first == edits.count)
			sfs_prints_load(&trace.prints, sfs_prints_bytes(&result->prints));
		else
			err = print_edits(&trace,
					  (struct run){ edits.items + first, edits.items + end },
					  graph, caller);
		SFS_PUSH(out, trace);
	}
	sfs_edits_release(&edits);
	sfs_message_release(&reply);
	return err;
}

void sfs_traces_release(struct sfs_traces *traces)
{
	SFS_EACH (trace, traces) {
		free(trace->path);
		free(trace->prints.items);
	}
	free(traces->items);
	*traces = (struct sfs_traces){ 0 };
}
