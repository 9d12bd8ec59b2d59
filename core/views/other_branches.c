#include "core/views/overview.h"

#include "core/base/map.h"

static void mark_path(struct sfs_map *shown, const struct sfs_node *tip)
{
	for (; tip; tip = tip->parent)
		sfs_map_mark(shown, sfs_node_wording(tip));
}

struct walk {
	struct sfs_text *text;
	const struct sfs_state *state;
	bool is_chat;
	struct sfs_map shown, visited;
	int err;
};

static void add_node(struct walk *walk, const struct sfs_node *node)
{
	if (!walk->is_chat)
		sfs_text_add_run(walk->text, node, node);
	else if (!walk->err)
		walk->err = sfs_text_add_chat(walk->text, node);
}

static void add_ref(struct walk *walk, const struct sfs_ref *ref)
{
	const struct sfs_node *current = walk->state->current->tip;
	struct sfs_nodes nodes = { 0 };
	bool titled = false;

	sfs_path_messages(&nodes, sfs_path_visit(&walk->visited, current, ref->tip), ref->tip);
	if (nodes.count && !walk->shown.count)
		mark_path(&walk->shown, current);
	SFS_EACH (node, &nodes) {
		if (!sfs_map_mark(&walk->shown, sfs_node_wording(*node)) ||
		    (walk->is_chat && !sfs_item_is_chat(&(*node)->item)))
			continue;
		if (!titled) {
			char *title =
				sfs_sprintf("\n# %s/%s\n",
					    ref->is_bookmark ? "bookmarks" : "branches", ref->name);

			sfs_text_add_bytes(walk->text, sfs_str(title));
			free(title);
		}
		titled = true;
		add_node(walk, *node);
	}
	free(nodes.items);
}

static void add_others(struct walk *walk)
{
	SFS_EACH (ref, &walk->state->refs)
		if (!ref->is_bookmark)
			add_ref(walk, ref);
	SFS_EACH (ref, &walk->state->refs)
		if (ref->is_bookmark)
			add_ref(walk, ref);
	sfs_map_release(&walk->shown);
	sfs_map_release(&walk->visited);
}

struct sfs_text *sfs_other_branches(const struct sfs_state *state)
{
	struct walk walk = { sfs_text_new(state->graph, SFS_MARKDOWN), state };

	add_others(&walk);
	return walk.text;
}

int sfs_whole_chat(struct sfs_text **out, const struct sfs_state *state)
{
	struct walk walk = { sfs_text_new(state->graph, SFS_MARKDOWN), state, .is_chat = true };
	struct sfs_nodes current = { 0 };

	sfs_path_messages(&current, NULL, state->current->tip);
	SFS_EACH (node, &current)
		if (sfs_item_is_chat(&(*node)->item))
			add_node(&walk, *node);
	add_others(&walk);
	free(current.items);
	if (walk.err)
		sfs_text_drop(walk.text);
	*out = walk.err ? NULL : walk.text;
	return walk.err;
}
