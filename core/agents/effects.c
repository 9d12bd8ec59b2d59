/* Finding a session's effects in its calls and their results. */
#include "core/agents/calls.h"

#include <ctype.h>

struct awaited {
	bool may_commit, may_open_request;
	char paths[]; /* one after another, up to an empty one */
};

static bool mentions(const struct sfs_call *call, const char *const *words)
{
	while (*words && !strstr(call->arguments, *words))
		words++;
	return *words;
}

static void await(struct sfs_effects *effects, const struct sfs_call *call)
{
	static const char *const committing[] = { "commit", "rebase", "cherry-pick", "revert",
						  NULL };
	static const char *const requesting[] = { "pr create", "mr create", NULL };
	const bool runs = sfs_tool_has_use(call->name, SFS_TOOL_RUNS);
	const bool may_commit =
		runs && strstr(call->arguments, "git") && mentions(call, committing);
	const bool may_open_request = (runs && mentions(call, requesting)) ||
				      sfs_str_ends(sfs_str(call->name), "create_pull_request");
	struct sfs_edits edits = { 0 };
	struct sfs_buf paths = { 0 };

	sfs_call_edits(&edits, call);
	SFS_EACH (edit, &edits) {
		sfs_buf_add(&paths, edit->path, strlen(edit->path) + 1);
		if (edit->kind == SFS_EDIT_MOVE)
			sfs_buf_add(&paths, edit->text.data, strlen(edit->text.data) + 1);
	}
	if (paths.len || may_commit || may_open_request) {
		struct awaited *awaited = sfs_alloc(sizeof(*awaited) + paths.len + 1);

		awaited->may_commit = may_commit;
		awaited->may_open_request = may_open_request;
		memcpy(awaited->paths, sfs_buf_str(&paths).data, paths.len);
		sfs_map_put_owned(&effects->awaited, sfs_key(call->id), awaited);
	}
	sfs_buf_release(&paths);
	sfs_edits_release(&edits);
}

/* Some agents put a command's output in a string of JSON. */
static bool starts_line(struct sfs_str before)
{
	return !before.len || sfs_str_ends(before, "\n") || sfs_str_ends(before, "\\n") ||
	       sfs_str_ends(before, "\"") || sfs_str_ends(before, ": ");
}

/* git prints "[BRANCH SHA] SUBJECT". */
static void find_commits(struct sfs_effects *effects, const struct sfs_message *result)
{
	struct sfs_str rest = sfs_buf_str(&result->content);

	for (struct sfs_str head; sfs_str_split(&rest, ']', &head);) {
		const char *open = memrchr(head.data, '[', head.len);
		const char *blank = memrchr(head.data, ' ', head.len);

		if (open && blank && blank > open && sfs_str_starts(rest, " ") &&
		    !memchr(open, '\n', (size_t)(blank - open)) &&
		    starts_line(sfs_str_head(head, (size_t)(open - head.data))))
			sfs_effects_add_commit(effects,
					       sfs_str_skip(head, (size_t)(blank - head.data) + 1),
					       result->id);
	}
}

static void find_pull_request(struct sfs_effects *effects, struct sfs_str text)
{
	for (const char *at; (at = memmem(text.data, text.len, "https://", strlen("https://")));) {
		text = sfs_str_skip(text, (size_t)(at - text.data));

		struct sfs_str url =
			sfs_str_head(text, sfs_str_span(text, SFS_LETTERS SFS_DIGITS ":/._-"));
		struct sfs_str stem = url;

		text = sfs_str_skip(text, url.len);
		while (stem.len && isdigit((unsigned char)stem.data[stem.len - 1]))
			stem.len--;
		if (stem.len < url.len && !sfs_str_starts(text, "#") &&
		    (sfs_str_ends(stem, "/pull/") || sfs_str_ends(stem, "/merge_requests/"))) {
			sfs_effects_add_pull_request(effects, url);
			return;
		}
	}
}

static void conclude(struct sfs_effects *effects, const struct sfs_message *result)
{
	const uint64_t key = sfs_key(result->tool_call_id);
	struct awaited *awaited = sfs_map_get(&effects->awaited, key);

	if (!awaited)
		return;
	for (const char *path = awaited->paths; *path && !result->is_error;
	     path += strlen(path) + 1)
		sfs_effects_add_file(effects, sfs_str(path));
	if (awaited->may_commit) /* a command can fail after its commit, as when a push does */
		find_commits(effects, result);
	if (awaited->may_open_request && !result->is_error)
		find_pull_request(effects, sfs_buf_str(&result->content));
	sfs_map_remove(&effects->awaited, key);
	free(awaited);
}

void sfs_note_effects(struct sfs_effects *effects, const struct sfs_message *message)
{
	SFS_EACH (call, &message->calls)
		await(effects, call);
	if (message->role == SFS_TOOL)
		conclude(effects, message);
}
