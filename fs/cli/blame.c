#include "fs/cli/cli.h"

#include <inttypes.h>
#include <stdio.h>

#include "core/base/limits.h"
#include "core/base/utf8.h"
#include "core/changes/motive.h"
#include "core/message/name.h"
#include "core/search/authors.h"

enum {
	PROMPT_COLUMNS = 160,
	JSON_PROMPT_BYTES = 2000, /* each line repeats it */
	NUMBER_COLUMNS = 5,
	INDENT = 4
};

/* An author, as it is now. Lines that one reply wrote with several calls share the first's. */
struct credit {
	struct sfs_hit hit;
	struct sfs_found found;
	struct sfs_motive motive;
	char *path;
};

struct line {
	struct sfs_str text;
	uint64_t number;
	const struct credit *credit; /* or NULL */
};

struct report {
	SFS_ARRAY(struct line) lines;
	SFS_ARRAY(struct credit *) credits; /* in order of their first lines; each is owned */
	struct sfs_map by_author, by_reply;
};

/* Gives `*first` and `*last` for A, A,B, A,+N, "A," and ",B". */
static bool parse_range(uint64_t *first, uint64_t *last, struct sfs_str range)
{
	uint64_t count = 0;
	const bool has_first = sfs_str_take_number(&range, first);

	if (!sfs_str_take(&range, ","))
		*last = has_first ? *first : 0;
	else if (sfs_str_take(&range, "+") && sfs_str_take_number(&range, &count))
		*last = count ? *first + SFS_MIN(count - 1, UINT64_MAX - *first) : 0;
	else
		sfs_str_take_number(&range, last);
	return !range.len && *first && *first <= *last;
}

static int read_text(struct sfs_buf *out, const char *path)
{
	struct sfs_buf bytes = { 0 };
	int err = sfs_file_read(&bytes, path, SFS_RECORD_MAX);

	sfs_utf8_from_file(out, sfs_buf_str(&bytes));
	if (!err && memchr(sfs_buf_str(out).data, '\0', out->len))
		err = sfs_fail(EINVAL, "%s is not text", path);
	sfs_buf_release(&bytes);
	return err;
}

static void release_credit(struct credit *credit)
{
	sfs_found_release(&credit->found);
	sfs_motive_release(&credit->motive);
	free(credit->path);
	*credit = (struct credit){ credit->hit };
}

static int load_credit(void *context)
{
	struct credit *credit = context;
	struct sfs_found *found = &credit->found;
	const struct sfs_hit hit = credit->hit;

	release_credit(credit);

	int err = sfs_hit_find(found, &hit, NULL);

	if (!err)
		err = sfs_motive_find(&credit->motive, &found->row, found->state, found->ref->tip,
				      found->node);
	if (!err)
		credit->path =
			sfs_sprintf("%s/%s/@%s", sfs_collection_name(found->row.collection),
				    found->row.name, sfs_id_text(credit->motive.end->item.id).text);
	return err;
}

static int add_credit(struct report *report, const struct sfs_author *author)
{
	struct credit *credit = sfs_alloc(sizeof(*credit));

	credit->hit = (struct sfs_hit){ author->card, author->message };

	const int err = sfs_card_try(author->card, load_credit, credit);
	struct sfs_map_slot *shared =
		err ? NULL : sfs_map_insert(&report->by_reply, sfs_key(credit->path));

	if (shared && !shared->pointer) {
		shared->pointer = credit;
		SFS_PUSH(&report->credits, credit);
	} else {
		release_credit(credit);
		free(credit);
	}
	sfs_map_put(&report->by_author, (uintptr_t)author, shared ? shared->pointer : NULL);
	return err == -ENOENT ? 0 : err;
}

static int give_credit(struct report *report, const struct sfs_blame *blame)
{
	int err = 0;

	SFS_EACH (line, &report->lines) {
		const struct sfs_author *author = sfs_blame_author(blame, line->number - 1);

		if (!err && author && !sfs_map_find(&report->by_author, (uintptr_t)author))
			err = add_credit(report, author);
		line->credit = author ? sfs_map_get(&report->by_author, (uintptr_t)author) : NULL;
	}
	return err;
}

static void release_report(struct report *report)
{
	SFS_EACH (credit, &report->credits) {
		release_credit(*credit);
		free(*credit);
	}
	free(report->credits.items);
	free(report->lines.items);
	sfs_map_release(&report->by_author);
	sfs_map_release(&report->by_reply);
}

