#include "core/reader/spool.h"

#include "core/base/error.h"
#include "core/base/pack.h"

enum {
	FLUSH_SIZE = 256 * 1024
};

static void pack_message(struct sfs_buf *out, const struct sfs_message *message)
{
	sfs_pack_str(out, sfs_buf_str(&message->content));
	sfs_pack_str(out, sfs_buf_str(&message->reasoning));
	sfs_pack_str(out, sfs_buf_str(&message->said));
	sfs_pack_str(out, sfs_str(message->model));
	sfs_pack_str(out, sfs_str(message->tool_call_id));
	sfs_pack_str(out, sfs_str(message->tool_name));
	sfs_pack_str(out, sfs_str(message->extra));
	sfs_pack_str(out, sfs_prints_bytes(&message->prints));
	sfs_pack_number(out, message->retains);
	sfs_pack_number(out, message->unseen);
	sfs_pack_number(out, message->usage_key);
	sfs_pack_number(out, !sfs_usage_is_empty(&message->usage));
	if (!sfs_usage_is_empty(&message->usage))
		sfs_pack_object(out, &message->usage, sizeof(message->usage));
	sfs_pack_number(out, message->calls.count);
	SFS_EACH (call, &message->calls) {
		sfs_pack_str(out, sfs_str(call->id));
		sfs_pack_str(out, sfs_str(call->name));
		sfs_pack_str(out, sfs_str(call->arguments));
	}
	SFS_EACH (attachment, &message->attachments) {
		sfs_pack_str(out, sfs_str(attachment->media_type));
		sfs_pack_str(out, sfs_str(attachment->digest.text));
		sfs_pack_number(out, attachment->size);
		sfs_pack_number(out, attachment->offset);
	}
}

static int damaged(void)
{
	return sfs_fail(EIO, "the cache is damaged; it is safe to delete");
}

static void unpack_call(struct sfs_message *out, struct sfs_unpacker *in)
{
	struct sfs_call call;

	call.id = sfs_strdup(sfs_unpack_str(in).data);
	call.name = sfs_strdup(sfs_unpack_str(in).data);
	call.arguments = sfs_strdup(sfs_unpack_str(in).data);
	SFS_PUSH(&out->calls, call);
}

static void unpack_attachment(struct sfs_message *out, struct sfs_unpacker *in)
{
	struct sfs_attachment attachment = { .media_type = sfs_strdup(sfs_unpack_str(in).data) };
	const struct sfs_str digest = sfs_unpack_str(in);

	memcpy(attachment.digest.text, digest.data,
	       SFS_MIN(digest.len, sizeof(attachment.digest.text) - 1));
	attachment.size = sfs_unpack_number(in);
	attachment.offset = sfs_unpack_number(in);
	SFS_PUSH(&out->attachments, attachment);
}

static int unpack_message(struct sfs_message *out, struct sfs_str record,
			  const struct sfs_item *item)
{
	uint32_t check;
	struct sfs_unpacker in = { sfs_str_head(record, record.len - sizeof(check)) };

	memcpy(&check, record.data + in.rest.len, sizeof(check));
	if (check != (uint32_t)sfs_hash(0, in.rest))
		return damaged();

	*out = (struct sfs_message){ .id = item->id,
				     .parent = item->parent,
				     .origin = item->origin,
				     .time = item->time,
				     .role = item->role,
				     .kind = item->kind,
				     .is_error = item->flags & SFS_ITEM_ERROR };
	sfs_add_paragraph(&out->content, sfs_unpack_str(&in));
	sfs_add_paragraph(&out->reasoning, sfs_unpack_str(&in));
	sfs_add_paragraph(&out->said, sfs_unpack_str(&in));
	sfs_set_string(&out->model, sfs_unpack_str(&in).data);
	sfs_set_string(&out->tool_call_id, sfs_unpack_str(&in).data);
	sfs_set_string(&out->tool_name, sfs_unpack_str(&in).data);
	sfs_set_string(&out->extra, sfs_unpack_str(&in).data);
	sfs_prints_load(&out->prints, sfs_unpack_str(&in));
	out->retains = (uint32_t)sfs_unpack_number(&in);
	out->unseen = (uint32_t)sfs_unpack_number(&in);
	out->usage_key = sfs_unpack_number(&in);
	if (sfs_unpack_number(&in))
		sfs_unpack_object(&in, &out->usage, sizeof(out->usage));
	for (size_t count = sfs_unpack_count(&in); count && !in.failed; count--)
		unpack_call(out, &in);
	while (in.rest.len)
		unpack_attachment(out, &in);
	if (!in.failed)
		return 0;
	sfs_message_release(out);
	return damaged();
}

void sfs_spool_add(struct sfs_spool *spool, struct sfs_item *item, struct sfs_message *message)
{
	SFS_EACH (attachment, &message->attachments) {
		if (attachment->data.len) {
			attachment->offset = spool->written + spool->pending.len;
			sfs_buf_add_str(&spool->pending, sfs_buf_str(&attachment->data));
		}
	}

	const size_t start = spool->pending.len;

	pack_message(&spool->pending, message);

	const uint32_t check =
		(uint32_t)sfs_hash(0, sfs_str_skip(sfs_buf_str(&spool->pending), start));

	sfs_buf_add(&spool->pending, &check, sizeof(check));
	item->offset = spool->written + start;
	item->length = (uint32_t)(spool->pending.len - start);
	if (spool->pending.len >= FLUSH_SIZE)
		sfs_spool_flush(spool);
}

int sfs_spool_flush(struct sfs_spool *spool)
{
	if (!spool->file)
		return 0;
	if (!spool->err)
		spool->err =
			sfs_write_at(spool->file->fd, spool->written, sfs_buf_str(&spool->pending));
	spool->written += spool->pending.len;
	sfs_buf_clear(&spool->pending);
	return spool->err;
}

int sfs_spool_get(struct sfs_message *out, const struct sfs_spool *spool,
		  const struct sfs_item *item)
{
	if (item->offset < spool->written)
		return sfs_spool_load(out, spool->file->fd, item);

	const struct sfs_str rest =
		sfs_str_skip(sfs_buf_str(&spool->pending), item->offset - spool->written);

	return unpack_message(out, sfs_str_head(rest, item->length), item);
}

int sfs_spool_load(struct sfs_message *out, int fd, const struct sfs_item *item)
{
	struct sfs_buf record = { 0 };
	int err = sfs_read_exactly(&record, fd, item->offset, item->length);

	if (!err)
		err = unpack_message(out, sfs_buf_str(&record), item);
	sfs_buf_release(&record);
	return err;
}

int sfs_spool_load_attachment(struct sfs_attachment *attachment, int fd)
{
	sfs_buf_clear(&attachment->data);

	const int err =
		sfs_read_exactly(&attachment->data, fd, attachment->offset, attachment->size);

	return err || sfs_same(sfs_digest(sfs_buf_str(&attachment->data)).text,
			       attachment->digest.text)
		       ? err
		       : damaged();
}

void sfs_spool_release(struct sfs_spool *spool)
{
	sfs_shared_fd_drop(spool->file);
	sfs_buf_release(&spool->pending);
	*spool = (struct sfs_spool){ 0 };
}
