/*
 * tree.txt: one line for each stretch of messages between two forks, tips or bookmarks.
 * Each fork indents its stretches. Where that would nest too deep, the stretch with the most refs
 * below it goes on without indenting instead, so the depth is at most the logarithm of their
 * number.
 */
#include "core/views/overview.h"

#include <inttypes.h>

#include "core/base/utf8.h"

enum {
	PREVIEW_COLUMNS = 56,
	PREVIEW_BYTES = 1024,
	PREVIEW_SEARCH = 20,
	NESTING_MAX = 8
};

struct stretch {
	const struct sfs_node *end; /* its last message; NULL for the start */
	struct stretch *parent;
	SFS_ARRAY(struct stretch *) children;	/* in the order of their first refs */
	SFS_ARRAY(const struct sfs_ref *) refs; /* that stand at `end` */
	size_t weight;				/* the refs here and below */
	size_t nesting;				/* the forks above it */
};

/* A stretch that is still to be drawn. */
struct line {
	const struct stretch *stretch;
	size_t indent_len;
	const char *corner, *indent;
};

struct drawing {
	struct sfs_buf *out;
	const struct sfs_state *state;
	SFS_ARRAY(struct stretch) stretches; /* each before those below it */
	struct sfs_map by_end;
	bool is_deep;
	SFS_ARRAY(struct line) todo;
	struct sfs_buf indent;
};

static const struct sfs_node *last_shared(const struct sfs_node *a, const struct sfs_node *b)
{
	return sfs_path_last(sfs_path_common(a, b));
}

/* Depth first: a message, then all that is below it. */
static int compare_ends(const void *first, const void *second)
{
	const struct sfs_node *a = ((const struct stretch *)first)->end;
	const struct sfs_node *b = ((const struct stretch *)second)->end;
	const uint32_t parting = sfs_path_length(sfs_path_common(a, b)) + 1;
	const uintptr_t toward_a = (uintptr_t)sfs_path_message(a, parting);
	const uintptr_t toward_b = (uintptr_t)sfs_path_message(b, parting);

	return SFS_COMPARE(toward_a, toward_b);
}

static struct sfs_map_slot *slot_of(struct drawing *drawing, const struct sfs_node *end)
{
	return sfs_map_insert(&drawing->by_end, sfs_hash_number(0, (uintptr_t)end));
}

static void add_stretch(struct drawing *drawing, const struct sfs_node *end)
{
	if (!slot_of(drawing, end)->number++)
		SFS_PUSH(&drawing->stretches, ((struct stretch){ .end = end }));
}

/* In depth-first order, every fork is where two neighbours part. */
static void find_stretches(struct drawing *drawing)
{
	SFS_EACH (ref, &drawing->state->refs)
		add_stretch(drawing, sfs_path_last(ref->tip));
	SFS_SORT(&drawing->stretches, compare_ends);
	for (size_t i = drawing->stretches.count; i-- > 1;)
		add_stretch(drawing, last_shared(drawing->stretches.items[i - 1].end,
						 drawing->stretches.items[i].end));
	SFS_SORT(&drawing->stretches, compare_ends);
	SFS_EACH (stretch, &drawing->stretches) {
		slot_of(drawing, stretch->end)->pointer = stretch;
		if (stretch != drawing->stretches.items)
			stretch->parent =
				slot_of(drawing, last_shared(stretch[-1].end, stretch->end))
					->pointer;
	}
}

static void place_refs(struct drawing *drawing)
{
	SFS_EACH (ref, &drawing->state->refs) {
		struct stretch *stretch = slot_of(drawing, sfs_path_last(ref->tip))->pointer;
		bool is_listed = stretch->refs.count || stretch->children.count;

		SFS_PUSH(&stretch->refs, ref);
		for (; !is_listed && stretch->parent; stretch = stretch->parent) {
			is_listed = stretch->parent->refs.count || stretch->parent->children.count;
			SFS_PUSH(&stretch->parent->children, stretch);
		}
	}
}

