#include "core/context/plan.h"

#include "core/context/todos.h"

/* An agent's file may hold anything, so what is of the wrong shape is left out. */
static int read_stored(json_object **out, const struct sfs_graph *graph,
		       const struct sfs_node *node)
{
	struct sfs_message message = { 0 };
	const int err = node ? sfs_graph_load(&message, graph, node) : 0;

	*out = NULL;
	if (node && !err)
		sfs_json_parse(out, sfs_buf_str(&message.content));
	sfs_message_release(&message);
	if (!sfs_json_is_object(*out)) {
		json_object_put(*out);
		*out = json_object_new_object();
	}

	json_object *plan = sfs_json_get(*out, "plan");

	if (!sfs_json_is_object(plan))
		json_object_object_del(*out, "plan");
	else if (!sfs_json_str(plan, "status").len)
		sfs_json_set_text(plan, "status", "executing");
	if (!sfs_json_is_array(sfs_json_get(*out, "tasks")))
		sfs_json_set(*out, "tasks", json_object_new_array());
	return err;
}

int sfs_plan_read(json_object **out, const struct sfs_graph *graph, const struct sfs_node *tip)
{
	const struct sfs_node *node = tip ? tip->plan : NULL;
	struct sfs_messages replies = { 0 }; /* newest first, back to one that sets every task */
	bool has_all = false;
	int err = 0;

	for (; node && node->item.role != SFS_STATE;
	     node = node->parent ? node->parent->plan : NULL) {
		if (err || has_all)
			continue;

		struct sfs_message *reply = sfs_messages_add(&replies);

		err = sfs_graph_load(reply, graph, node);
		has_all = sfs_todos_effect(reply) == SFS_TODO_REPLACES;
	}

	const int stored_err = read_stored(out, graph, node);

	for (size_t i = replies.count; i--;)
		sfs_todos_apply(sfs_json_get(*out, "tasks"), &replies.items[i]);
	sfs_messages_release(&replies);
	return err ? err : stored_err;
}

bool sfs_task_is_open(const json_object *task)
{
	return !sfs_json_is(task, "status", "completed") &&
	       !sfs_json_is(task, "status", "cancelled");
}

struct sfs_task_counts sfs_plan_count(const json_object *document)
{
	struct sfs_task_counts counts = { 0 };

	SFS_JSON_EACH (task, sfs_json_get(document, "tasks")) {
		counts.total++;
		counts.in_progress += sfs_json_is(task, "status", "in_progress");
		counts.completed += sfs_json_is(task, "status", "completed");
		counts.cancelled += sfs_json_is(task, "status", "cancelled");
	}
	counts.pending = counts.total - counts.in_progress - counts.completed - counts.cancelled;
	return counts;
}

const char *sfs_plan_goal(const json_object *document)
{
	const json_object *plan = sfs_json_get(document, "plan");

	return plan ? sfs_json_as_text(sfs_json_get(plan, "goal")) : NULL;
}

const char *sfs_plan_status(const json_object *document)
{
	return sfs_json_text(sfs_json_get(document, "plan"), "status");
}

bool sfs_plan_status_is_live(const char *status)
{
	return status && !sfs_same(status, "completed") && !sfs_same(status, "aborted");
}

bool sfs_plan_is_active(const json_object *document)
{
	const struct sfs_task_counts counts = sfs_plan_count(document);

	return sfs_plan_status_is_live(sfs_plan_status(document)) || counts.pending ||
	       counts.in_progress;
}
