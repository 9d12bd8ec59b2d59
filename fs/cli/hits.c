/* What `search` and `recall` share: from the operands to the printed hits. */
#include "fs/cli/cli.h"

#include "core/base/utf8.h"

enum {
	SNIPPET_COLUMNS = 160,
	SNIPPET_MIN = 20,
	INDENT = 4
};

/* What turns hits into text. */
struct printer {
	const struct sfs_query *query;
	const struct sfs_question *question;
	bool as_json;
	struct sfs_shown_index index;
	const struct sfs_hit *hit; /* the one in hand */
	struct sfs_buf *out;
};

/* A hit's message as it is now. */
struct result {
	const struct printer *printer;
	struct sfs_found found;
	char *path;
	struct sfs_buf text;
};

static void add_snippet(struct sfs_buf *out, const struct result *result, size_t columns,
			const char *on, const char *off)
{
	const struct sfs_str text = sfs_buf_str(&result->text);

	if (result->printer->question)
		sfs_question_add_passage(out, text, result->printer->question, columns, on, off);
	else
		sfs_search_add_snippet(out, text, result->printer->query, columns, on, off);
}

static void add_json(struct sfs_buf *out, const struct result *result)
{
	const struct sfs_found *found = &result->found;
	const struct sfs_item *item = &found->node->item;
	struct sfs_buf snippet = { 0 };

	add_snippet(&snippet, result, SNIPPET_COLUMNS, "", "");
	sfs_buf_puts(out, "\n{");
	sfs_json_put_text(out, "path", result->path);
	sfs_json_put_text(out, "session", found->row.name);
	sfs_json_put_text(out, "session_id", found->state->meta.id);
	sfs_json_put_text(out, "agent", found->state->meta.agent);
	sfs_json_put_text(out, "cwd", found->state->meta.cwd);
	sfs_json_put_text(out, "branch", found->ref->name);
	sfs_json_put_int(out, "n", found->node->n);
	sfs_json_put_text(out, "id", sfs_id_text(item->id).text);
	sfs_json_put_text(out, "role", sfs_role_name(item->role));
	sfs_json_put_text(out, "time", item->time ? sfs_time_text(item->time).text : NULL);
	sfs_json_put_str(out, "snippet", sfs_buf_str(&snippet));
	sfs_buf_putc(out, '}');
	sfs_buf_release(&snippet);
}

/* Two lines on a terminal; for a program, one, with a tab after the path. */
static void add_lines(struct sfs_buf *out, const struct result *result)
{
	const size_t columns = sfs_terminal_columns();
	const sfs_time time = result->found.node->item.time;

	sfs_buf_puts(out, sfs_colour(SFS_CYAN));
	sfs_utf8_add_visible(out, sfs_str(result->path));
	if (columns)
		sfs_buf_printf(out, "%s  %s%s%s\n%*s", sfs_colour(SFS_NORMAL), sfs_colour(SFS_DIM),
			       time ? sfs_age(time).text : "", sfs_colour(SFS_NORMAL), INDENT, "");
	else
		sfs_buf_putc(out, '\t');
	add_snippet(out, result, columns ? SFS_MAX(columns, SNIPPET_MIN) - INDENT : SNIPPET_COLUMNS,
		    sfs_colour(SFS_RED), sfs_colour(SFS_NORMAL));
	sfs_buf_putc(out, '\n');
}

static int render_hit(void *context)
{
	struct printer *printer = context;
	struct result result = { printer };
	int err = sfs_hit_find(&result.found, printer->hit, &printer->index);

	if (!err)
		err = sfs_search_add_text(&result.text, result.found.state, result.found.node,
					  printer->hit->is_in_chat);
	if (!err) {
		result.path =
			sfs_sprintf("%s/%s/%s", sfs_collection_name(result.found.row.collection),
				    result.found.row.name, result.found.path);
		(printer->as_json ? add_json : add_lines)(printer->out, &result);
	}
	free(result.path);
	sfs_buf_release(&result.text);
	sfs_found_release(&result.found);
	return err == -ENOENT ? 0 : err;
}

