#include "tests/support/paths.h"

void expect_only_path(const char *agent, const char *dir, const char *id, const char *active)
{
	struct reading reading = read_session(agent, dir, id);

	assert_string_equal(active_path(&reading), active);
	assert_string_equal(other_paths(&reading), "");
	reading_release(&reading);
}
