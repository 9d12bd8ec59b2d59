/* Choosing a session at the terminal, by its number in `sesfs list`. */
#include "fs/cli/cli.h"

#include <stdio.h>
#include <unistd.h>

#include "core/base/path.h"

enum {
	PAGE_ROWS = 15
};

struct picker {
	struct sfs_catalog *catalog;
	struct sfs_list shown;
	size_t page;
};

/* This directory's sessions come first. */
static void filter(struct picker *picker, struct sfs_str wanted)
{
	char *text = sfs_sprintf("%.*s", SFS_STR_ARG(wanted));
	char *here = sfs_path_absolute(".");

	picker->page = 0;
	sfs_list_find(&picker->shown, picker->catalog,
		      (struct sfs_list_query){ .text = text, .first_cwd = here });
	free(here);
	free(text);
}

static size_t count_pages(const struct picker *picker)
{
	return picker->shown.count ? (picker->shown.count - 1) / PAGE_ROWS + 1 : 1;
}

/* On standard error, so that $(sesfs resume --print) gets the command alone. */
static void show(const struct picker *picker)
{
	const size_t end = SFS_MIN((picker->page + 1) * PAGE_ROWS, picker->shown.count);
	const size_t columns = sfs_columns_of(STDERR_FILENO);
	struct sfs_buf out = { 0 };

	if (end)
		sfs_add_list_heading(&out, columns);
	else
		sfs_buf_puts(&out, "No session matches; / alone shows them all.\n");
	for (size_t i = picker->page * PAGE_ROWS; i < end; i++)
		sfs_add_list_entry(&out, &picker->shown.items[i], columns);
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
		*out = sfs_numbered_session(picker->catalog, number);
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
		filter(picker, answer);
	}
	return false;
}

struct sfs_card *sfs_pick_session(struct sfs_catalog *catalog)
{
	struct sfs_card *card = NULL;
	struct picker picker = { catalog };
	char *line = NULL;
	size_t capacity = 0;

	filter(&picker, SFS_STR(""));
	do
		show(&picker);
	while (getline(&line, &capacity, stdin) > 0 &&
	       !obey(&card, &picker, sfs_str_trim(sfs_str(line))));
	free(line);
	sfs_list_release(&picker.shown);
	return card;
}
