/* The agent's own paths and labels, as branches and bookmarks. */
#include "core/session/weave.h"

#include "core/base/path.h"

enum {
	NAME_DIGITS = 6
};

struct finder {
	struct sfs_refs *refs;
	const struct sfs_conversation *conversation;
	const struct sfs_nodes *nodes;
	struct sfs_map on_branch; /* ids */
	struct sfs_map keys;	  /* of the refs */
	struct sfs_map labelled;  /* the id that a label has, to its node */
};

static const struct sfs_node *node_of(const struct finder *finder, sfs_id id)
{
	for (size_t i = finder->nodes->count; id && i--;)
		if (finder->conversation->items.items[i].id == id)
			return finder->nodes->items[i];
	return NULL;
}

static void add_ref(struct finder *finder, const char *prefix, const char *name,
		    const struct sfs_node *tip)
{
	const struct sfs_node *last = sfs_path_last(tip);
	const bool is_main = !finder->refs->count;
	struct sfs_ref ref = {
		.key = sfs_sprintf("%s%s", prefix, name),
		.name = sfs_path_safe_name(sfs_str(name)),
		.from = is_main ? NULL : sfs_strdup(SFS_MAIN),
		.tip = tip,
		.moved = !is_main && last && last->item.time ? last->item.time
							     : finder->conversation->meta.updated,
		.is_bookmark = sfs_same(prefix, "label:"),
		.is_agents = true,
	};

	if (!sfs_map_mark(&finder->keys, sfs_key(ref.key))) {
		free(ref.key);
		ref.key = sfs_sprintf("%s%s:%s", prefix, name, sfs_id_text(sfs_node_id(tip)).text);
	}
	SFS_PUSH(finder->refs, ref);
}

/* Marks the path to `tip`. Gives the first real message that no earlier branch has, or NULL. */
static const struct sfs_node *claim(struct finder *finder, const struct sfs_node *tip)
{
	const struct sfs_node *first = NULL;

	for (; tip && sfs_map_mark(&finder->on_branch, tip->item.id); tip = tip->parent)
		if (sfs_item_is_recorded(&tip->item) &&
		    !(first && (tip->item.flags & SFS_ITEM_INTERPOSED)))
			first = tip;
	return first;
}

/* Each is named after its first message of its own, which stays the same as it grows. */
static void add_other_paths(struct finder *finder)
{
	struct sfs_map parents = { 0 };

	SFS_EACH (ref, finder->refs)
		claim(finder, ref->tip);
	SFS_EACH (node, finder->nodes)
		if (!sfs_map_find(&finder->on_branch, (*node)->item.id))
			sfs_map_mark(&parents, (*node)->item.parent);
	SFS_EACH (node, finder->nodes) {
		const struct sfs_node *first =
			sfs_map_find(&parents, (*node)->item.id) ? NULL : claim(finder, *node);

		if (first) {
			char *name = sfs_sprintf("alt-%.*s", NAME_DIGITS,
						 sfs_id_text(first->item.id).text);

			add_ref(finder, "agent:", name, *node);
			free(name);
		}
	}
	sfs_map_release(&parents);
}

static void find_labelled(struct finder *finder)
{
	SFS_EACH (label, &finder->conversation->labels)
		sfs_map_insert(&finder->labelled, label->id);
	for (size_t i = 0; finder->labelled.count && i < finder->nodes->count; i++) {
		struct sfs_map_slot *slot =
			sfs_map_find(&finder->labelled, finder->conversation->items.items[i].id);

		if (slot)
			slot->pointer = (void *)finder->nodes->items[i];
	}
}

static void add_labels(struct finder *finder, bool branches)
{
	SFS_EACH (label, &finder->conversation->labels) {
		const struct sfs_node *tip = sfs_map_get(&finder->labelled, label->id);

		if (tip && label->is_branch == branches &&
		    !(branches && sfs_same(label->name, SFS_MAIN)))
			add_ref(finder, branches ? "agent:" : "label:", label->name, tip);
	}
}

void sfs_find_agent_refs(struct sfs_refs *out, const struct sfs_conversation *conversation,
			 const struct sfs_nodes *nodes)
{
	struct finder finder = { .refs = out, .conversation = conversation, .nodes = nodes };
	const struct sfs_node *active = node_of(&finder, conversation->shown_tip);

	add_ref(&finder, "", SFS_MAIN, active);
	find_labelled(&finder);
	add_labels(&finder, true);
	if (!active || active->depth < nodes->count)
		add_other_paths(&finder);
	add_labels(&finder, false);
	sfs_map_release(&finder.on_branch);
	sfs_map_release(&finder.keys);
	sfs_map_release(&finder.labelled);
}