static sfs_time time_of(const struct credit *credit)
{
	const sfs_time time = credit->motive.reply->item.time;

	return time ? time : credit->found.state->meta.created;
}

static void add_json(struct sfs_buf *out, const struct line *line, bool with_reasoning)
{
	const struct credit *credit = line->credit;
	const struct sfs_motive *motive = &credit->motive;

	sfs_buf_puts(out, out->len > 1 ? ",\n{" : "\n{");
	sfs_json_put_int(out, "line", (int64_t)line->number);
	sfs_json_put_text(out, "session", credit->found.row.name);
	sfs_json_put_text(out, "session_id", credit->found.state->meta.id);
	sfs_json_put_text(out, "root_id", motive->root_id);
	sfs_json_put_int(out, "n", motive->reply->n);
	sfs_json_put_text(out, "id", sfs_id_text(motive->reply->item.id).text);
	sfs_json_put_text(out, "path", credit->path);
	sfs_json_put_text(out, "time", sfs_time_text(time_of(credit)).text);
	sfs_json_put_str(out, "prompt",
			 sfs_utf8_clip(sfs_buf_str(&motive->prompt), JSON_PROMPT_BYTES));
	if (with_reasoning)
		sfs_json_put_str(out, "reasoning", sfs_buf_str(&motive->reasoning));
	sfs_buf_putc(out, '}');
}

/* The digits that end the session's name, and the number of the message. */
static void add_label(struct sfs_buf *out, const struct credit *credit)
{
	sfs_buf_printf(
		out, "%s%s@%-*" PRIu32 "%s", sfs_colour(SFS_YELLOW),
		sfs_hex(sfs_name_suffix(credit->found.state->meta.id), SFS_SUFFIX_DIGITS).text,
		NUMBER_COLUMNS, credit->motive.reply->n, sfs_colour(SFS_NORMAL));
}

static void add_visible(struct sfs_buf *out, struct sfs_str text)
{
	struct sfs_buf repaired = { 0 };

	sfs_str_take_end(&text, "\r");
	sfs_utf8_repair(&repaired, text);
	sfs_utf8_add_visible(out, sfs_buf_str(&repaired));
	sfs_buf_putc(out, '\n');
	sfs_buf_release(&repaired);
}

static void add_line(struct sfs_buf *out, const struct line *line, int width)
{
	if (line->credit)
		add_label(out, line->credit);
	else
		sfs_buf_printf(out, "%*s", SFS_SUFFIX_DIGITS + 1 + NUMBER_COLUMNS, "");
	sfs_buf_printf(out, " (%10s %*" PRIu64 ") ",
		       line->credit ? sfs_time_local(time_of(line->credit), SFS_LOCAL_DAY).text
				    : "",
		       width, line->number);
	add_visible(out, line->text);
}

static void add_paragraphs(struct sfs_buf *out, const char *title, const struct sfs_buf *paragraphs)
{
	if (paragraphs->len)
		sfs_buf_printf(out, "\n%s%s%s\n", sfs_colour(SFS_BOLD), title,
			       sfs_colour(SFS_NORMAL));
	for (struct sfs_str rest = sfs_buf_str(paragraphs), line;
	     sfs_str_split(&rest, '\n', &line);) {
		sfs_buf_printf(out, "%*s", line.len ? INDENT : 0, "");
		add_visible(out, line);
	}
}

static void add_key(struct sfs_buf *out, const struct credit *credit, bool is_alone)
{
	add_label(out, credit);
	sfs_buf_printf(out, " %s  %s", sfs_time_local(time_of(credit), SFS_LOCAL_DAY).text,
		       sfs_colour(SFS_CYAN));
	sfs_utf8_add_visible(out, sfs_str(credit->path));
	sfs_buf_printf(out, "%s\n", sfs_colour(SFS_NORMAL));
	if (is_alone) {
		add_paragraphs(out, "The prompt", &credit->motive.prompt);
		add_paragraphs(out, "The agent's reasoning", &credit->motive.reasoning);
	}
}

static void add_prompt(struct sfs_buf *out, const struct credit *credit)
{
	const size_t columns = sfs_terminal_columns();

	sfs_buf_printf(out, "%*s", INDENT, "");
	sfs_utf8_add_line(out, sfs_buf_str(&credit->motive.prompt),
			  columns > INDENT ? columns - INDENT : PROMPT_COLUMNS);
	sfs_buf_putc(out, '\n');
}

