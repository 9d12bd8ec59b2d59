#include "core/message/item.h"

#include "core/base/hash.h"

static uint32_t hash_details(const struct sfs_message *message)
{
	uint64_t hash = sfs_hash(message->retains + message->unseen, sfs_str(message->model));

	hash = sfs_hash(hash, sfs_str(message->extra));
	hash = sfs_hash(hash, sfs_buf_str(&message->said));
	hash = sfs_hash(hash,
			(struct sfs_str){ (const char *)&message->usage, sizeof(message->usage) });
	return (uint32_t)hash;
}

struct sfs_item sfs_item_describe(const struct sfs_message *message, sfs_measure_fn measure)
{
	struct sfs_item item = {
		.id = message->id,
		.parent = message->parent,
		.origin = message->origin,
		.time = message->time,
		.fingerprint = sfs_message_fingerprint(message),
		.attachments = (uint32_t)message->attachments.count,
		.details = hash_details(message),
		.role = (uint8_t)message->role,
		.kind = (uint8_t)message->kind,
		.flags = (message->is_error ? SFS_ITEM_ERROR : 0) |
			 (message->content.len ? SFS_ITEM_HAS_TEXT : 0) |
			 (message->said.len ? SFS_ITEM_HAS_SAID : 0) |
			 (message->calls.count ? SFS_ITEM_HAS_CALLS : 0) |
			 (message->kind == SFS_PLAN ? SFS_ITEM_SETS_PLAN : 0) |
			 (message->kind == SFS_SETTINGS ? SFS_ITEM_SETS_SETTINGS : 0),
	};

	if (measure)
		measure(&item, message);
	return item;
}

void sfs_item_give_way(struct sfs_item *item, const struct sfs_item *holder)
{
	if (!item->origin)
		item->origin = holder->origin ? holder->origin : holder->id;
	item->id = sfs_id_from_hash(sfs_hash_number(item->fingerprint ^ item->id, item->parent));
}
