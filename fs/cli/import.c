#include "fs/cli/cli.h"

#include <inttypes.h>
#include <stdio.h>

#include "core/actions/import.h"
#include "core/actions/import_download.h"
#include "core/base/limits.h"
#include "core/base/path.h"

/* Through stdio, since it may be a pipe. */
static int read_all(struct sfs_buf *out, const char *path)
{
	FILE *file = sfs_same(path, "-") ? stdin : fopen(path, "rbe");

	if (!file)
		return sfs_fail_errno("%s", path);
	while (!feof(file) && !ferror(file) && out->len <= SFS_DRAFT_MAX) {
		char *room = sfs_buf_reserve(out, SFS_MIB);

		sfs_buf_set_len(out, out->len + fread(room, 1, SFS_MIB, file));
	}

	const int err = ferror(file) ? sfs_fail_errno("%s", path)
			: out->len > SFS_DRAFT_MAX
				? sfs_fail(EFBIG, "%s: longer than the limit of %zu bytes", path,
					   SFS_DRAFT_MAX)
				: 0;

	if (file != stdin)
		fclose(file);
	return err;
}

static int print_path(struct sfs_card *card)
{
	struct sfs_row row = sfs_card_row(card);
	char *path = row.collection == SFS_NOWHERE ? NULL : sfs_row_path(&row);
	const int err = path ? sfs_print_path(path) : 0;

	free(path);
	sfs_row_release(&row);
	return err;
}

static int report(const struct sfs_import *import, const char *given)
{
	SFS_EACH (problem, &import->problems)
		sfs_say("warning: %s: line %" PRIu64 ": %s", given, problem->line, problem->cause);
	if (!import->has_added)
		sfs_say("%s: nothing in it is new", given);
	return print_path(import->card);
}

static int import_download(struct sfs_catalog *catalog, const char *given, const char *format)
{
	struct sfs_download_import import = { 0 };
	int err = sfs_import_download(&import, catalog, given, format);

	SFS_EACH (problem, &import.problems)
		sfs_say("warning: %s: %s", problem->path, problem->cause);
	for (size_t i = 0; !err && i < import.changed.count; i++)
		err = print_path(import.changed.items[i]);
	if (!err)
		sfs_say("%s: %zu new or changed, %zu already here", given, import.changed.count,
			import.unchanged);
	if (!err && import.is_incomplete)
		err = sfs_fail(EIO, "%s: some of it could not be imported", given);
	sfs_download_import_release(&import);
	return err;
}

static int import_file(struct sfs_catalog *catalog, const char *given, const char *format)
{
	char *path = sfs_path_absolute(sfs_same(given, "-") ? "/dev/stdin" : given);
	struct sfs_import import = { 0 };
	struct sfs_buf bytes = { 0 };
	int err = read_all(&bytes, given);

	if (!err)
		err = sfs_import(&import, catalog, path, sfs_buf_str(&bytes), format);
	if (!err)
		err = report(&import, given);
	sfs_problems_release(&import.problems);
	sfs_buf_release(&bytes);
	free(path);
	return err;
}

static int check_format(struct sfs_cli *cli, const char *format)
{
	struct sfs_strings known = { 0 };
	struct sfs_buf names = { 0 };

	sfs_import_formats(&known);
	SFS_EACH (name, &known)
		sfs_buf_printf(&names, "%s%s", names.len ? ", " : "", *name);

	const int result = !format || sfs_strings_have(&known, format)
				   ? 0
				   : sfs_cli_misuse(cli, "--format must be one of %s", names.data);

	sfs_strings_release(&known);
	sfs_buf_release(&names);
	return result;
}

static int run(struct sfs_cli *cli)
{
	const char *format = sfs_cli_option(cli, "format");
	int result = check_format(cli, format);

	if (!result)
		result = sfs_cli_open(cli);
	if (result)
		return result;
	SFS_EACH (given, &cli->operands) {
		const int err = sfs_is_download(*given, format)
					? import_download(cli->catalog, *given, format)
					: import_file(cli->catalog, *given, format);

		if (err) {
			sfs_say("%s", sfs_error_text(err));
			result = SFS_EXIT_FAILED;
		}
	}
	return result;
}

const struct sfs_command sfs_import_command = {
	.name = "import",
	.operands = { "FILE...", 1, SFS_ANY_NUMBER },
	.summary = "add the sessions in each file or data export, and print their paths",
	.example = "sesfs import chat.openai.json",
	.options = {
		{ "format", 0, "FORMAT", "the file's format, where its content fits more than one" },
	},
	.run = run,
};
