#include "core/reader/linked.h"

struct node {
	const struct sfs_linked_record *record;
	struct node *parent, *newest_child, *older_sibling;
	sfs_id tip;	 /* the last message at or above it */
	sfs_time latest; /* of the times at or above it */
	bool is_read;
};

SFS_NAMED_ARRAY(nodes, struct node *);

struct reading {
	struct sfs_conversation *conversation;
	sfs_linked_fn read;
	void *context;
	const struct node *newest_leaf;
};

static int compare_ages(const void *first, const void *second)
{
	const struct sfs_linked_record *a = (*(struct node *const *)first)->record;
	const struct sfs_linked_record *b = (*(struct node *const *)second)->record;

	return a->time != b->time ? SFS_COMPARE(a->time, b->time) : SFS_COMPARE(a, b);
}

static void link_to_parent(struct node *node, struct node *parent)
{
	node->parent = parent;
	if (parent) {
		node->older_sibling = parent->newest_child;
		parent->newest_child = node;
	}
}

/* Reads `top` and all below it, under `above`. Depth can equal length, so it does not recurse. */
static void read_from(struct reading *self, struct node *top, const struct node *above)
{
	struct nodes due = { 0 };

	SFS_PUSH(&due, top);
	while (due.count) {
		struct node *node = due.items[--due.count];
		const struct node *parent = node == top ? above : node->parent;
		const size_t waiting = due.count;

		self->conversation->tip = parent ? parent->tip : 0;
		self->read(self->context, node->record);
		node->tip = self->conversation->tip;
		node->latest = SFS_MAX(node->record->time, parent ? parent->latest : 0);
		node->is_read = true;
		for (struct node *child = node->newest_child; child; child = child->older_sibling)
			if (!child->is_read)
				SFS_PUSH(&due, child);
		if (due.count == waiting && node->tip &&
		    (!self->newest_leaf || node->latest >= self->newest_leaf->latest))
			self->newest_leaf = node;
	}
	free(due.items);
}

/* Reads what no root leads to, from `top` down, after the newest message that is older. */
static void read_cut_off(struct reading *self, struct node *const *top, const struct nodes *by_age)
{
	struct node *const *older = top;

	while (older > by_age->items && !(*older)->is_read)
		older--;

	const struct node *above = (*older)->is_read ? *older : NULL;

	if (above && above->tip)
		sfs_conversation_damage(self->conversation,
					"the message that another follows is missing");
	read_from(self, *top, above);
}

void sfs_read_linked(struct sfs_conversation *conversation,
		     const struct sfs_linked_records *records, struct sfs_str active,
		     sfs_linked_fn read, void *context)
{
	struct reading self = { conversation, read, context };
	struct node *nodes = sfs_resize(NULL, records->count + 1, sizeof(*nodes));
	struct nodes by_age = { 0 };
	struct sfs_map by_id = { 0 };

	for (size_t i = records->count; i--;) {
		nodes[i] = (struct node){ &records->items[i] };
		SFS_PUSH(&by_age, &nodes[i]);
		if (records->items[i].id.len)
			sfs_map_put(&by_id, sfs_hash(0, records->items[i].id), &nodes[i]);
	}
	SFS_SORT(&by_age, compare_ages);
	SFS_EACH (node, &by_age)
		link_to_parent(*node,
			       (*node)->record->follows_previous && *node > nodes
				       ? *node - 1
				       : sfs_map_get(&by_id, sfs_hash(0, (*node)->record->parent)));
	SFS_EACH (node, &by_age)
		if (!(*node)->parent && !(*node)->record->parent.len)
			read_from(&self, *node, NULL);
	SFS_EACH (node, &by_age) /* those whose parents are missing */
		if (!(*node)->parent && !(*node)->is_read)
			read_cut_off(&self, node, &by_age);
	SFS_EACH (node, &by_age) /* rings */
		if (!(*node)->is_read)
			read_cut_off(&self, node, &by_age);

	const struct node *last = sfs_map_get(&by_id, sfs_hash(0, active));

	if (!last || !last->tip)
		last = self.newest_leaf;
	conversation->tip = last ? last->tip : 0;
	sfs_map_release(&by_id);
	free(by_age.items);
	free(nodes);
}
