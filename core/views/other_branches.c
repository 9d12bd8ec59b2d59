#include "core/views/overview.h"

#include "core/base/map.h"

static void mark_path(struct sfs_map *shown, const struct sfs_node *tip)
{
	for (; tip; tip = tip->parent)
		sfs_map_mark(shown, sfs_node_wording(tip));
}

static void add_ref(struct sfs_text *text, struct sfs_map *shown, struct sfs_map *visited,
		    const struct sfs_state *state, const struct sfs_ref *ref)
{
	const struct sfs_node *above = sfs_path_visit(visited, state->current->tip, ref->tip);
	struct sfs_nodes nodes = { 0 };
	bool titled = false;

	sfs_path_messages(&nodes, above, ref->tip);
	if (nodes.count && !shown->count)
		mark_path(shown, state->current->tip);
	SFS_EACH (node, &nodes) {
		if (!sfs_map_mark(shown, sfs_node_wording(*node)))
			continue;
		if (!titled) {
			char *title =
				sfs_sprintf("\n# %s/%s\n",
					    ref->is_bookmark ? "bookmarks" : "branches", ref->name);

			sfs_text_add_bytes(text, sfs_str(title));
			free(title);
		}
		titled = true;
		sfs_text_add_run(text, *node, *node);
	}
	free(nodes.items);
}

struct sfs_text *sfs_other_branches(const struct sfs_state *state)
{
	struct sfs_text *text = sfs_text_new(state->graph, SFS_MARKDOWN);
	struct sfs_map shown = { 0 };
	struct sfs_map visited = { 0 };

	SFS_EACH (ref, &state->refs)
		if (!ref->is_bookmark)
			add_ref(text, &shown, &visited, state, ref);
	SFS_EACH (ref, &state->refs)
		if (ref->is_bookmark)
			add_ref(text, &shown, &visited, state, ref);
	sfs_map_release(&shown);
	sfs_map_release(&visited);
	return text;
}
