#include "tests/fuzz/fuzz.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "core/base/os.h"
#include "core/base/path.h"
#include "core/base/utf8.h"

static char *home;

void fuzz_fail(const char *claim, const char *file, int line)
{
	fprintf(stderr, "%s:%d: untrue: %s\nlast error: %s\n", file, line, claim,
		sfs_error_text(-EINVAL));
	abort();
}

static int skip_sync(SFS_UNUSED int fd)
{
	return 0;
}

static void remove_home(void)
{
	sfs_remove_tree(home);
}

void fuzz_start(void)
{
	home = sfs_path_join(sfs_env("TMPDIR") ? sfs_env("TMPDIR") : "/tmp", "sesfs-fuzz-XXXXXX");
	REQUIRE(mkdtemp(home) && !chdir(home) && !atexit(remove_home));
	clearenv();
	setenv("HOME", home, 1);
	sfs_os.fsync = sfs_os.fdatasync = skip_sync;
}

void sandbox_open(struct sandbox *sandbox, const char *format)
{
	*sandbox = (struct sandbox){ .config = { .store = sfs_path_join(home, "store"),
						 .cache = sfs_path_join(home, "cache"),
						 .no_discover = true } };
	if (format)
		sfs_strings_adopt(&sandbox->config.sources,
				  sfs_sprintf("%s=%s/source", format, home));
	REQUIRE(!sfs_catalog_open(&sandbox->catalog, &sandbox->config));
	sandbox->tree = sfs_tree_new(sandbox->catalog, NULL);
}

void sandbox_close(struct sandbox *sandbox)
{
	sfs_tree_free(sandbox->tree);
	sfs_catalog_close(sandbox->catalog);
	REQUIRE(!sfs_remove_tree(sandbox->config.cache));
	sfs_config_release(&sandbox->config);
}

int sandbox_read(struct sfs_buf *out, const struct sandbox *sandbox, const char *path)
{
	struct sfs_listing listing = { 0 };
	struct sfs_file *file;
	struct sfs_attr attr = { 0 };
	int err = sfs_tree_walk(&file, sandbox->tree, path, true);

	sfs_buf_clear(out);
	if (!err)
		err = sfs_file_stat(&attr, NULL, file);
	if (!err)
		err = S_ISDIR(attr.mode) ? sfs_dir_list(&listing, file)
					 : sfs_file_read_whole(out, file);
	REQUIRE(err || S_ISDIR(attr.mode) || out->len == attr.size);
	SFS_EACH (entry, &listing)
		REQUIRE(entry->name[0] && !strchr(entry->name, '/') &&
			!sfs_same(entry->name, ".."));
	sfs_listing_release(&listing);
	sfs_file_drop(file);
	return err;
}

int sandbox_write(const struct sandbox *sandbox, const char *path, struct sfs_str text,
		  bool appends)
{
	struct sfs_file *file;
	int err = sfs_tree_walk(&file, sandbox->tree, path, true);

	if (!err)
		err = sfs_file_put(file, text, appends ? O_APPEND : O_TRUNC);
	sfs_file_drop(file);
	return err;
}

static bool is_harmless(struct sfs_str text)
{
	while (text.len) {
		const int32_t c = sfs_utf8_take(&text);

		if ((c < ' ' && c != '\t' && c != '\n') || (c >= 0x7f && c < 0xa0))
			return false;
	}
	return true;
}

static bool is_json(struct sfs_str text)
{
	json_object *value;
	const int err = sfs_json_parse(&value, text);

	json_object_put(value);
	return !err;
}

static void inspect_file(const struct sandbox *sandbox, const char *dir, const char *name)
{
	char *path = sfs_sprintf("%s%s", dir, name);
	struct sfs_buf text = { 0 };
	const int err = sandbox_read(&text, sandbox, path);
	struct sfs_str rest = sfs_buf_str(&text);

	if (!err && !is_harmless(rest))
		fuzz_fail("it is UTF-8 without control characters", name, 0);
	if (!err && sfs_str_ends(sfs_str(name), ".json"))
		REQUIRE(is_json(rest));
	if (!err && sfs_str_ends(sfs_str(name), ".jsonl"))
		for (struct sfs_str line; sfs_str_split(&rest, '\n', &line);)
			REQUIRE(is_json(line));
	sfs_buf_release(&text);
	free(path);
}

/* A patch holds a file's bytes as they are, whatever they do to a terminal. */
static void inspect_changes(const struct sandbox *sandbox, const char *dir)
{
	char *path = sfs_sprintf("%schanges.diff", dir);
	struct sfs_buf text = { 0 };

	REQUIRE(sandbox_read(&text, sandbox, path) || sfs_str_starts(sfs_buf_str(&text), "# "));
	inspect_file(sandbox, dir, "written");
	sfs_buf_release(&text);
	free(path);
}

void sandbox_inspect(const struct sandbox *sandbox)
{
	static const char *const views[] = {
		"transcript.md", "messages.jsonl", "other-branches.md", "meta.json",
		"tree.txt",	 "log.txt",	   "context.jsonl",	"settings.json",
		"plan.md",	 "branches",	   "bookmarks",		"attachments",
	};
	struct sfs_rows rows = { 0 };

	sfs_catalog_rows(&rows, sandbox->catalog);
	SFS_EACH (row, &rows) {
		char *dir = sfs_sprintf("%s/%s/", sfs_collection_name(row->collection), row->name);

		REQUIRE(!strchr(sfs_card_id(row->card), '/') && sfs_card_id(row->card)[0] != '.');
		REQUIRE(!strchr(row->name, '/') && is_harmless(sfs_str(row->name)));
		for (size_t i = 0; i < SFS_COUNT(views); i++)
			inspect_file(sandbox, dir, views[i]);
		inspect_changes(sandbox, dir);
		free(dir);
	}
	sfs_rows_release(&rows);
	inspect_file(sandbox, "", "errors.log");
	inspect_file(sandbox, "", "by-project");
	inspect_file(sandbox, "", "by-tag");
	inspect_file(sandbox, "", "by-file");
	inspect_file(sandbox, "", "by-commit");
}
