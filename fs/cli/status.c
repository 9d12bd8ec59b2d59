#include "fs/cli/cli.h"

#include <inttypes.h>

#include "core/actions/check.h"
#include "core/base/utf8.h"
#include "fs/tree/status.h"

enum {
	LABEL_COLUMNS = 15,
	LINE_COLUMNS = 80,
	PATH_COLUMNS = 1000
};

static void add_row(struct sfs_buf *out, const char *label, const char *text)
{
	sfs_add_cell(out, label, LABEL_COLUMNS);
	sfs_utf8_add_line(out, sfs_str(text), PATH_COLUMNS);
}

static void add_count(struct sfs_buf *out, const json_object *object, const char *key,
		      const char *noun, const char *before)
{
	const int64_t count = sfs_json_int(object, key);

	if (count || sfs_same(key, "sessions"))
		sfs_buf_printf(out, "%s%" PRId64 " %s%s", before, count, noun,
			       count != 1 && sfs_str_ends(sfs_str(key), "s") ? "s" : "");
}

static void add_source(struct sfs_buf *out, const json_object *source)
{
	const bool exists = sfs_json_flag(source, "exists");

	sfs_buf_puts(out, sfs_colour(exists ? SFS_NORMAL : SFS_DIM));
	add_row(out, sfs_json_text(source, "format"), sfs_json_text(source, "dir"));
	if (exists)
		add_count(out, source, "sessions", "session", ": ");
	else
		sfs_buf_puts(out, ": not there");
	add_count(out, source, "subagents", "subagent", ", ");
	add_count(out, source, "empty", "without messages", ", ");
	sfs_buf_printf(out, "%s\n", sfs_colour(SFS_NORMAL));
	SFS_JSON_EACH (skipped, sfs_json_get(source, "skipped")) {
		char *text = sfs_sprintf("skipped %s: %s", sfs_json_text(skipped, "path"),
					 sfs_json_text(skipped, "cause"));

		add_row(out, "", text);
		sfs_buf_putc(out, '\n');
		free(text);
	}
	SFS_JSON_MEMBERS (type, sfs_json_get(source, "unknown_types")) {
		add_row(out, "", "");
		sfs_buf_printf(out,
			       "%" PRId64
			       " of the unknown type \"%s\", with text that may not be shown\n",
			       json_object_get_int64(sfs_json_value(type)), sfs_json_key(type));
	}
}

/* One of the usual places, with nothing to say of it. */
static bool is_absent(const json_object *source)
{
	return !sfs_json_flag(source, "exists") && sfs_json_flag(source, "discovered") &&
	       !sfs_json_count(sfs_json_get(source, "skipped"));
}

static bool is_found(const json_object *status, const char *format)
{
	SFS_JSON_EACH (source, sfs_json_get(status, "sources"))
		if (sfs_json_is(source, "format", format) && !is_absent(source))
			return true;
	return false;
}

/* Dozens of agents are absent on any machine, so only --all gives each place a line. */
static void add_absent(struct sfs_buf *out, const json_object *status, bool in_full)
{
	struct sfs_map named = { 0 };
	size_t column = LINE_COLUMNS;

	SFS_JSON_EACH (source, sfs_json_get(status, "sources")) {
		const char *format = sfs_json_text(source, "format");

		if (in_full && is_absent(source)) {
			sfs_buf_puts(out, sfs_map_mark(&named, 1) ? "\n" : "");
			add_source(out, source);
		}
		if (in_full || is_found(status, format) || !sfs_map_mark(&named, sfs_key(format)))
			continue;
		if (named.count == 1)
			sfs_buf_printf(out, "\n%snot found (--all shows where sesfs looked):",
				       sfs_colour(SFS_DIM));
		if (column + strlen(format) >= LINE_COLUMNS) {
			sfs_buf_puts(out, "\n ");
			column = 1;
		}
		sfs_buf_printf(out, " %s", format);
		column += strlen(format) + 1;
	}
	if (named.count && !in_full)
		sfs_buf_printf(out, "%s\n", sfs_colour(SFS_NORMAL));
	sfs_map_release(&named);
}

static bool has_source(const json_object *status, const json_object *wanted)
{
	SFS_JSON_EACH (source, sfs_json_get(status, "sources"))
		if (sfs_json_is(source, "format", sfs_json_text(wanted, "format")) &&
		    sfs_json_is(source, "dir", sfs_json_text(wanted, "dir")))
			return true;
	return false;
}

