#include "core/views/page.h"

#include <inttypes.h>

#include "core/base/base64.h"
#include "core/base/utf8.h"
#include "core/views/calls.h"
#include "core/views/html.h"
#include "core/views/markdown.h"
#include "core/views/page_style.h"

enum {
	PROMPT_COLUMNS = 70,
	ASIDE_COLUMNS = 80,
	OPEN_DIFF_LINES = 60 /* a longer diff is folded */
};

/* Nothing in a page makes a request. This holds the browser to that, should something slip. */
#define POLICY                                                                            \
	"default-src 'none'; img-src data:; style-src 'unsafe-inline'; base-uri 'none'; " \
	"form-action 'none'"

struct page {
	struct sfs_buf *out;
	const struct sfs_excerpt *excerpt;
	struct sfs_told_calls calls;
	const struct sfs_told_call *next;
	struct sfs_map answers; /* the results that are shown with their calls, by address */
	bool is_in_reply;	/* the model has been named since the last prompt */
};

static void add_line(struct sfs_buf *out, struct sfs_str text, size_t columns)
{
	struct sfs_buf line = { 0 };

	sfs_utf8_add_line(&line, text, columns);
	sfs_html_add_text(out, sfs_buf_str(&line));
	sfs_buf_release(&line);
}

static void add_fact(struct sfs_buf *out, const char *fact)
{
	if (!fact || !*fact)
		return;
	if (!sfs_str_ends(sfs_buf_str(out), "<p>"))
		sfs_buf_puts(out, " · ");
	add_line(out, sfs_str(fact), SIZE_MAX);
}

static void add_heading(struct sfs_buf *out, const struct sfs_excerpt *excerpt)
{
	const struct sfs_meta *meta = &excerpt->meta;
	char *project = excerpt->origin->find_project(excerpt->origin->context, excerpt->mask);

	sfs_buf_puts(out,
		     "<!DOCTYPE html>\n<html>\n<head>\n<meta charset=\"utf-8\">\n"
		     "<meta http-equiv=\"Content-Security-Policy\" content=\"" POLICY "\">\n"
		     "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
		     "<link rel=\"icon\" href=\"data:,\">\n<title>");
	add_line(out, sfs_str(sfs_meta_label(meta)), SIZE_MAX);
	sfs_buf_printf(out, "</title>\n<style>\n%s</style>\n</head>\n<body>\n<header>\n<h1>",
		       sfs_page_style);
	add_line(out, sfs_str(sfs_meta_label(meta)), SIZE_MAX);
	sfs_buf_puts(out, "</h1>\n<p>");
	add_fact(out, project);
	add_fact(out, meta->git_branch);
	add_fact(out, meta->created ? sfs_time_date(meta->created).text : NULL);
	add_fact(out, meta->agent);
	add_fact(out, meta->model);
	sfs_buf_puts(out, "</p>\n</header>\n");
	free(project);
}

static bool is_prompt(const struct sfs_message *message)
{
	return sfs_is_prompt(message->role, message->kind) || message->said.len;
}

static void add_prompts(struct sfs_buf *out, const struct sfs_excerpt *excerpt)
{
	bool has_any = false;

	SFS_EACH (message, &excerpt->messages) {
		const struct sfs_str words = sfs_str_trim(sfs_message_typed(message));

		if (!is_prompt(message))
			continue;
		sfs_buf_printf(out, "%s<li><a href=\"#%s\">",
			       has_any ? "" : "<nav>\n<h2>Prompts</h2>\n<ol>\n",
			       sfs_id_text(message->id).text);
		add_line(out, words.len ? words : SFS_STR("(an attachment)"), PROMPT_COLUMNS);
		sfs_buf_puts(out, "</a></li>\n");
		has_any = true;
	}
	sfs_buf_puts(out, has_any ? "</ol>\n</nav>\n" : "");
}

