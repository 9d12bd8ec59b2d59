#include "tests/support/history.h"

#include "core/base/file.h"
#include "core/base/json.h"

static const char *relative_file(const char *id)
{
	return keep(sfs_sprintf(".claude/projects/-srv-demo/%s.jsonl", id));
}

const char *agent_file(const char *id)
{
	return scratch(relative_file(id));
}

void agent_session(const char *id, const char *texts)
{
	struct sfs_buf lines = { 0 };
	int n = 0;

	for (struct sfs_str text, rest = sfs_str(texts); sfs_str_split(&rest, '|', &text); n++) {
		sfs_buf_printf(&lines,
			       "{\"type\":\"%s\",\"uuid\":\"%s-%d\",\"parentUuid\":\"%s-%d\","
			       "\"cwd\":\"/srv/demo\",\"timestamp\":\"2025-03-04T12:00:%02dZ\","
			       "\"message\":{\"model\":\"demo-1\",\"usage\":{\"input_tokens\":1000,"
			       "\"output_tokens\":200},\"content\":",
			       n % 2 ? "assistant" : "user", id, n, id, n - 1, n);
		sfs_json_add_str(&lines, text);
		sfs_buf_puts(&lines, "}}\n");
	}
	write_bytes(relative_file(id), sfs_buf_str(&lines));
	sfs_buf_release(&lines);
}

void files_under(struct sfs_strings *out, const char *relative)
{
	struct sfs_strings names = { 0 };

	if (sfs_is_file(scratch(relative)))
		sfs_strings_add(out, relative);
	else
		sfs_list_dir(&names, scratch(relative));
	SFS_EACH (name, &names)
		files_under(out, keep(sfs_sprintf("%s/%s", relative, *name)));
	sfs_strings_release(&names);
}

bool tree_holds(const char *relative, const char *bytes)
{
	struct sfs_strings paths = { 0 };
	struct sfs_buf all = { 0 };

	files_under(&paths, relative);
	SFS_EACH (path, &paths)
		assert_ok(sfs_file_read(&all, scratch(*path), SIZE_MAX / 2));

	const bool holds = sfs_str_contains(sfs_buf_str(&all), bytes);

	sfs_strings_release(&paths);
	sfs_buf_release(&all);
	return holds;
}