/* Under a mount come the sources that it has and this command has not. */
static void add_mount(struct sfs_buf *out, const char *dir, struct sfs_probe probe,
		      const json_object *own)
{
	const json_object *status = probe.status;

	add_row(out, "mounted on", dir);
	if (probe.health == SFS_MOUNT_STALE)
		sfs_buf_puts(out, " (stale: `sesfs mount` clears it)");
	if (probe.health == SFS_MOUNT_SILENT)
		sfs_buf_puts(out, " (not answering: its process is stopped or stuck)");
	if (sfs_json_flag(status, "read_only"))
		sfs_buf_puts(out, sfs_json_flag(status, "redacted") ? " (masked)" : " (read-only)");
	if (sfs_json_is(status, "watching", "polling"))
		sfs_buf_puts(out, " (polling: inotify has run out of watches)");
	sfs_buf_putc(out, '\n');
	SFS_JSON_EACH (source, sfs_json_get(status, "sources"))
		if (sfs_json_is(status, "store", sfs_json_text(own, "store")) &&
		    !has_source(own, source) && !is_absent(source))
			add_source(out, source);
}

static void count_problem(void *count, SFS_UNUSED const struct sfs_problem *problem)
{
	++*(size_t *)count;
}

static void describe(struct sfs_buf *out, struct sfs_cli *cli, const json_object *status,
		     const struct sfs_strings *mounts)
{
	size_t problems = 0;

	SFS_EACH (dir, mounts)
		add_mount(out, *dir, sfs_cli_probe(cli, *dir), status);
	if (!mounts->count)
		sfs_buf_puts(out, "not mounted\n");
	add_row(out, "store", cli->config.store);
	sfs_buf_putc(out, '\n');
	add_row(out, "cache", cli->config.cache);
	sfs_buf_puts(out, "\n\n");
	SFS_JSON_EACH (source, sfs_json_get(status, "sources"))
		if (!is_absent(source))
			add_source(out, source);
	add_count(out, status, "sessions", "session", "\n");
	add_count(out, status, "subagents", "subagent", ", ");
	add_count(out, status, "trashed", "in the trash", ", ");
	sfs_buf_putc(out, '\n');
	sfs_catalog_problems(cli->catalog, count_problem, &problems);
	if (problems)
		sfs_buf_printf(out, "%zu damaged or missing record%s: see `sesfs cat errors.log`\n",
			       problems, sfs_plural(problems));
	add_absent(out, status, sfs_cli_option(cli, "all"));
}

/* A mount that was stopped in the middle of a write holds a lock that reading would wait for. */
static int check_journals_free(const char *store, const char *silent_mount)
{
	char *locked = sfs_find_locked_journal(store);

	if (!locked)
		return 0;
	sfs_error_set(ETIMEDOUT,
		      "the mount on %s is not answering, and %s is locked. If its "
		      "process is stopped, continue it with `fg` or `kill -CONT`",
		      silent_mount, locked);
	free(locked);
	return -ETIMEDOUT;
}

static int report(struct sfs_cli *cli, const struct sfs_strings *mounts,
		  const struct sfs_strings *silent)
{
	json_object *status = sfs_status(cli->catalog, sfs_tree_index(cli->tree), NULL);
	struct sfs_buf out = { 0 };

	sfs_json_set(status, "mounts", sfs_json_new_strings(mounts));
	sfs_json_set(status, "not_answering", sfs_json_new_strings(silent));
	if (sfs_cli_option(cli, "json"))
		sfs_json_add_pretty(&out, status);
	else
		describe(&out, cli, status, mounts);
	json_object_put(status);
	return sfs_print_buf(&out);
}

static int run(struct sfs_cli *cli)
{
	struct sfs_strings mounts = { 0 };
	struct sfs_strings silent = { 0 };
	int err = sfs_cli_configure(cli);

	sfs_find_mounts(&mounts);
	SFS_EACH (dir, &mounts)
		if (!err && sfs_cli_probe(cli, *dir).health == SFS_MOUNT_SILENT)
			sfs_strings_add(&silent, *dir);
	if (silent.count)
		err = check_journals_free(cli->config.store, silent.items[0]);
	if (!err)
		err = sfs_cli_complete(cli);
	if (!err)
		err = report(cli, &mounts, &silent);
	sfs_strings_release(&silent);
	sfs_strings_release(&mounts);
	return err;
}

const struct sfs_command sfs_status_command = {
	.name = "status",
	.operands = { "" },
	.summary = "show the mounts, the sources, and what was skipped",
	.example = "sesfs status",
	.options = {
		{ "json", 0, NULL, "print JSON" },
		{ "all", 'a', NULL, "also each usual place where there is nothing" },
	},
	.run = run,
};
