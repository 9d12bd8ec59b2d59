#include "core/views/document.h"

#include "core/export/request.h"
#include "core/session/archive.h"
#include "core/views/brief.h"
#include "core/views/markdown.h"
#include "core/views/page.h"

static void write_markdown(struct sfs_buf *out, struct sfs_excerpt *excerpt)
{
	sfs_brief_flatten(excerpt);
	for (size_t i = 0; i < excerpt->messages.count; i++)
		if (excerpt->messages.items[i].role != SFS_STATE)
			sfs_markdown_add(out, &excerpt->messages.items[i],
					 excerpt->numbers.items[i]);
	sfs_buf_drop_front(out, 1); /* the blank line before a heading */
}

const struct sfs_document_format sfs_document_formats[] = {
	{ "markdown", ".md", .show = write_markdown, .title = "Markdown",
	  .links_attachments = true },
	{ "html", ".html", .show = sfs_page_write, .title = "HTML" },
	{ "openai", ".openai.json", sfs_openai_write },
	{ "anthropic", ".anthropic.json", sfs_anthropic_write },
	{ "sesfs", ".sesfs.jsonl", .write_whole = sfs_archive_write },
	{ 0 },
};

const struct sfs_document_format *sfs_document_format_find(const char *name)
{
	for (const struct sfs_document_format *format = sfs_document_formats; format->name;
	     format++)
		if (sfs_same(format->name, name))
			return format;
	return NULL;
}

int sfs_load_path(struct sfs_messages *out, const struct sfs_graph *graph,
		  const struct sfs_node *tip)
{
	struct sfs_nodes nodes = { 0 };
	int err = 0;

	sfs_path_nodes(&nodes, NULL, tip);
	for (size_t i = 0; i < nodes.count && !err; i++)
		err = sfs_graph_load_whole(sfs_messages_add(out), graph, nodes.items[i]);
	free(nodes.items);
	return err;
}
