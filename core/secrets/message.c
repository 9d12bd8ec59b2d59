/* Masking each part of a message. */
#include "core/secrets/private.h"

#include "core/base/utf8.h"

static bool mask_state(struct sfs_buf *content, const struct sfs_mask *mask,
		       struct sfs_findings *found)
{
	char *text = sfs_buf_detach(content);
	const bool changed = sfs_mask_json(&text, mask, found);

	sfs_buf_add_str(content, sfs_str(text));
	free(text);
	return changed;
}

/* `said` and what the model never saw are parts of the content, and are masked as there. */
static bool mask_content(struct sfs_message *message, const struct sfs_mask *mask,
			 struct sfs_findings *found)
{
	const struct sfs_searched searched = sfs_mask_search(sfs_buf_str(&message->content), mask);
	const size_t seen = sfs_message_seen(message).len;
	const char *said = message->said.len ? memmem(searched.whole.data, searched.whole.len,
						      message->said.data, message->said.len)
					     : NULL;
	struct sfs_buf unseen = { 0 };
	bool changed = said && sfs_mask_part(&message->said, (size_t)(said - searched.whole.data),
					     &searched, mask, NULL);

	changed |= sfs_mask_text(&message->said, mask, found);
	if (message->unseen) {
		sfs_buf_add_str(&unseen, sfs_str_skip(searched.whole, seen));
		sfs_mask_part(&unseen, seen, &searched, mask, NULL);
	}
	changed |= sfs_mask_part(&message->content, 0, &searched, mask, found);
	message->unseen = (uint32_t)SFS_MIN(unseen.len, message->content.len);
	sfs_buf_release(&unseen);
	free(searched.matches.items);
	return changed;
}

static bool mask_attachment(struct sfs_attachment *attachment, const struct sfs_mask *mask,
			    struct sfs_findings *found)
{
	const struct sfs_str bytes = sfs_buf_str(&attachment->data);
	/* Text need not be UTF-8: it may be Latin-1, or cut inside a character. */
	const bool is_text =
		!memchr(bytes.data, '\0', bytes.len) || sfs_utf8_valid_len(bytes) == bytes.len;

	if (!is_text || !sfs_mask_text(&attachment->data, mask, found))
		return false;
	attachment->digest = sfs_digest(sfs_buf_str(&attachment->data));
	attachment->size = attachment->data.len;
	return true;
}

bool sfs_mask_message(struct sfs_message *message, const struct sfs_mask *mask,
		      struct sfs_findings *found)
{
	bool changed = message->role == SFS_STATE ? mask_state(&message->content, mask, found)
						  : mask_content(message, mask, found);

	changed |= sfs_mask_text(&message->reasoning, mask, found);
	changed |= sfs_mask_string(&message->model, mask, found);
	changed |= sfs_mask_string(&message->tool_name, mask, found);
	changed |= sfs_mask_json(&message->extra, mask, found);
	SFS_EACH (call, &message->calls) {
		changed |= sfs_mask_string(&call->name, mask, found);
		changed |= sfs_mask_json(&call->arguments, mask, found);
	}
	SFS_EACH (attachment, &message->attachments)
		changed |= mask_attachment(attachment, mask, found);
	return changed;
}
