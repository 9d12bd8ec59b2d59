#include "core/views/excerpt.h"

#include "core/message/renaming.h"

void sfs_excerpt_start(struct sfs_excerpt *out, const struct sfs_origin *origin)
{
	*out = (struct sfs_excerpt){ .origin = origin };
	out->mask = sfs_mask_hold(origin->state->mask);
	sfs_meta_copy(&out->meta, &origin->state->meta);
}

void sfs_excerpt_release(struct sfs_excerpt *excerpt)
{
	sfs_meta_release(&excerpt->meta);
	sfs_messages_release(&excerpt->messages);
	free(excerpt->numbers.items);
	sfs_mask_drop(excerpt->mask);
	*excerpt = (struct sfs_excerpt){ 0 };
}

struct sfs_message *sfs_excerpt_add(struct sfs_excerpt *excerpt, uint32_t n)
{
	SFS_PUSH(&excerpt->numbers, n);
	return sfs_messages_add(&excerpt->messages);
}

int sfs_excerpt_load(struct sfs_excerpt *excerpt, const struct sfs_node *node)
{
	const struct sfs_graph *graph = excerpt->origin->state->graph;
	struct sfs_message *message = sfs_excerpt_add(excerpt, node->n);

	return excerpt->has_attachments ? sfs_graph_load_whole(message, graph, node)
					: sfs_graph_load(message, graph, node);
}

void sfs_excerpt_rename(struct sfs_excerpt *excerpt)
{
	struct sfs_meta *meta = &excerpt->meta;

	sfs_set_string(&meta->first_prompt, NULL);
	sfs_set_string(&meta->preview, NULL);
	sfs_meta_forget_topic(meta);
	SFS_EACH (message, &excerpt->messages)
		sfs_meta_note_words(meta, sfs_message_typed(message));
	sfs_meta_renew_name(meta);
}

void sfs_excerpt_mask(struct sfs_excerpt *excerpt)
{
	if (excerpt->mask)
		return;
	excerpt->mask = sfs_mask_new(excerpt->origin->settings, excerpt->meta.cwd);
	sfs_mask_meta(&excerpt->meta, excerpt->mask, NULL);
	SFS_EACH (message, &excerpt->messages)
		sfs_mask_message(message, excerpt->mask, NULL);
}
