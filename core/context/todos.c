#include "core/context/todos.h"

#include "core/agents/agent.h"

static const char *title_of(const json_object *todo)
{
	static const char *const keys[] = { "content", "step", "subject", "title", "description" };

	for (size_t i = 0; i < SFS_COUNT(keys); i++)
		if (sfs_json_str(todo, keys[i]).len)
			return sfs_json_text(todo, keys[i]);
	return "(untitled)";
}

static const char *status_of(const json_object *todo)
{
	static const struct {
		const char *theirs, *ours;
	} statuses[] = {
		{ "in_progress", "in_progress" }, { "in-progress", "in_progress" },
		{ "completed", "completed" },	  { "done", "completed" },
		{ "cancelled", "cancelled" },	  { "deleted", "cancelled" },
	};

	for (size_t i = 0; i < SFS_COUNT(statuses); i++)
		if (sfs_json_is(todo, "status", statuses[i].theirs))
			return statuses[i].ours;
	return "pending";
}

static void create_task(json_object *tasks, const json_object *todo)
{
	json_object *task = json_object_new_object();
	char *id = sfs_sprintf("%zu", sfs_json_count(tasks) + 1);

	sfs_json_set_text(task, "id", id);
	sfs_json_set_text(task, "title", title_of(todo));
	sfs_json_set_text(task, "status", status_of(todo));
	if (!sfs_json_is(todo, "description", title_of(todo)))
		sfs_json_set_text(task, "description", sfs_json_text(todo, "description"));
	sfs_json_push(tasks, task);
	free(id);
}

static void update_task(json_object *tasks, const json_object *update)
{
	const char *id = sfs_json_text(update, "taskId");

	SFS_JSON_EACH (task, tasks) {
		if (!id || !sfs_json_is(task, "id", id))
			continue;
		sfs_json_set_text(task, "title", sfs_json_text(update, "subject"));
		sfs_json_set_text(task, "description", sfs_json_text(update, "description"));
		if (sfs_json_get(update, "status"))
			sfs_json_set_text(task, "status", status_of(update));
	}
}

/* Any agent's, since a call has its name still when the session has gone on in another agent. */
static const struct sfs_tool *find_tool(const char *name)
{
	for (const struct sfs_agent *const *agent = sfs_agents; *agent; agent++)
		for (const struct sfs_tool *tool = (*agent)->tools; tool && tool->name; tool++)
			if (tool->use >= SFS_TOOL_LISTS_TODOS && sfs_same(tool->name, name))
				return tool;
	return NULL;
}

static void replace_tasks(json_object *tasks, const json_object *todos)
{
	if (sfs_json_count(tasks))
		json_object_array_del_idx(tasks, 0, sfs_json_count(tasks));
	SFS_JSON_EACH (todo, todos)
		create_task(tasks, todo);
}

/* With NULL for `tasks`, it only tells. */
static enum sfs_todo_effect take_call(json_object *tasks, const struct sfs_call *call)
{
	const struct sfs_tool *tool = find_tool(call->name);
	enum sfs_todo_effect effect = SFS_TODO_NONE;
	json_object *arguments;

	if (!tool || sfs_json_parse(&arguments, sfs_str(call->arguments)))
		return effect;
	if (tool->use != SFS_TOOL_LISTS_TODOS && sfs_json_is_object(arguments)) {
		effect = SFS_TODO_AMENDS;
		if (tasks)
			(tool->use == SFS_TOOL_ADDS_TODO ? create_task : update_task)(tasks,
										      arguments);
	} else if (tool->text && sfs_json_is_array(sfs_json_get(arguments, tool->text))) {
		effect = SFS_TODO_REPLACES;
		if (tasks)
			replace_tasks(tasks, sfs_json_get(arguments, tool->text));
	}
	json_object_put(arguments);
	return effect;
}

enum sfs_todo_effect sfs_todos_effect(const struct sfs_message *reply)
{
	enum sfs_todo_effect greatest = SFS_TODO_NONE;

	SFS_EACH (call, &reply->calls) {
		const enum sfs_todo_effect effect = take_call(NULL, call);

		greatest = SFS_MAX(greatest, effect);
	}
	return greatest;
}

void sfs_todos_apply(json_object *tasks, const struct sfs_message *reply)
{
	SFS_EACH (call, &reply->calls)
		take_call(tasks, call);
}
