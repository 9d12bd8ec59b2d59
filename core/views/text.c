#include "core/views/text.h"

#include <pthread.h>

#include "core/base/error.h"
#include "core/views/jsonl.h"
#include "core/views/markdown.h"

enum {
	COMPARE_SIZE = 256 * 1024
};

struct piece {
	uint64_t end;			     /* in the text, the dropped blank line counted */
	const struct sfs_node *first, *last; /* or else: */
	size_t bytes_at;
};

struct sfs_text {
	atomic_uint owners;
	struct sfs_graph *graph;
	enum sfs_style style;
	SFS_ARRAY(struct piece) pieces;
	struct sfs_buf bytes;
	uint64_t dropped, hash;

	/* For the whole of a path: its last message, which in a followed text is in `bytes`. */
	bool is_path, is_followed;
	sfs_id last_id;
	uint32_t last_n;

	pthread_mutex_t lock; /* guards the message that the last read ended in the middle of */
	const struct sfs_node *split_node;
	struct sfs_buf split;

	/* Of a deferred text. The lock guards `bytes` until they are there. */
	sfs_load_fn load;
	void *source;
};

struct sfs_text *sfs_text_new(struct sfs_graph *graph, enum sfs_style style)
{
	struct sfs_text *text = sfs_alloc(sizeof(*text));

	atomic_init(&text->owners, 1);
	text->graph = graph ? sfs_graph_hold(graph) : NULL;
	text->style = style;
	text->hash = 1 + (uint64_t)style;
	pthread_mutex_init(&text->lock, NULL);
	return text;
}

struct sfs_text *sfs_text_hold(struct sfs_text *text)
{
	atomic_fetch_add(&text->owners, 1);
	return text;
}

void sfs_text_drop(struct sfs_text *text)
{
	if (!text || atomic_fetch_sub(&text->owners, 1) != 1)
		return;
	sfs_graph_drop(text->graph);
	free(text->pieces.items);
	free(text->source);
	sfs_buf_release(&text->bytes);
	sfs_buf_release(&text->split);
	pthread_mutex_destroy(&text->lock);
	free(text);
}

static uint64_t end_of(const struct sfs_text *text, size_t pieces)
{
	return pieces ? text->pieces.items[pieces - 1].end : 0;
}

uint64_t sfs_text_size(const struct sfs_text *text)
{
	return end_of(text, text->pieces.count) - text->dropped;
}

static enum sfs_total total_of(const struct sfs_text *text)
{
	return text->style == SFS_MARKDOWN ? SFS_TEXT_BYTES : SFS_JSON_BYTES;
}

static uint64_t path_hash(const struct sfs_text *text, const struct sfs_node *node)
{
	return node ? node->text_hash + (text->style == SFS_JSONL ? node->details_hash : 0) : 0;
}

uint64_t sfs_text_version(const struct sfs_text *text)
{
	return text->hash;
}

/* Makes a piece of what `bytes` has gained since `from`. */
static void claim_bytes(struct sfs_text *text, size_t from)
{
	const struct sfs_str added = sfs_str_skip(sfs_buf_str(&text->bytes), from);
	const struct piece piece = { .end = end_of(text, text->pieces.count) + added.len,
				     .bytes_at = from };

	if (!added.len)
		return;
	if (!text->pieces.count)
		text->dropped = text->graph && text->style == SFS_MARKDOWN && added.data[0] == '\n';
	text->hash = sfs_hash(text->hash, added);
	SFS_PUSH(&text->pieces, piece);
}

void sfs_text_add_bytes(struct sfs_text *text, struct sfs_str bytes)
{
	sfs_buf_add_str(&text->bytes, bytes);
	claim_bytes(text, text->bytes.len - bytes.len);
}

struct sfs_text *sfs_text_of_bytes(struct sfs_buf *bytes)
{
	struct sfs_text *text = sfs_text_new(NULL, SFS_MARKDOWN);

	text->bytes = *bytes;
	*bytes = (struct sfs_buf){ 0 };
	claim_bytes(text, 0);
	return text;
}

struct sfs_text *sfs_text_deferred(uint64_t size, uint64_t version, sfs_load_fn load, void *source)
{
	struct sfs_text *text = sfs_text_new(NULL, SFS_MARKDOWN);

	text->hash = version;
	text->load = load;
	text->source = source;
	if (size)
		SFS_PUSH(&text->pieces, ((struct piece){ .end = size }));
	return text;
}

