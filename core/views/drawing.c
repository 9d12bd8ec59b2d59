/* tree.txt: one line for each stretch of messages between two forks, tips or bookmarks. */
#include "core/views/overview.h"

#include <inttypes.h>

#include "core/base/utf8.h"

enum {
	PREVIEW_COLUMNS = 56,
	PREVIEW_BYTES = 1024,
	PREVIEW_SEARCH = 20
};

/* A stretch still to draw: the refs at or below its start, which follows `above`. */
struct stretch {
	const struct sfs_node *above;
	size_t first, count; /* in `order` */
	size_t indent_len;
	const char *corner, *indent;
};

struct drawing {
	struct sfs_buf *out;
	const struct sfs_state *state;
	const struct sfs_ref **order;
	SFS_ARRAY(struct stretch) todo;
	struct sfs_buf indent;
};

static const struct sfs_node *tip_of(const struct sfs_ref *ref)
{
	return sfs_path_last(ref->tip);
}

static int add_preview(const struct drawing *drawing, const struct sfs_node *last, uint32_t first)
{
	const struct sfs_node *node = sfs_path_message(last, first);
	struct sfs_message message = { 0 };

	for (uint32_t n = first; n <= last->n && n < first + PREVIEW_SEARCH; n++) {
		const struct sfs_node *said = sfs_path_message(last, n);

		if (said->item.kind == SFS_PLAIN && (said->item.flags & SFS_ITEM_HAS_TEXT)) {
			node = said;
			break;
		}
	}

	const int err = sfs_graph_load(&message, drawing->state->graph, node);

	sfs_buf_printf(drawing->out, "  %s: ", sfs_role_name(node->item.role));
	sfs_utf8_add_line(drawing->out, sfs_utf8_clip(sfs_buf_str(&message.content), PREVIEW_BYTES),
			  PREVIEW_COLUMNS);
	sfs_message_release(&message);
	return err;
}

/* Moves to the front, keeping their order, the refs whose message after `n` is `next`. */
static size_t gather(const struct sfs_ref **refs, size_t count, uint32_t n,
		     const struct sfs_node *next)
{
	size_t gathered = 0;

	for (size_t i = 0; i < count; i++) {
		const struct sfs_ref *ref = refs[i];

		if (sfs_path_message(ref->tip, n + 1) != next)
			continue;
		memmove(refs + gathered + 1, refs + gathered,
			(i - gathered) * sizeof(const struct sfs_ref *));
		refs[gathered++] = ref;
	}
	return gathered;
}

static void add_names(const struct drawing *drawing, const struct sfs_ref *const *refs,
		      size_t count)
{
	for (size_t i = 0; i < count; i++)
		sfs_buf_printf(drawing->out, "%s%s%s%s%s", i ? ", " : "  [",
			       refs[i]->is_bookmark ? "bookmark " : "",
			       refs[i] == drawing->state->current ? "* " : "", refs[i]->name,
			       i + 1 == count ? "]" : "");
}

/* Queues the stretches below `end`, so that the first is drawn next. */
static void queue_children(struct drawing *drawing, const struct sfs_node *end, size_t first,
			   size_t count)
{
	const size_t queued = drawing->todo.count;

	while (count) {
		const struct sfs_ref **refs = drawing->order + first;
		const size_t size =
			gather(refs, count, sfs_path_length(end),
			       sfs_path_message(refs[0]->tip, sfs_path_length(end) + 1));
		const bool is_only = size == count && drawing->todo.count == queued;
		const struct stretch child = {
			.above = end,
			.first = first,
			.count = size,
			.indent_len = drawing->indent.len,
			.corner = is_only	  ? ""
				  : size == count ? "└─ "
						  : "├─ ",
			.indent = is_only	  ? ""
				  : size == count ? "   "
						  : "│  ",
		};

		SFS_PUSH(&drawing->todo, child);
		memmove(drawing->todo.items + queued + 1, drawing->todo.items + queued,
			(drawing->todo.count - queued - 1) * sizeof(child));
		drawing->todo.items[queued] = child;
		first += size;
		count -= size;
	}
}

static int draw(struct drawing *drawing, struct stretch stretch)
{
	const struct sfs_ref **refs = drawing->order + stretch.first;
	const struct sfs_node *end = tip_of(refs[0]);
	const uint32_t first = sfs_path_length(stretch.above) + 1;
	int err = 0;

	for (size_t i = 1; i < stretch.count; i++)
		end = sfs_path_last(sfs_path_common(end, refs[i]->tip));

	const size_t ending = gather(refs, stretch.count, sfs_path_length(end), NULL);

	sfs_buf_set_len(&drawing->indent, stretch.indent_len);
	sfs_buf_printf(drawing->out, "%s%s", sfs_buf_str(&drawing->indent).data, stretch.corner);
	if (end)
		sfs_buf_printf(drawing->out, "%" PRIu32, first);
	else
		sfs_buf_puts(drawing->out, "(start)");
	if (end && end->n > first)
		sfs_buf_printf(drawing->out, "-%" PRIu32, end->n);
	if (end)
		err = add_preview(drawing, end, first);
	add_names(drawing, refs, ending);
	sfs_buf_putc(drawing->out, '\n');
	sfs_buf_puts(&drawing->indent, stretch.indent);
	queue_children(drawing, end, stretch.first + ending, stretch.count - ending);
	return err;
}

int sfs_draw_tree(struct sfs_buf *out, const struct sfs_state *state)
{
	struct drawing drawing = { .out = out,
				   .state = state,
				   .order = sfs_alloc(state->refs.count *
						      sizeof(const struct sfs_ref *)) };
	const struct stretch root = { .count = state->refs.count, .corner = "", .indent = "" };
	int err = 0;

	for (size_t i = 0; i < state->refs.count; i++)
		drawing.order[i] = &state->refs.items[i];
	SFS_PUSH(&drawing.todo, root);
	while (!err && drawing.todo.count) {
		drawing.todo.count--;
		err = draw(&drawing, drawing.todo.items[drawing.todo.count]);
	}
	free(drawing.order);
	free(drawing.todo.items);
	sfs_buf_release(&drawing.indent);
	return err;
}