/* Opens an element that is the anchor of `message`. */
static void open_anchored(const struct page *page, const char *element, const char *class,
			  const struct sfs_message *message)
{
	const uint32_t n = page->excerpt->numbers.items[message - page->excerpt->messages.items];
	const struct sfs_word id = sfs_id_text(message->id);

	sfs_buf_printf(page->out, "<%s class=\"%s\"", element, class);
	if (n)
		sfs_buf_printf(page->out, " id=\"%s\"><a class=\"n\" href=\"#%s\">%" PRIu32 "</a",
			       id.text, id.text, n);
	sfs_buf_puts(page->out, ">\n");
}

static void add_speaker(struct sfs_buf *out, const char *who, sfs_time time)
{
	const struct sfs_word text = sfs_time_seconds(time);

	sfs_buf_printf(out, "<div class=\"who\">%s", who);
	if (time)
		sfs_buf_printf(out, " <time datetime=\"%s\">%s %.5s UTC</time>", text.text,
			       sfs_time_date(time).text, strchr(text.text, 'T') + 1);
	sfs_buf_puts(out, "</div>\n");
}

/* Only these: an SVG image is a document, which can hold scripts. */
static bool is_picture(const struct sfs_attachment *attachment)
{
	static const char *const types[] = { "image/png", "image/jpeg", "image/gif", "image/webp",
					     NULL };

	return sfs_str_is_any(sfs_str(attachment->media_type), types);
}

static void add_attachments(struct sfs_buf *out, const struct sfs_message *message)
{
	SFS_EACH (attachment, &message->attachments) {
		const struct sfs_str bytes = sfs_buf_str(&attachment->data);
		const bool is_text = sfs_utf8_valid_len(bytes) == bytes.len;

		if (is_picture(attachment)) {
			sfs_buf_printf(out, "<img alt=\"An attached image\" src=\"data:%s;base64,",
				       attachment->media_type);
			sfs_base64_encode(out, bytes);
			sfs_buf_puts(out, "\">\n");
			continue;
		}
		sfs_buf_puts(out, "<details><summary class=\"line\">Attachment: ");
		add_line(out, sfs_str(attachment->media_type), ASIDE_COLUMNS);
		sfs_buf_puts(out, "</summary>\n");
		sfs_html_add_block(out, is_text ? bytes : SFS_STR("A page cannot show this."));
		sfs_buf_puts(out, "</details>\n");
	}
}

static void add_aside(struct sfs_buf *out, const char *label, struct sfs_str text, bool is_prose)
{
	sfs_buf_puts(out, "<details class=\"aside\"><summary class=\"line\"><b>");
	add_line(out, sfs_str(label), ASIDE_COLUMNS);
	sfs_buf_puts(out, "</b> ");
	add_line(out, text, ASIDE_COLUMNS);
	sfs_buf_puts(out, is_prose ? "</summary>\n<div>\n" : "</summary>\n");
	(is_prose ? sfs_html_add_markdown : sfs_html_add_block)(out, text);
	sfs_buf_puts(out, is_prose ? "</div></details>\n" : "</details>\n");
}

static void add_call_line(struct sfs_buf *out, const struct sfs_told_call *told)
{
	sfs_buf_puts(out, "<b>");
	add_line(out, sfs_str(told->call->name), ASIDE_COLUMNS);
	sfs_buf_puts(out, "</b> <code>");
	sfs_html_add_text(out, sfs_buf_str(&told->subject));
	sfs_buf_printf(out, "</code> <span%s>→&nbsp;",
		       told->result && told->result->is_error ? " class=\"failed\"" : "");
	sfs_html_add_text(out, sfs_buf_str(&told->outcome));
	sfs_buf_puts(out, "</span>");
}

static void add_traffic(const struct page *page, const struct sfs_told_call *told)
{
	const struct sfs_message *result = told->result;
	struct sfs_buf arguments = { 0 };

	sfs_markdown_add_arguments(&arguments, told->call);
	if (arguments.len)
		sfs_html_add_block(page->out, sfs_buf_str(&arguments));
	sfs_buf_release(&arguments);
	if (!result)
		return;
	if (result->said.len) /* those words are shown as a prompt, which has the anchor */
		sfs_buf_puts(page->out, "<div class=\"result\">\n");
	else
		open_anchored(page, "div", "result", result);
	if (result->content.len)
		sfs_html_add_block(page->out, sfs_buf_str(&result->content));
	add_attachments(page->out, result);
	sfs_buf_puts(page->out, "</div>\n");
}