static int compare_credits(const void *a, const void *b)
{
	const struct credit *first = *(const struct credit *const *)a;
	const struct credit *second = *(const struct credit *const *)b;
	const int order = strcmp(first->found.row.name, second->found.row.name);

	return order ? order : SFS_COMPARE(first->motive.reply->n, second->motive.reply->n);
}

static bool have_one_prompt(const struct credit *a, const struct credit *b)
{
	return a->hit.card == b->hit.card &&
	       sfs_str_equal(sfs_buf_str(&a->motive.prompt), sfs_buf_str(&b->motive.prompt));
}

/* Edits that one prompt led to stand together above it. */
static void add_keys(struct sfs_buf *out, struct report *report, bool is_alone)
{
	struct credit *const *credits = report->credits.items;

	SFS_SORT(&report->credits, compare_credits);
	for (size_t i = 0; i < report->credits.count; i++) {
		sfs_buf_puts(out, i ? "" : "\n");
		add_key(out, credits[i], is_alone);
		if (!is_alone && (i + 1 == report->credits.count ||
				  !have_one_prompt(credits[i], credits[i + 1])))
			add_prompt(out, credits[i]);
	}
}

static int print(struct report *report, bool as_json, bool is_alone)
{
	const uint64_t last =
		report->lines.count ? report->lines.items[report->lines.count - 1].number : 0;
	const int width = snprintf(NULL, 0, "%" PRIu64, last);
	struct sfs_buf out = { 0 };

	sfs_buf_puts(&out, as_json ? "[" : "");
	SFS_EACH (line, &report->lines) {
		if (!as_json)
			add_line(&out, line, width);
		else if (line->credit)
			add_json(&out, line, is_alone);
	}
	if (as_json)
		sfs_buf_puts(&out, "\n]\n");
	else
		add_keys(&out, report, is_alone);
	sfs_print_buf(&out);
	return sfs_flush();
}

static int blame_lines(struct sfs_cli *cli, struct report *report, struct sfs_str text)
{
	const struct sfs_indexing indexing = { SFS_PATIENT, sfs_show_progress, (void *)"Indexing" };
	char *path = sfs_path_resolve(sfs_cli_operand(cli, 0));
	struct sfs_blame *blame = sfs_blame_new(path, text);
	size_t unsearched = 0;
	int err = sfs_cli_complete(cli);

	if (!err)
		err = sfs_find_authors(&unsearched, blame, sfs_tree_index(cli->tree), &indexing);
	if (!err)
		err = give_credit(report, blame);
	if (!err)
		err = print(report, sfs_cli_option(cli, "json"),
			    sfs_cli_option(cli, "lines") && report->lines.count == 1);
	if (!err && !report->credits.count)
		sfs_say("no recorded edit wrote %s; what a program wrote for an agent is not "
			"recorded",
			report->lines.count == 1 ? "this line" : "any of these lines");
	sfs_say_if_partial(unsearched);
	sfs_blame_free(blame);
	free(path);
	return err;
}

static int run(struct sfs_cli *cli)
{
	const char *range = sfs_cli_option(cli, "lines");
	struct report report = { 0 };
	struct sfs_buf text = { 0 };
	uint64_t first = 1;
	uint64_t last = UINT64_MAX;
	uint64_t number = 0;

	if (range && !parse_range(&first, &last, sfs_str(range)))
		return sfs_cli_misuse(cli,
				      "-L takes a line or a range, such as 40, 40,60 or 40,+5");

	int err = sfs_cli_configure(cli);

	if (!err)
		err = read_text(&text, sfs_cli_operand(cli, 0));
	for (struct sfs_str rest = sfs_buf_str(&text), line; sfs_str_split(&rest, '\n', &line);)
		if (++number >= first && number <= last)
			SFS_PUSH(&report.lines, ((struct line){ line, number }));
	if (!err && range && first > number)
		err = sfs_fail(EINVAL, "%s has only %" PRIu64 " line%s", sfs_cli_operand(cli, 0),
			       number, sfs_plural(number));
	if (!err)
		err = blame_lines(cli, &report, sfs_buf_str(&text));
	release_report(&report);
	sfs_buf_release(&text);
	return err;
}

const struct sfs_command sfs_blame_command = {
	.name = "blame",
	.operands = { "FILE", 1, 1 },
	.summary = "show which session wrote each line of a file, and what it was asked",
	.example = "sesfs blame -L 42 src/login.c",
	.options = {
		{ "lines", 'L', "A,B", "only these lines; for one line, also the agent's reasoning" },
		{ "json", 0, NULL, "print a JSON array" },
	},
	.run = run,
};
