#include "core/views/slice.h"

#include "core/base/error.h"
#include "core/views/brief.h"
#include "core/views/page.h"
#include "core/views/picking.h"

static int add_node(struct sfs_text *text, const struct sfs_picking *picking,
		    const struct sfs_node *node)
{
	if (picking->words_only)
		return sfs_text_add_chat(text, node);
	sfs_text_add_run(text, node, node);
	return 0;
}

/* These messages are rendered only as they are read. */
static int add_picked(struct sfs_text *text, const struct sfs_picking *picking)
{
	int err = picking->summary ? add_node(text, picking, picking->summary) : 0;

	if (picking->summary && picking->tasks.content.len)
		sfs_text_add_message(text, &picking->tasks, 0);
	if (!picking->is_listed && picking->start < picking->end)
		sfs_text_add_run(text, sfs_picked(picking, picking->start),
				 sfs_picked(picking, picking->end - 1));
	for (size_t i = picking->start; picking->is_listed && !err && i < picking->end; i++)
		err = add_node(text, picking, sfs_picked(picking, i));
	return err;
}

/* Adds the results that follow the picked reply at `index`, as far as they are not picked too. */
static int load_outcomes(struct sfs_excerpt *excerpt, const struct sfs_picking *picking,
			 size_t index)
{
	const uint32_t last = index + 1 < picking->end ? sfs_picked(picking, index + 1)->n - 1
						       : picking->last_outcome;
	int err = 0;

	for (uint32_t n = sfs_picked(picking, index)->n + 1; !err && n <= last; n++) {
		const struct sfs_node *node = sfs_path_message(picking->tip, n);

		if (sfs_is_prompt(node->item.role, node->item.kind))
			break;
		if (node->item.role != SFS_TOOL)
			continue;
		err = sfs_excerpt_load(excerpt, node);
		sfs_buf_release(&excerpt->messages.items[excerpt->messages.count - 1].said);
	}
	return err;
}

static int load_picked(struct sfs_excerpt *excerpt, const struct sfs_picking *picking)
{
	int err = picking->summary ? sfs_excerpt_load(excerpt, picking->summary) : 0;

	excerpt->is_brief = picking->is_brief && !picking->words_only;
	if (picking->summary && picking->tasks.content.len) {
		struct sfs_message *tasks = sfs_excerpt_add(excerpt, 0);

		*tasks = picking->tasks;
		tasks->content = (struct sfs_buf){ 0 };
		sfs_buf_add_str(&tasks->content, sfs_buf_str(&picking->tasks.content));
	}
	for (size_t i = picking->start; !err && i < picking->end; i++) {
		err = sfs_excerpt_load(excerpt, sfs_picked(picking, i));
		if (!err && excerpt->is_brief)
			err = load_outcomes(excerpt, picking, i);
	}
	/* Masking comes first, while a secret is whole and in its context. */
	if (picking->is_redacted)
		sfs_excerpt_mask(excerpt);
	SFS_EACH (message, &excerpt->messages)
		if (picking->words_only)
			sfs_cut_to_chat(message);
	sfs_excerpt_rename(excerpt);
	return err;
}

static int load_path(struct sfs_excerpt *excerpt)
{
	struct sfs_nodes nodes = { 0 };
	int err = 0;

	sfs_path_nodes(&nodes, NULL, excerpt->origin->tip);
	for (size_t i = 0; !err && i < nodes.count; i++)
		err = sfs_excerpt_load(excerpt, nodes.items[i]);
	free(nodes.items);
	return err;
}

int sfs_slice_load(struct sfs_excerpt *excerpt, struct sfs_str spec)
{
	struct sfs_picking picking;

	if (!spec.data)
		return load_path(excerpt);

	int err = sfs_pick(&picking, excerpt->origin->state, excerpt->origin->tip, spec);

	if (!err)
		err = load_picked(excerpt, &picking);
	sfs_picking_release(&picking);
	return err;
}

struct sfs_str sfs_slice_spec(const char *name)
{
	struct sfs_str spec = sfs_str(name);

	return sfs_str_take_end(&spec, ".md") || sfs_str_take_end(&spec, ".jsonl") ||
			       sfs_str_take_end(&spec, ".html")
		       ? spec
		       : (struct sfs_str){ 0 };
}

/* For what has to be rendered before its size is known. */
static int add_loaded(struct sfs_text *text, const struct sfs_origin *origin,
		      const struct sfs_picking *picking, bool is_page)
{
	struct sfs_excerpt excerpt;
	struct sfs_buf page = { 0 };

	sfs_excerpt_start(&excerpt, origin);
	excerpt.has_attachments = is_page;

	const int err = load_picked(&excerpt, picking);

	if (!err && is_page) {
		sfs_page_write(&page, &excerpt);
		sfs_text_add_bytes(text, sfs_buf_str(&page));
	} else if (!err) {
		sfs_brief_flatten(&excerpt);
		for (size_t i = 0; i < excerpt.messages.count; i++)
			sfs_text_add_message(text, &excerpt.messages.items[i],
					     excerpt.numbers.items[i]);
	}
	sfs_buf_release(&page);
	sfs_excerpt_release(&excerpt);
	return err;
}

int sfs_slice(struct sfs_text **out, const struct sfs_origin *origin, const char *name)
{
	const struct sfs_str spec = sfs_slice_spec(name);
	const bool is_page = sfs_str_ends(sfs_str(name), ".html");
	struct sfs_picking picking;

	*out = NULL;
	if (!spec.data)
		return sfs_fail(ENOENT, "a slice's name ends in .md, .jsonl or .html");

	struct sfs_text *text =
		sfs_text_new(origin->state->graph,
			     sfs_str_ends(sfs_str(name), ".jsonl") ? SFS_JSONL : SFS_MARKDOWN);
	int err = sfs_pick(&picking, origin->state, origin->tip, spec);

	if (!err)
		err = is_page || picking.is_brief || picking.is_redacted
			      ? add_loaded(text, origin, &picking, is_page)
			      : add_picked(text, &picking);
	if (err)
		sfs_text_drop(text);
	else
		*out = text;
	sfs_picking_release(&picking);
	return err;
}
