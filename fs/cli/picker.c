#include "fs/cli/picker.h"

#include <stdio.h>

#include "core/base/path.h"
#include "fs/cli/list.h"

enum {
	PAGE_ROWS = 15
};

struct picker {
	struct sfs_rows rows; /* those with numbers, in that order */
	SFS_ARRAY(size_t) shown;
	size_t page;
};

static void numbered_rows(struct sfs_rows *out, struct sfs_catalog *catalog)
{
	size_t count = 0;

	sfs_catalog_rows(out, catalog);
	SFS_EACH (row, out) {
		if (sfs_row_is_numbered(row))
			out->items[count++] = *row;
		else
			sfs_row_release(row);
	}
	out->count = count;
}

static struct sfs_card *card_at(const struct sfs_rows *rows, uint64_t number)
{
	return number && number <= rows->count ? rows->items[number - 1].card : NULL;
}

struct sfs_card *sfs_numbered_session(struct sfs_catalog *catalog, uint64_t number)
{
	struct sfs_rows rows = { 0 };

	numbered_rows(&rows, catalog);

	struct sfs_card *card = card_at(&rows, number);

	sfs_rows_release(&rows);
	return card;
}

/* This directory's sessions come first. */
static void filter(struct picker *picker, const char *text)
{
	char *here = sfs_path_absolute(".");

	picker->shown.count = picker->page = 0;
	for (int elsewhere = 0; elsewhere < 2; elsewhere++) {
		for (size_t i = 0; i < picker->rows.count; i++) {
			const struct sfs_row *row = &picker->rows.items[i];

			if (sfs_same(row->summary->meta.cwd, here) != elsewhere &&
			    sfs_row_mentions(row, text))
				SFS_PUSH(&picker->shown, i);
		}
	}
	free(here);
}

static size_t count_pages(const struct picker *picker)
{
	return picker->shown.count ? (picker->shown.count - 1) / PAGE_ROWS + 1 : 1;
}

/* On standard error, so that $(sesfs resume --print) gets the command alone. */
static void show(const struct picker *picker)
{
	const size_t end = SFS_MIN((picker->page + 1) * PAGE_ROWS, picker->shown.count);
	struct sfs_buf out = { 0 };

	if (end)
		sfs_add_list_heading(&out);
	else
		sfs_buf_puts(&out, "No session matches; / alone shows them all.\n");
	for (size_t i = picker->page * PAGE_ROWS; i < end; i++)
		sfs_add_list_row(&out, &picker->rows.items[picker->shown.items[i]],
				 picker->shown.items[i] + 1);
	sfs_buf_printf(&out,
		       "Page %zu of %zu. NUMBER resumes, /TEXT filters, n and p page, q quits: ",
		       picker->page + 1, count_pages(picker));
	fputs(out.data, stderr);
	sfs_buf_release(&out);
}

/* Returns whether the user is done. */
static bool obey(struct sfs_card **out, struct picker *picker, struct sfs_str answer)
{
	const size_t pages = count_pages(picker);
	uint64_t number;

	if (sfs_str_to_number(answer, &number)) {
		*out = card_at(&picker->rows, number);
		if (!*out)
			sfs_say("no session has that number");
		return *out != NULL;
	}
	if (!answer.len || sfs_str_is(answer, "n")) {
		picker->page = (picker->page + 1) % pages;
	} else if (sfs_str_is(answer, "p")) {
		picker->page = (picker->page + pages - 1) % pages;
	} else if (sfs_str_is(answer, "q")) {
		return true;
	} else {
		sfs_str_take(&answer, "/");

		char *text = sfs_strndup(answer.data, answer.len);

		filter(picker, text);
		free(text);
	}
	return false;
}

struct sfs_card *sfs_pick_session(struct sfs_catalog *catalog)
{
	struct sfs_card *card = NULL;
	struct picker picker = { 0 };
	char *line = NULL;
	size_t capacity = 0;

	numbered_rows(&picker.rows, catalog);
	filter(&picker, "");
	do
		show(&picker);
	while (getline(&line, &capacity, stdin) > 0 &&
	       !obey(&card, &picker, sfs_str_trim(sfs_str(line))));
	free(line);
	free(picker.shown.items);
	sfs_rows_release(&picker.rows);
	return card;
}
