#include "core/views/text_private.h"

#include "core/base/error.h"
#include "core/views/jsonl.h"
#include "core/views/markdown.h"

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

uint64_t sfs_text_path_hash(const struct sfs_text *text, const struct sfs_node *node)
{
	return node ? node->text_hash + (text->style == SFS_JSONL ? node->details_hash : 0) : 0;
}

uint64_t sfs_text_offset_after(const struct sfs_text *text, const struct sfs_node *node)
{
	const uint64_t total = sfs_path_total(node, total_of(text));

	return total - SFS_MIN(total, text->dropped);
}

uint64_t sfs_text_version(const struct sfs_text *text)
{
	return text->hash;
}

void sfs_text_claim_bytes(struct sfs_text *text, size_t from)
{
	const struct sfs_str added = sfs_str_skip(sfs_buf_str(&text->bytes), from);
	const struct sfs_text_piece piece = { .end = end_of(text, text->pieces.count) + added.len,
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
	sfs_text_claim_bytes(text, text->bytes.len - bytes.len);
}

struct sfs_text *sfs_text_of_bytes(struct sfs_buf *bytes)
{
	struct sfs_text *text = sfs_text_new(NULL, SFS_MARKDOWN);

	text->bytes = *bytes;
	*bytes = (struct sfs_buf){ 0 };
	sfs_text_claim_bytes(text, 0);
	return text;
}

struct sfs_text *sfs_text_deferred(uint64_t size, uint64_t version, sfs_load_fn load, void *source)
{
	struct sfs_text *text = sfs_text_new(NULL, SFS_MARKDOWN);

	text->hash = version;
	text->load = load;
	text->source = source;
	if (size)
		SFS_PUSH(&text->pieces, ((struct sfs_text_piece){ .end = size }));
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
	sfs_text_claim_bytes(text, from);
}

void sfs_text_add_run(struct sfs_text *text, const struct sfs_node *first,
		      const struct sfs_node *last)
{
	if (!first || !last || first->n > last->n)
		return;

	struct sfs_text_piece *previous =
		text->pieces.count ? &text->pieces.items[text->pieces.count - 1] : NULL;
	const struct sfs_text_piece piece = {
		.end = end_of(text, text->pieces.count) + last->totals[total_of(text)] -
		       sfs_path_total(first->parent, total_of(text)),
		.first = first,
		.last = last,
	};

	text->hash = sfs_hash_number(text->hash + first->n, sfs_text_path_hash(text, last));
	if (!previous)
		text->dropped = text->style == SFS_MARKDOWN;
	if (previous && previous->last && previous->last == first->parent) {
		previous->last = last;
		previous->end = piece.end;
	} else {
		SFS_PUSH(&text->pieces, piece);
	}
}

static uint64_t chat_size(const struct sfs_node *node)
{
	const struct sfs_item *item = &node->item;

	return item->extent.chat_bytes +
	       sfs_numbering_len(node->n, item->flags & SFS_ITEM_HAS_SAID ? 0 : item->attachments);
}

static void render_chat(struct sfs_buf *out, const struct sfs_text *text,
			const struct sfs_message *message, uint32_t n)
{
	const struct sfs_message words = sfs_message_in_chat(message);

	render_message(out, text, &words, n);
}

static int add_rendered_chat(struct sfs_text *text, const struct sfs_node *node)
{
	const size_t from = text->bytes.len;
	struct sfs_message message = { 0 };
	const int err = sfs_graph_load(&message, text->graph, node);

	if (!err)
		render_chat(&text->bytes, text, &message, node->n);
	sfs_text_claim_bytes(text, from);
	sfs_message_release(&message);
	return err;
}

int sfs_text_add_chat(struct sfs_text *text, const struct sfs_node *node)
{
	if (!node->item.extent.chat_bytes) {
		sfs_text_add_run(text, node, node);
		return 0;
	}
	if (text->style != SFS_MARKDOWN)
		return add_rendered_chat(text, node);

	const struct sfs_text_piece piece = { end_of(text, text->pieces.count) + chat_size(node),
					      node, .is_chat = true };

	text->hash = sfs_hash_number(~text->hash, node->text_hash);
	text->dropped |= !text->pieces.count;
	SFS_PUSH(&text->pieces, piece);
	return 0;
}

struct sfs_text *sfs_text_of_path(struct sfs_graph *graph, enum sfs_style style,
				  const struct sfs_node *tip)
{
	struct sfs_text *text = sfs_text_new(graph, style);
	const struct sfs_node *last = sfs_path_last(tip);

	sfs_text_add_run(text, sfs_path_message(tip, 1), tip);
	text->is_path = true;
	if (last) {
		text->last_id = last->item.id;
		text->last_n = last->n;
		text->last_size = sfs_text_size(text) - sfs_text_offset_after(text, last->parent);
		text->last_fingerprint = last->item.fingerprint;
	}
	return text;
}

static int render_node(struct sfs_buf *out, const struct sfs_text *text,
		       const struct sfs_node *node, bool is_chat)
{
	const uint64_t expected = is_chat ? chat_size(node)
					  : node->totals[total_of(text)] -
						    sfs_path_total(node->parent, total_of(text));
	const size_t start = out->len;
	struct sfs_message message = { 0 };
	const int err = sfs_graph_load(&message, text->graph, node);

	if (!err)
		(is_chat ? render_chat : render_message)(out, text, &message, node->n);
	sfs_message_release(&message);
	if (!err && out->len - start != expected)
		return sfs_fail(EIO, "the cache disagrees with message %s; it is safe to delete",
				sfs_id_text(node->item.id).text);
	return err;
}

/* A long message is read in many calls, and is rendered for the first alone. */
static int read_part_of(struct sfs_buf *out, struct sfs_text *text, const struct sfs_node *node,
			uint64_t from, uint64_t to, bool is_chat)
{
	int err = 0;

	pthread_mutex_lock(&text->lock);
	if (text->split_node != node) {
		sfs_buf_clear(&text->split);
		err = render_node(&text->split, text, node, is_chat);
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
			err = render_node(out, text, node, false);
		else
			err = read_part_of(out, text, node, from - SFS_MIN(from, start), to - start,
					   false);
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
		const struct sfs_text_piece *piece = &text->pieces.items[i];
		const size_t count = SFS_MIN(len, piece->end - offset);
		uint64_t from = offset - end_of(text, i);

		if (piece->is_chat) {
			err = read_part_of(out, text, piece->first, from, from + count, true);
		} else if (piece->first) {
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
