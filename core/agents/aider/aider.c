#include "core/agents/aider/aider.h"

#include "core/base/error.h"
#include "core/base/mounts.h"
#include "core/base/path.h"
#include "core/base/utf8.h"

enum {
	ID_DIGITS = 12
};

struct history {
	struct sfs_buf text;
	size_t start; /* of the text in the file: after any byte-order mark */
	SFS_ARRAY(struct run {
		char *id;
		struct sfs_str text;
	})
	runs;
};

/* The time that a header states, or nothing if `text` starts with no header. */
static struct sfs_str time_in_header(struct sfs_str text)
{
	struct sfs_str time = { 0 };

	if (sfs_str_take(&text, SFS_AIDER_HEADER))
		sfs_str_split(&text, '\n', &time);
	time = sfs_str_trim(time);
	return sfs_time_parse(time) ? time : (struct sfs_str){ 0 };
}

static size_t run_length(struct sfs_str text)
{
	static const char next[] = "\n" SFS_AIDER_HEADER;

	for (struct sfs_str rest = text; rest.len;) {
		const char *at = memmem(rest.data, rest.len, next, strlen(next));

		if (!at)
			break;
		rest = sfs_str_skip(rest, (size_t)(at - rest.data) + 1);
		if (time_in_header(rest).len)
			return text.len - rest.len;
	}
	return text.len;
}

/* An id is made of the file's real path, the header as written, and a count among equal headers. */
static int load_history(struct history *out, const struct sfs_files *files, const char *path)
{
	struct sfs_buf bytes = { 0 };
	struct sfs_map counts = { 0 };
	char *real = sfs_path_resolve(path);
	const int err = sfs_files_read(&bytes, files, path);

	if (!err)
		sfs_utf8_from_file(&out->text, sfs_buf_str(&bytes));
	if (sfs_str_starts(sfs_buf_str(&bytes), SFS_UTF8_BOM))
		out->start = strlen(SFS_UTF8_BOM);
	for (struct sfs_str rest = sfs_buf_str(&out->text); rest.len;) {
		const struct sfs_str text = sfs_str_head(rest, run_length(rest));
		const uint64_t key = sfs_hash(sfs_key(real), time_in_header(text));
		const uint64_t count = sfs_map_insert(&counts, key)->number++;
		const struct sfs_word id = sfs_hex(sfs_hash_number(key, count), ID_DIGITS);

		if (sfs_str_trim(text).len)
			SFS_PUSH(&out->runs,
				 ((struct run){ sfs_sprintf("aider-%s", id.text), text }));
		rest = sfs_str_skip(rest, text.len);
	}
	sfs_map_release(&counts);
	sfs_buf_release(&bytes);
	free(real);
	return err;
}

static void release_history(struct history *history)
{
	SFS_EACH (run, &history->runs)
		free(run->id);
	free(history->runs.items);
	sfs_buf_release(&history->text);
}

static uint64_t version_of(struct sfs_str run)
{
	return sfs_hash(0, run) | 1;
}

/*
 * Each run is a source, with a version of its own: an append leaves the other runs alone, and the
 * file, whose echoed command lines can hold keys, is never copied. The entry says where a run lies.
 */
static void find_runs(struct sfs_scan *scan)
{
	struct sfs_sources files = scan->found;

	scan->found = (struct sfs_sources){ 0 };
	SFS_EACH (file, &files) {
		struct history history = { 0 };

		sfs_problems_note(&scan->skipped, file->path,
				  load_history(&history, scan->files, file->path));
		SFS_EACH (run, &history.runs) {
			struct sfs_source *source = sfs_scan_add(scan, file->path);

			source->part = sfs_strdup(run->id);
			source->version = version_of(run->text);
			source->index_entry = sfs_sprintf(
				"%zu+%zu",
				history.start + (size_t)(run->text.data - history.text.data),
				run->text.len);
		}
		release_history(&history);
		sfs_source_release(file);
	}
	free(files.items);
}

/* False if the run is not, byte for byte, where the scan saw it. */
static bool read_in_place(struct sfs_buf *out, const struct sfs_source *source)
{
	struct sfs_str place = sfs_str(source->index_entry);
	struct sfs_input input = { 0 };
	uint64_t offset;
	uint64_t len;
	const bool is_there = sfs_str_take_number(&place, &offset) && sfs_str_take(&place, "+") &&
			      sfs_str_to_number(place, &len) &&
			      !sfs_files_open(&input, source->files, source->path) &&
			      !sfs_input_read_exactly(out, &input, offset, (size_t)len) &&
			      version_of(sfs_buf_str(out)) == source->version;

	sfs_input_close(&input);
	return is_there;
}

static int search_for_run(struct sfs_buf *out, const struct sfs_source *source)
{
	struct history history = { 0 };
	const int err = load_history(&history, source->files, source->path);

	sfs_buf_clear(out);
	SFS_EACH (run, &history.runs)
		if (sfs_same(run->id, source->part))
			sfs_buf_add_str(out, run->text);
	release_history(&history);
	return err || out->len ? err : sfs_fail(ENOENT, "%s: the run is gone", source->path);
}

static int read_session(struct sfs_conversation *conversation, const struct sfs_source *source)
{
	struct sfs_meta *meta = &conversation->meta;
	struct sfs_buf run = { 0 };
	const int err = read_in_place(&run, source) ? 0 : search_for_run(&run, source);

	if (!err) {
		meta->created = meta->updated = sfs_time_parse(time_in_header(sfs_buf_str(&run)));
		meta->cwd = source->files ? NULL : sfs_path_parent(source->path);
		sfs_conversation_at(conversation, source->path, 0);
		sfs_aider_read_run(conversation, sfs_buf_str(&run));
	}
	sfs_buf_release(&run);
	return err;
}

/* Aider restores the whole file, and so can go on only from the last run that has a prompt. */
static int refuse_earlier_run(struct sfs_launch *launch)
{
	struct history history = { 0 };
	bool is_last = false;

	if (!load_history(&history, NULL, launch->path))
		SFS_EACH (run, &history.runs)
			is_last = sfs_same(run->id, launch->id) ||
				  (is_last && !sfs_str_contains(run->text, "\n####"));
	release_history(&history);
	return is_last ? 0 : sfs_fail(ENOTSUP, "Aider can go on only from a history's last run");
}

const struct sfs_tool sfs_aider_tools[] = {
	{ SFS_AIDER_BLOCK, SFS_TOOL_EDITS, "path", "replace", "search", .by_lines = true },
	{ SFS_AIDER_WHOLE, SFS_TOOL_WRITES, "path", "content" },
	{ SFS_AIDER_DIFF, SFS_TOOL_PATCHES, "path", "diff" },
	{ SFS_AIDER_PATCH, SFS_TOOL_PATCHES, .text = "patch" },
	{ SFS_AIDER_RUN, SFS_TOOL_RUNS, .text = "command" },
	{ 0 },
};

const struct sfs_agent sfs_aider = {
	.name = "aider",
	.title = "Aider",
	.layout.dirs = { { .usual = "~" } },
	.layout.project_file = ".aider.chat.history.md",
	.layout.amend = find_runs,
	.in_home = { ".aider" },
	.read = read_session,
	.tools = sfs_aider_tools,
	.program = "aider",
	.resume = { { "--restore-chat-history", "--chat-history-file", "{path}" },
		    .amend = refuse_earlier_run },
};
