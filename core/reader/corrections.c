#include "core/reader/corrections.h"

#include "core/reader/building_private.h"

void sfs_building_note_correction(struct sfs_conversation *conversation, size_t index)
{
	if (!conversation->first_corrected || index < conversation->first_corrected)
		conversation->first_corrected = index + 1;
}

void sfs_conversation_correct(struct sfs_conversation *conversation, struct sfs_message *message)
{
	if (message->former)
		return;
	sfs_building_prepare(conversation, message);
	message->former = sfs_message_fingerprint(message);
}

sfs_id sfs_conversation_interpose(struct sfs_conversation *conversation,
				  struct sfs_message *message)
{
	struct sfs_map *interposed = &conversation->building->interposed;

	sfs_conversation_rearrange(conversation);
	/* The usual derived id could be the very one that the next message has always had. */
	if (!message->id)
		message->id = sfs_id_from_hash(
			sfs_hash_number(conversation->tip, sfs_message_fingerprint(message)));

	const sfs_id id = sfs_conversation_append(conversation, message);
	struct sfs_item *item =
		&conversation->items
			 .items[sfs_map_number(&conversation->building->positions, id, 0)];
	const sfs_id above = sfs_map_number(interposed, item->parent, item->parent);

	item->flags |= SFS_ITEM_INTERPOSED;
	sfs_map_insert(interposed, id)->number = above;
	return id;
}

void sfs_conversation_rearrange(struct sfs_conversation *conversation)
{
	sfs_building_note_correction(conversation, conversation->items.count);
}