static void add_call(struct page *page)
{
	const struct sfs_told_call *told = page->next++;
	const size_t diff_lines = sfs_str_count(sfs_buf_str(&told->diff), '\n');
	const bool is_brief = page->excerpt->is_brief;
	struct sfs_buf *out = page->out;

	sfs_buf_puts(out, is_brief ? "<div class=\"line\">" : "<details><summary class=\"line\">");
	add_call_line(out, told);
	sfs_buf_puts(out, is_brief ? "</div>\n" : "</summary>\n");
	if (!is_brief) {
		add_traffic(page, told);
		sfs_buf_puts(out, "</details>\n");
	}
	if (diff_lines > OPEN_DIFF_LINES)
		sfs_buf_printf(out,
			       "<details><summary class=\"line\">A diff of %zu lines</summary>\n",
			       diff_lines);
	if (diff_lines)
		sfs_html_add_diff(out, sfs_buf_str(&told->diff));
	if (diff_lines > OPEN_DIFF_LINES)
		sfs_buf_puts(out, "</details>\n");
	if (told->checklist.len) {
		sfs_buf_puts(out, "<div class=\"todos\">\n");
		sfs_html_add_markdown(out, sfs_buf_str(&told->checklist));
		sfs_buf_puts(out, "</div>\n");
	}
}

/* What neither a person nor the model said is folded, under this word. */
static const char *label_of(const struct sfs_message *message)
{
	if (message->role == SFS_TOOL)
		return message->is_error ? "error" : "result";
	return message->kind		     ? sfs_kind_name(message->kind)
	       : message->role == SFS_SYSTEM ? "system"
					     : NULL;
}

static void add_message(struct page *page, const struct sfs_message *message)
{
	const bool is_answer = sfs_map_find(&page->answers, (uintptr_t)message) != NULL;
	const bool is_summary =
		message->kind == SFS_COMPACTION || message->kind == SFS_BRANCH_SUMMARY;
	const bool is_typed = is_prompt(message);
	const bool is_told = message->role == SFS_TOOL && (is_answer || page->excerpt->is_brief);
	const char *label = is_typed ? NULL : label_of(message);
	struct sfs_buf *out = page->out;

	if (is_told && !is_typed && !message->calls.count)
		return;
	if (!is_typed && !label && !page->is_in_reply)
		add_speaker(out, "Assistant", message->time);
	page->is_in_reply = !is_typed && (page->is_in_reply || !label);
	open_anchored(page, "article", is_typed ? "prompt" : sfs_role_name(message->role), message);
	if (is_typed)
		add_speaker(out, message->kind == SFS_UNSENT ? "User, not sent" : "User",
			    message->time);
	if (sfs_str_trim(sfs_buf_str(&message->reasoning)).len && !page->excerpt->is_brief)
		add_aside(out, "reasoning", sfs_buf_str(&message->reasoning), true);
	if (label || (message->said.len && !is_told))
		add_aside(out, label_of(message), sfs_buf_str(&message->content), is_summary);
	if (!label)
		sfs_html_add_markdown(out, is_typed ? sfs_message_typed(message)
						    : sfs_buf_str(&message->content));
	if (!is_told)
		add_attachments(out, message);
	for (size_t i = 0; i < message->calls.count; i++)
		add_call(page);
	sfs_buf_puts(out, "</article>\n");
}

void sfs_page_write(struct sfs_buf *out, struct sfs_excerpt *excerpt)
{
	struct page page = { out, excerpt };

	sfs_tell_calls(&page.calls, excerpt);
	page.next = page.calls.items;
	SFS_EACH (told, &page.calls)
		if (told->result)
			sfs_map_mark(&page.answers, (uintptr_t)told->result);
	add_heading(out, excerpt);
	add_prompts(out, excerpt);
	sfs_buf_puts(out, "<main>\n");
	SFS_EACH (message, &excerpt->messages)
		if (message->role != SFS_STATE)
			add_message(&page, message);
	sfs_buf_puts(out, "</main>\n</body>\n</html>\n");
	sfs_told_calls_release(&page.calls);
	sfs_map_release(&page.answers);
}
