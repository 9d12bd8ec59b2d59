/* What `toolUseResult` records of the file that a call read or changed. */
#include "core/agents/claude_code/private.h"

#include "core/message/edit.h"

/* Only these hunks have the whole lines of an edit whose texts start or end within one. */
static void read_hunks(struct sfs_message *result, const json_object *hunks)
{
	struct sfs_buf diff = { 0 };

	SFS_JSON_EACH (hunk, hunks) {
		sfs_buf_puts(&diff, "@@\n");
		SFS_JSON_EACH (line, sfs_json_get(hunk, "lines")) {
			sfs_buf_add_str(&diff, sfs_json_as_str(line));
			sfs_buf_putc(&diff, '\n');
		}
	}
	sfs_result_add_diff(result, sfs_buf_str(&diff));
	sfs_buf_release(&diff);
}

/* The user can change an edit before accepting it, and the call is then not what ran. */
static void read_modified(struct sfs_message *result, const json_object *details,
			  struct sfs_str before)
{
	struct sfs_edit edit = { SFS_EDIT_REPLACE, .every = sfs_json_flag(details, "replaceAll") };
	struct sfs_buf text = { 0 };
	size_t cursor = 0;

	sfs_buf_add_str(&edit.old, sfs_json_str(details, "oldString"));
	sfs_buf_add_str(&edit.text, sfs_json_str(details, "newString"));
	sfs_buf_add_str(&text, before);
	if (sfs_edit_apply(&text, &cursor, &edit)) {
		json_object *after = sfs_json_new_str(sfs_buf_str(&text));

		sfs_result_add_evidence(result, after,
					(struct sfs_evidence){ .after = sfs_json_as_str(after) });
		json_object_put(after);
	}
	sfs_buf_release(&edit.old);
	sfs_buf_release(&edit.text);
	sfs_buf_release(&text);
}

static bool is_whole(const json_object *file)
{
	return sfs_json_int(file, "startLine") == 1 && sfs_json_get(file, "totalLines") &&
	       sfs_json_int(file, "numLines") == sfs_json_int(file, "totalLines");
}

void sfs_claude_read_evidence(struct sfs_message *result, json_object *details)
{
	const json_object *file = sfs_json_get(details, "file");
	const bool is_new = sfs_json_is(details, "type", "create");
	const bool is_write = is_new || sfs_json_is(details, "type", "update");
	struct sfs_evidence evidence = {
		.before = sfs_json_str(details, "originalFile"),
		.after = is_write ? sfs_json_str(details, "content") : (struct sfs_str){ 0 },
		.is_new = is_new,
		.existed = is_write && !is_new,
	};

	if (!evidence.before.data)
		evidence.before = sfs_json_str(details, "originalFileContents");
	if (is_whole(file))
		evidence.before = sfs_json_str(file, "content");
	read_hunks(result, sfs_json_get(details, "structuredPatch"));
	if (is_write || evidence.before.data)
		sfs_result_add_evidence(result, details, evidence);
	if (evidence.before.data && sfs_json_flag(details, "userModified") &&
	    sfs_json_text(details, "newString"))
		read_modified(result, details, evidence.before);
}
