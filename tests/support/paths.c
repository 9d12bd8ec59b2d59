#include "tests/support/paths.h"

#include "core/base/error.h"

void expect_only_path(const char *agent, const char *dir, const char *id, const char *active)
{
	struct reading reading = read_session(agent, dir, id);

	assert_string_equal(active_path(&reading), active);
	assert_string_equal(other_paths(&reading), "");
	reading_release(&reading);
}

const char *resume_command(const char *agent, const char *dir, const char *id)
{
	struct reading reading = read_session(agent, dir, id);
	struct sfs_launch launch = { id, reading.source.path, reading.source.root };
	struct sfs_buf line = { 0 };
	const int err = sfs_launch_plan(reading.source.agent, &launch);

	sfs_strings_add_all(&launch.environment, &launch.argv);
	SFS_EACH (word, &launch.environment)
		sfs_buf_printf(&line, "%s%s", line.len ? " " : "", *word);

	const char *command = keep(sfs_strdup(err ? sfs_error_text(err) : line.data));

	sfs_buf_release(&line);
	sfs_launch_release(&launch);
	reading_release(&reading);
	return command;
}