static void weigh(struct drawing *drawing)
{
	for (size_t i = drawing->stretches.count; i--;) {
		struct stretch *stretch = &drawing->stretches.items[i];

		stretch->weight += stretch->refs.count;
		if (stretch->parent)
			stretch->parent->weight += stretch->weight;
	}
	SFS_EACH (stretch, &drawing->stretches) {
		const struct stretch *parent = stretch->parent;

		stretch->nesting = parent ? parent->nesting + (parent->children.count > 1) : 0;
		drawing->is_deep |= stretch->nesting > NESTING_MAX;
	}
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

static void add_names(const struct drawing *drawing, const struct stretch *stretch)
{
	SFS_EACH (ref, &stretch->refs)
		sfs_buf_printf(drawing->out, "%s%s%s%s", ref == stretch->refs.items ? "  [" : ", ",
			       (*ref)->is_bookmark ? "bookmark " : "",
			       *ref == drawing->state->current ? "* " : "", (*ref)->name);
	if (stretch->refs.count)
		sfs_buf_putc(drawing->out, ']');
}

/* The child that goes on without indenting, or NULL. */
static const struct stretch *trunk_below(const struct drawing *drawing,
					 const struct stretch *stretch)
{
	const struct stretch *trunk = NULL;

	if (stretch->children.count > 1 && !drawing->is_deep)
		return NULL;
	SFS_EACH (child, &stretch->children)
		if (!trunk || (*child)->weight > trunk->weight)
			trunk = *child;
	return trunk;
}

/* The line that is queued last is drawn next. */
static void queue_children(struct drawing *drawing, const struct stretch *stretch)
{
	const struct stretch *trunk = trunk_below(drawing, stretch);

	if (trunk)
		SFS_PUSH(&drawing->todo, ((struct line){ trunk, drawing->indent.len, "", "" }));
	for (size_t i = stretch->children.count; i--;) {
		const bool is_last = !trunk && i + 1 == stretch->children.count;
		const struct line line = { stretch->children.items[i], drawing->indent.len,
					   is_last ? "└─ " : "├─ ", is_last ? "   " : "│  " };

		if (line.stretch != trunk)
			SFS_PUSH(&drawing->todo, line);
	}
}

static int draw(struct drawing *drawing, struct line line)
{
	const struct stretch *parent = line.stretch->parent;
	const struct sfs_node *end = line.stretch->end;
	const uint32_t first = sfs_path_length(parent ? parent->end : NULL) + 1;
	int err = 0;

	sfs_buf_set_len(&drawing->indent, line.indent_len);
	sfs_buf_printf(drawing->out, "%s%s", sfs_buf_str(&drawing->indent).data, line.corner);
	if (end)
		sfs_buf_printf(drawing->out, "%" PRIu32, first);
	else
		sfs_buf_puts(drawing->out, "(start)");
	if (end && end->n > first)
		sfs_buf_printf(drawing->out, "-%" PRIu32, end->n);
	if (end)
		err = add_preview(drawing, end, first);
	add_names(drawing, line.stretch);
	sfs_buf_putc(drawing->out, '\n');
	sfs_buf_puts(&drawing->indent, line.indent);
	queue_children(drawing, line.stretch);
	return err;
}

int sfs_draw_tree(struct sfs_buf *out, const struct sfs_state *state)
{
	struct drawing drawing = { .out = out, .state = state };
	int err = 0;

	find_stretches(&drawing);
	place_refs(&drawing);
	weigh(&drawing);
	if (drawing.stretches.count)
		SFS_PUSH(&drawing.todo, ((struct line){ drawing.stretches.items, 0, "", "" }));
	while (!err && drawing.todo.count) {
		drawing.todo.count--;
		err = draw(&drawing, drawing.todo.items[drawing.todo.count]);
	}
	SFS_EACH (stretch, &drawing.stretches) {
		free(stretch->children.items);
		free(stretch->refs.items);
	}
	free(drawing.stretches.items);
	free(drawing.todo.items);
	sfs_map_release(&drawing.by_end);
	sfs_buf_release(&drawing.indent);
	return err;
}
