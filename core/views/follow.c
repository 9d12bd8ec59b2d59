#include "core/views/follow.h"

#include "core/views/text_private.h"

enum {
	COMPARE_SIZE = 256 * 1024,
	LEFT_ALONE_MS = 1500,

	/*
	 * How old a reply has to be. Text may be the final answer, and where a call follows it, 19
	 * in 20 do so within 8 seconds. Reasoning alone or a call is all but never the last word.
	 */
	TEXT_AGE_MS = 10000,
	OTHER_AGE_MS = 60000
};

static const struct sfs_node *last_of_path(const struct sfs_text *text)
{
	return text->is_path && text->pieces.count ? sfs_path_last(text->pieces.items[0].last)
						   : NULL;
}

void sfs_text_note_agent(struct sfs_text *text, sfs_time written)
{
	const struct sfs_node *last = last_of_path(text);

	if (text->style != SFS_JSONL || !last || last->item.role != SFS_ASSISTANT)
		return;

	const bool is_text =
		(last->item.flags & (SFS_ITEM_HAS_TEXT | SFS_ITEM_HAS_CALLS)) == SFS_ITEM_HAS_TEXT;
	const sfs_time aged =
		SFS_MIN(last->item.time, written) + (is_text ? TEXT_AGE_MS : OTHER_AGE_MS);

	text->settles = SFS_MAX(aged, written + LEFT_ALONE_MS);
}

int64_t sfs_text_delay(const struct sfs_text *fresh)
{
	return SFS_MAX(fresh->settles - sfs_now(), 0);
}

/* Whether the bytes of `old` from `from` to its end are those of `fresh` from `at` on. */
static bool continues(struct sfs_text *old, uint64_t from, struct sfs_text *fresh, uint64_t at)
{
	struct sfs_buf a = { 0 };
	struct sfs_buf b = { 0 };
	bool same = sfs_text_size(old) - from <= sfs_text_size(fresh) - at;

	for (; same && from < sfs_text_size(old); from += COMPARE_SIZE, at += COMPARE_SIZE) {
		sfs_buf_clear(&a);
		sfs_buf_clear(&b);
		same = !sfs_text_read(&a, old, from, COMPARE_SIZE) &&
		       !sfs_text_read(&b, fresh, at, a.len) &&
		       sfs_str_equal(sfs_buf_str(&a), sfs_buf_str(&b));
	}
	sfs_buf_release(&a);
	sfs_buf_release(&b);
	return same;
}

/* `old` as it is, then `fresh` from `offset` on. */
static struct sfs_text *splice(struct sfs_text *old, struct sfs_text *fresh, uint64_t offset)
{
	if (offset == sfs_text_size(fresh))
		return sfs_text_hold(old);

	struct sfs_text *text = sfs_text_new(old->graph, old->style);

	SFS_EACH (piece, &old->pieces)
		SFS_PUSH(&text->pieces, *piece);
	sfs_buf_add_str(&text->bytes, sfs_buf_str(&old->bytes));
	text->dropped = old->dropped;
	text->hash = old->hash;
	text->is_path = text->is_followed = true;
	text->last_id = fresh->last_id;
	text->last_n = fresh->last_n;
	text->last_size = fresh->last_size;
	text->last_fingerprint = fresh->last_fingerprint;
	if (sfs_text_read(&text->bytes, fresh, offset, SIZE_MAX)) {
		sfs_text_drop(text);
		return sfs_text_hold(old);
	}
	sfs_text_claim_bytes(text, old->bytes.len);
	return text;
}

/* The last message of `old`, as `fresh` has it; or NULL. */
static const struct sfs_node *find_joint(const struct sfs_text *old, const struct sfs_text *fresh)
{
	const struct sfs_node *node =
		old->is_path ? sfs_path_message(last_of_path(fresh), old->last_n) : NULL;

	return node && node->item.id == old->last_id ? node : NULL;
}

bool sfs_text_leads_to(const struct sfs_text *old, const struct sfs_text *fresh)
{
	return find_joint(old, fresh) || (old->is_path && fresh->is_path && !old->last_n);
}

static struct sfs_text *follow_path(struct sfs_text *old, struct sfs_text *fresh)
{
	const struct sfs_node *was = old->is_followed ? NULL : last_of_path(old);
	const struct sfs_node *joint = find_joint(old, fresh);

	if (!joint)
		return sfs_text_hold(old);
	if (was && sfs_text_path_hash(old, was) == sfs_text_path_hash(old, joint))
		return sfs_text_hold(fresh);

	const uint64_t start = sfs_text_offset_after(fresh, joint->parent);

	if (!continues(old, sfs_text_size(old) - old->last_size, fresh, start))
		return splice(old, fresh,
			      joint->item.fingerprint == old->last_fingerprint
				      ? sfs_text_offset_after(fresh, joint)
				      : start);
	if (was && sfs_text_path_hash(old, was->parent) == sfs_text_path_hash(old, joint->parent))
		return sfs_text_hold(fresh);
	return splice(old, fresh, start + old->last_size);
}

static struct sfs_text *follow_settled(struct sfs_text *old, struct sfs_text *fresh)
{
	if (!old->pieces.count)
		return sfs_text_hold(fresh);
	if (old->is_path && fresh->is_path)
		return follow_path(old, fresh);
	return sfs_text_hold(continues(old, 0, fresh, 0) ? fresh : old);
}

struct sfs_text *sfs_text_follow(struct sfs_text *old, struct sfs_text *fresh)
{
	if (old->hash == fresh->hash)
		return sfs_text_hold(fresh);
	if (!sfs_text_delay(fresh))
		return follow_settled(old, fresh);

	struct sfs_text *settled =
		sfs_text_of_path(fresh->graph, fresh->style, last_of_path(fresh)->parent);
	struct sfs_text *followed = follow_settled(old, settled);

	sfs_text_drop(settled);
	return followed;
}
