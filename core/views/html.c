#include "core/views/html.h"

#include <cmark-gfm-core-extensions.h>
#include <cmark-gfm.h>
#include <pthread.h>

#include "core/base/utf8.h"

enum {
	/* cmark-gfm takes quadratic time on some text, and longer text is a paste, not prose. */
	MARKDOWN_MAX = 48 * 1024,
	COLUMNS_MAX = 100,
	CELLS_MAX = 50000,
	OPTIONS = CMARK_OPT_HARDBREAKS | CMARK_OPT_STRIKETHROUGH_DOUBLE_TILDE
};

void sfs_html_add_text(struct sfs_buf *out, struct sfs_str text)
{
	struct sfs_buf shown = { 0 };

	sfs_utf8_add_visible(&shown, text);
	for (const char *rest = sfs_buf_str(&shown).data; *rest;) {
		const size_t plain = strcspn(rest, "&<>\"");

		sfs_buf_add(out, rest, plain);
		rest += plain;
		if (*rest)
			sfs_buf_puts(out, *rest == '&'	 ? "&amp;"
					  : *rest == '<' ? "&lt;"
					  : *rest == '>' ? "&gt;"
							 : "&quot;");
		rest += *rest != '\0';
	}
	sfs_buf_release(&shown);
}

void sfs_html_add_block(struct sfs_buf *out, struct sfs_str text)
{
	sfs_buf_puts(out, "<pre>");
	sfs_html_add_text(out, sfs_str_trim_end(text));
	sfs_buf_puts(out, "</pre>\n");
}

static const char *element_for(struct sfs_str line)
{
	static const char *const headers[] = { "--- ", "+++ ", "@@", "diff ", "\\ ", NULL };

	return sfs_str_starts_any(line, headers) ? "i"
	       : sfs_str_starts(line, "+")	 ? "ins"
	       : sfs_str_starts(line, "-")	 ? "del"
						 : "span";
}

void sfs_html_add_diff(struct sfs_buf *out, struct sfs_str diff)
{
	sfs_buf_puts(out, "<pre class=\"diff\">");
	for (struct sfs_str line; sfs_str_split(&diff, '\n', &line);) {
		sfs_buf_printf(out, "<%s>", element_for(line));
		sfs_html_add_text(out, line);
		sfs_buf_printf(out, "\n</%s>", element_for(line));
	}
	sfs_buf_puts(out, "</pre>\n");
}

static cmark_node *new_node(cmark_node_type type, const char *literal)
{
	cmark_node *node = cmark_node_new(type);

	cmark_node_set_literal(node, literal);
	return node;
}

/* Leaves the label of a link or an image, and its address after it as code. */
static cmark_node *unlink_label(cmark_node *link)
{
	const char *url = cmark_node_get_url(link);
	const bool is_bare = sfs_same(cmark_node_get_literal(cmark_node_first_child(link)), url);

	for (cmark_node *child; (child = cmark_node_first_child(link));)
		if (!cmark_node_insert_before(link, child))
			cmark_node_free(child);
	if (is_bare || !*url)
		return new_node(CMARK_NODE_TEXT, "");
	cmark_node_insert_before(link, new_node(CMARK_NODE_TEXT, " "));
	return new_node(CMARK_NODE_CODE, url);
}

static cmark_node *colour_diff(cmark_node *block)
{
	cmark_node *node = cmark_node_new(CMARK_NODE_CUSTOM_BLOCK);
	struct sfs_buf html = { 0 };

	sfs_html_add_diff(&html, sfs_str(cmark_node_get_literal(block)));
	cmark_node_set_on_enter(node, html.data);
	sfs_buf_release(&html);
	return node;
}

/* What stands in for `node`, or NULL if it is harmless as it is. */
static cmark_node *stand_in(cmark_node *node)
{
	switch (cmark_node_get_type(node)) {
	case CMARK_NODE_HTML_BLOCK:
		return new_node(CMARK_NODE_CODE_BLOCK, cmark_node_get_literal(node));
	case CMARK_NODE_HTML_INLINE:
		return new_node(CMARK_NODE_TEXT, cmark_node_get_literal(node));
	case CMARK_NODE_LINK:
	case CMARK_NODE_IMAGE:
		return unlink_label(node);
	case CMARK_NODE_CODE_BLOCK:
		return sfs_same(cmark_node_get_fence_info(node), "diff") ? colour_diff(node) : NULL;
	default:
		return NULL;
	}
}

static void disarm(cmark_node *document)
{
	cmark_iter *iter = cmark_iter_new(document);
	SFS_ARRAY(cmark_node *) nodes = { 0 };

	for (cmark_event_type event; (event = cmark_iter_next(iter)) != CMARK_EVENT_DONE;)
		if (event == CMARK_EVENT_ENTER)
			SFS_PUSH(&nodes, cmark_iter_get_node(iter));
	cmark_iter_free(iter);
	while (nodes.count) { /* children first */
		cmark_node *node = nodes.items[--nodes.count];
		cmark_node *other = stand_in(node);

		if (!other)
			continue;
		if (!cmark_node_insert_before(node, other))
			cmark_node_free(other);
		cmark_node_free(node);
	}
	free(nodes.items);
}

/* A short row is filled up with cells, so a few kilobytes can ask for gigabytes. */
static bool may_hold_tables(struct sfs_str text)
{
	size_t columns = 0;
	size_t rows = 0;

	for (struct sfs_str line; sfs_str_split(&text, '\n', &line); rows++)
		columns = SFS_MAX(columns, sfs_str_count(line, '|'));
	return columns <= COLUMNS_MAX && columns * rows <= CELLS_MAX;
}

/* Extensions switch tables that all parsers share. */
static pthread_mutex_t cmark_lock = PTHREAD_MUTEX_INITIALIZER;

static void render(struct sfs_buf *out, struct sfs_str text)
{
	static const char *const extensions[] = { "table", "strikethrough", "tasklist" };

	pthread_mutex_lock(&cmark_lock);
	cmark_gfm_core_extensions_ensure_registered();

	cmark_parser *parser = cmark_parser_new(OPTIONS);

	for (size_t i = may_hold_tables(text) ? 0 : 1; i < SFS_COUNT(extensions); i++)
		cmark_parser_attach_syntax_extension(parser,
						     cmark_find_syntax_extension(extensions[i]));
	cmark_parser_feed(parser, text.data, text.len);

	cmark_node *document = cmark_parser_finish(parser);

	disarm(document);

	char *html =
		cmark_render_html(document, OPTIONS, cmark_parser_get_syntax_extensions(parser));

	sfs_buf_puts(out, html);
	free(html);
	cmark_node_free(document);
	cmark_parser_free(parser);
	pthread_mutex_unlock(&cmark_lock);
}

void sfs_html_add_markdown(struct sfs_buf *out, struct sfs_str text)
{
	struct sfs_buf shown = { 0 };

	if (text.len > MARKDOWN_MAX) {
		sfs_html_add_block(out, text);
		return;
	}
	for (struct sfs_str line; sfs_str_split(&text, '\n', &line);) {
		sfs_str_take_end(&line, "\r");
		sfs_utf8_add_visible(&shown, line);
		sfs_buf_putc(&shown, '\n');
	}
	if (shown.len)
		render(out, sfs_buf_str(&shown));
	sfs_buf_release(&shown);
}