static int load_deferred(struct sfs_text *text)
{
	pthread_mutex_lock(&text->lock);

	int err = text->bytes.len ? 0 : text->load(&text->bytes, text->source);

	if (!err && text->bytes.len != sfs_text_size(text))
		err = sfs_fail(EIO, "the content does not have the size that was recorded");
	pthread_mutex_unlock(&text->lock);
	return err;
}

static void render_message(struct sfs_buf *out, const struct sfs_text *text,
			   const struct sfs_message *message, uint32_t n)
{
	(text->style == SFS_MARKDOWN ? sfs_markdown_add : sfs_jsonl_add)(out, message, n);
}

void sfs_text_add_message(struct sfs_text *text, const struct sfs_message *message, uint32_t n)
{
	const size_t from = text->bytes.len;

	render_message(&text->bytes, text, message, n);
	claim_bytes(text, from);
}

void sfs_text_add_run(struct sfs_text *text, const struct sfs_node *first,
		      const struct sfs_node *last)
{
	if (!first || !last || first->n > last->n)
		return;

	struct piece *previous =
		text->pieces.count ? &text->pieces.items[text->pieces.count - 1] : NULL;
	const struct piece piece = {
		.end = end_of(text, text->pieces.count) + last->totals[total_of(text)] -
		       sfs_path_total(first->parent, total_of(text)),
		.first = first,
		.last = last,
	};

	text->hash = sfs_hash_number(text->hash + first->n, path_hash(text, last));
	if (!previous)
		text->dropped = text->style == SFS_MARKDOWN;
	if (previous && previous->last && previous->last == first->parent) {
		previous->last = last;
		previous->end = piece.end;
	} else {
		SFS_PUSH(&text->pieces, piece);
	}
}

struct sfs_text *sfs_text_of_path(struct sfs_graph *graph, enum sfs_style style,
				  const struct sfs_node *tip)
{
	struct sfs_text *text = sfs_text_new(graph, style);

	sfs_text_add_run(text, sfs_path_message(tip, 1), tip);
	text->is_path = true;
	text->last_id = sfs_node_id(sfs_path_last(tip));
	text->last_n = sfs_path_length(tip);
	return text;
}

static int render_node(struct sfs_buf *out, const struct sfs_text *text,
		       const struct sfs_node *node)
{
	const uint64_t expected =
		node->totals[total_of(text)] - sfs_path_total(node->parent, total_of(text));
	const size_t start = out->len;
	struct sfs_message message = { 0 };
	const int err = sfs_graph_load(&message, text->graph, node);

	if (!err)
		render_message(out, text, &message, node->n);
	sfs_message_release(&message);
	if (!err && out->len - start != expected)
		return sfs_fail(EIO, "the cache disagrees with message %s; it is safe to delete",
				sfs_id_text(node->item.id).text);
	return err;
}

/* A long message is read in many calls, and is rendered for the first alone. */
static int read_part_of(struct sfs_buf *out, struct sfs_text *text, const struct sfs_node *node,
			uint64_t from, uint64_t to)
{
	int err = 0;

	pthread_mutex_lock(&text->lock);
	if (text->split_node != node) {
		sfs_buf_clear(&text->split);
		err = render_node(&text->split, text, node);
		text->split_node = err ? NULL : node;
	}
	if (!err)
		sfs_buf_add_str(out,
				sfs_str_skip(sfs_str_head(sfs_buf_str(&text->split), to), from));
	pthread_mutex_unlock(&text->lock);
	return err;
}

/* `from` and `to` count from the start of the run's whole path. */
static int read_run(struct sfs_buf *out, struct sfs_text *text, const struct sfs_node *last,
		    uint64_t from, uint64_t to)
{
	const enum sfs_total total = total_of(text);
	struct sfs_nodes nodes = { 0 };
	int err = 0;

	sfs_path_messages(&nodes, sfs_path_seek(last, total, from)->parent,
			  sfs_path_seek(last, total, to - 1));
	for (size_t i = 0; !err && i < nodes.count; i++) {
		const struct sfs_node *node = nodes.items[i];
		const uint64_t start = sfs_path_total(node->parent, total);

		if (start >= from && node->totals[total] <= to)
			err = render_node(out, text, node);
		else
			err = read_part_of(out, text, node, from - SFS_MIN(from, start),
					   to - start);
	}
	free(nodes.items);
	return err;
}

