#include "core/agents/calls.h"

#include <pthread.h>

#include "core/agents/agent.h"
#include "core/message/patch.h"

/* The rows of one name, in the order of the agents. They last as long as the process. */
SFS_NAMED_ARRAY(rows, const struct sfs_tool *);

static struct sfs_map by_name;

static void sort_rows(void)
{
	for (const struct sfs_agent *const *agent = sfs_agents; *agent; agent++) {
		for (const struct sfs_tool *tool = (*agent)->tools; tool && tool->name; tool++) {
			struct sfs_map_slot *slot = sfs_map_insert(&by_name, sfs_key(tool->name));

			if (!slot->pointer)
				slot->pointer = sfs_alloc(sizeof(struct rows));
			SFS_PUSH((struct rows *)slot->pointer, tool);
		}
	}
}

static const struct rows *rows_of(const char *name)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	static const struct rows none;

	pthread_once(&once, sort_rows);

	const struct rows *rows = sfs_map_get(&by_name, sfs_key(name));

	return rows ? rows : &none;
}

bool sfs_tool_has_use(const char *name, enum sfs_tool_use use)
{
	SFS_EACH (tool, rows_of(name))
		if ((*tool)->use == use)
			return true;
	return false;
}

/* `may_hold_patch` spares parsing every shell command. */
static bool may_edit(const char *name, bool may_hold_patch)
{
	SFS_EACH (tool, rows_of(name))
		if (sfs_tool_changes_files(*tool) || ((*tool)->takes_patches && may_hold_patch))
			return true;
	return false;
}

bool sfs_tool_may_edit(const char *name)
{
	return may_edit(name, true);
}

const struct sfs_tool *sfs_call_tool(json_object **arguments, const struct sfs_call *call)
{
	const struct rows *rows = rows_of(call->name);
	const struct sfs_tool *best = NULL;
	unsigned best_fit = 0;

	*arguments = NULL;
	if (!rows->count || sfs_json_parse(arguments, sfs_str(call->arguments)))
		return NULL;
	SFS_EACH (tool, rows) {
		const unsigned fit = sfs_tool_fit(*tool, *arguments);

		if (fit > best_fit) {
			best = *tool;
			best_fit = fit;
		}
	}
	return best;
}

/* A tool for changing files, called in a way that no row has, still changes the file it names. */
static void add_unknown_edit(struct sfs_edits *out, const char *name, const json_object *arguments)
{
	SFS_EACH (tool, rows_of(name)) {
		const char *path = (*tool)->path ? sfs_json_text(arguments, (*tool)->path) : NULL;

		if (sfs_tool_changes_files(*tool) && path && *path) {
			sfs_edits_add(out, SFS_EDIT_ALTER, sfs_str(path));
			return;
		}
	}
}

void sfs_call_edits(struct sfs_edits *out, const struct sfs_call *call)
{
	json_object *arguments;

	if (!may_edit(call->name, strstr(call->arguments, SFS_PATCH_BEGIN)))
		return;

	const struct sfs_tool *tool = sfs_call_tool(&arguments, call);

	if (tool)
		sfs_edits_read(out, tool, arguments);
	else
		add_unknown_edit(out, call->name, arguments);
	json_object_put(arguments);
}