void sfs_say_if_partial(size_t unsearched)
{
	if (unsearched)
		sfs_say("partial result: %zu session%s could not be read; see `sesfs cat "
			"errors.log`",
			unsearched, sfs_plural(unsearched));
}

static int compare_sessions(const void *a, const void *b)
{
	return strcmp(sfs_card_id((*(const struct sfs_hit *const *)a)->card),
		      sfs_card_id((*(const struct sfs_hit *const *)b)->card));
}

/* The hits are rendered session by session, so that each session is loaded and walked once. */
static int print(const struct sfs_hits *hits, const struct sfs_query *query,
		 const struct sfs_question *question, bool as_json)
{
	struct sfs_buf *texts = sfs_alloc((hits->count + 1) * sizeof(*texts));
	SFS_ARRAY(const struct sfs_hit *) sorted = { 0 };
	struct printer printer = { query, question, as_json };
	struct sfs_buf out = { 0 };
	int err = 0;

	SFS_EACH (hit, hits)
		SFS_PUSH(&sorted, hit);
	SFS_SORT(&sorted, compare_sessions);
	for (size_t i = 0; !err && i < sorted.count; i++) {
		printer.hit = sorted.items[i];
		printer.out = &texts[printer.hit - hits->items];
		err = sfs_card_try(printer.hit->card, render_hit, &printer);
	}
	sfs_buf_puts(&out, as_json ? "[" : "");
	for (size_t i = 0; i < hits->count; i++) {
		if (as_json && texts[i].len && out.len > 1)
			sfs_buf_putc(&out, ',');
		sfs_buf_add_str(&out, sfs_buf_str(&texts[i]));
		sfs_buf_release(&texts[i]);
	}
	sfs_buf_puts(&out, as_json ? "\n]\n" : "");
	if (!err)
		sfs_print(sfs_buf_str(&out));
	sfs_say_if_partial(hits->unsearched);
	sfs_shown_index_release(&printer.index);
	sfs_buf_release(&out);
	free(sorted.items);
	free(texts);
	return err ? err : sfs_flush();
}

/* The shell has taken the quotes off, so among several operands one with blanks is a phrase. */
static void join_operands(struct sfs_buf *out, const struct sfs_cli *cli)
{
	SFS_EACH (operand, &cli->operands) {
		struct sfs_str text = sfs_str(*operand);
		const size_t start = strcspn(text.data, " :");

		if (cli->operands.count == 1 || !strchr(text.data, ' ') || strchr(text.data, '"')) {
			sfs_buf_printf(out, "%s ", text.data);
			continue;
		}

		/* A filter's name, or the dash that excludes, stays outside the quotes. */
		const size_t outside = text.data[start] == ':' ? start + 1 : text.data[0] == '-';

		sfs_buf_printf(out, "%.*s\"%s\" ", (int)outside, text.data, text.data + outside);
	}
}

int sfs_cli_ask(struct sfs_cli *cli, const struct sfs_asking *asking)
{
	const struct sfs_indexing indexing = { SFS_PATIENT, sfs_show_progress, (void *)"Indexing" };
	struct sfs_question question = { 0 };
	struct sfs_hits hits = { 0 };
	struct sfs_buf text = { 0 };
	struct sfs_query query;
	uint64_t limit = asking->limit;
	int err = sfs_cli_number(&limit, cli, "limit");

	join_operands(&text, cli);
	sfs_query_parse(&query, sfs_buf_str(&text));
	limit = limit ? limit : SIZE_MAX;
	if (!err)
		err = sfs_cli_complete(cli);
	if (!err && asking->recalls)
		err = sfs_recall(&hits, &question, sfs_tree_index(cli->tree), &query, limit,
				 &indexing);
	else if (!err)
		err = sfs_search(&hits, sfs_tree_index(cli->tree), &query, limit, &indexing);
	if (!err)
		err = print(&hits, &query, asking->recalls ? &question : NULL,
			    sfs_cli_option(cli, "json"));
	if (!err)
		asking->remark(&hits, &query);
	free(hits.items);
	sfs_question_release(&question);
	sfs_query_release(&query);
	sfs_buf_release(&text);
	return err;
}