static size_t find_piece(const struct sfs_text *text, uint64_t offset)
{
	size_t low = 0;

	for (size_t high = text->pieces.count; low < high;) {
		const size_t middle = low + (high - low) / 2;

		if (text->pieces.items[middle].end <= offset)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

int sfs_text_read(struct sfs_buf *out, struct sfs_text *text, uint64_t offset, size_t len)
{
	int err = 0;

	if (offset >= sfs_text_size(text))
		return 0;
	if (text->load)
		err = load_deferred(text);
	len = SFS_MIN(len, sfs_text_size(text) - offset);
	offset += text->dropped;
	sfs_buf_reserve(out, len);
	for (size_t i = find_piece(text, offset); !err && len; i++) {
		const struct piece *piece = &text->pieces.items[i];
		const size_t count = SFS_MIN(len, piece->end - offset);
		uint64_t from = offset - end_of(text, i);

		if (piece->first) {
			from += sfs_path_total(piece->first->parent, total_of(text));
			err = read_run(out, text, piece->last, from, from + count);
		} else {
			sfs_buf_add(out, text->bytes.data + piece->bytes_at + from, count);
		}
		offset += count;
		len -= count;
	}
	return err;
}

/* Whether the bytes of `old` from `offset` on are in the same place in `fresh`. */
static bool continues(struct sfs_text *old, struct sfs_text *fresh, uint64_t offset)
{
	struct sfs_buf a = { 0 };
	struct sfs_buf b = { 0 };
	bool same = sfs_text_size(old) <= sfs_text_size(fresh);

	for (; same && offset < sfs_text_size(old); offset += COMPARE_SIZE) {
		sfs_buf_clear(&a);
		sfs_buf_clear(&b);
		same = !sfs_text_read(&a, old, offset, COMPARE_SIZE) &&
		       !sfs_text_read(&b, fresh, offset, a.len) &&
		       sfs_str_equal(sfs_buf_str(&a), sfs_buf_str(&b));
	}
	sfs_buf_release(&a);
	sfs_buf_release(&b);
	return same;
}

/* `old` as it is, then the messages of `fresh` after `joint`, which the agent has revised. */
static struct sfs_text *splice(struct sfs_text *old, struct sfs_text *fresh,
			       const struct sfs_node *joint)
{
	struct sfs_text *text = sfs_text_new(old->graph, old->style);

	SFS_EACH (piece, &old->pieces)
		SFS_PUSH(&text->pieces, *piece);
	sfs_buf_add_str(&text->bytes, sfs_buf_str(&old->bytes));
	text->dropped = old->dropped;
	text->hash = old->hash;
	text->is_path = text->is_followed = true;
	text->last_id = fresh->last_id;
	text->last_n = fresh->last_n;
	if (sfs_text_read(&text->bytes, fresh, joint->totals[total_of(fresh)] - fresh->dropped,
			  SIZE_MAX)) {
		sfs_text_drop(text);
		return sfs_text_hold(old);
	}
	claim_bytes(text, old->bytes.len);
	return text;
}

/* The last message of `old`, as `fresh` has it; or NULL. */
static const struct sfs_node *find_joint(const struct sfs_text *old, const struct sfs_text *fresh)
{
	const bool are_paths = old->is_path && fresh->is_path && fresh->pieces.count;
	const struct sfs_node *node =
		are_paths ? sfs_path_message(fresh->pieces.items[0].last, old->last_n) : NULL;

	return node && node->item.id == old->last_id ? node : NULL;
}

bool sfs_text_leads_to(const struct sfs_text *old, const struct sfs_text *fresh)
{
	return find_joint(old, fresh) != NULL;
}

static struct sfs_text *follow_path(struct sfs_text *old, struct sfs_text *fresh)
{
	const struct sfs_node *was = sfs_path_last(old->pieces.items[0].last);
	const struct sfs_node *now = find_joint(old, fresh);

	if (!was || !now)
		return sfs_text_hold(old);
	if (!old->is_followed &&
	    (path_hash(old, was) == path_hash(old, now) ||
	     (path_hash(old, was->parent) == path_hash(old, now->parent) &&
	      continues(old, fresh, sfs_path_total(was->parent, total_of(old))))))
		return sfs_text_hold(fresh);
	return fresh->last_n > old->last_n ? splice(old, fresh, now) : sfs_text_hold(old);
}

struct sfs_text *sfs_text_follow(struct sfs_text *old, struct sfs_text *fresh)
{
	if (old->hash == fresh->hash || !old->pieces.count)
		return sfs_text_hold(fresh);
	if (old->is_path && fresh->is_path)
		return follow_path(old, fresh);
	return sfs_text_hold(continues(old, fresh, 0) ? fresh : old);
}
