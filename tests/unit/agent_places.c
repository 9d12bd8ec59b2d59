/* Where the agents' sessions are looked for, and how each agent is started on one. */
#include "tests/support/reading.h"

#include "core/base/path.h"

static void expect_dirs(const char *format, const char *variable, const char *value,
			const char *dirs)
{
	setenv(variable, value, 1);
	assert_string_equal(discovered(format), dirs);
	unsetenv(variable);
}

TEST(an_empty_variable_means_the_usual_place)
{
	expect_dirs("claude-code", "CLAUDE_CONFIG_DIR", "", "~/.claude ~/.config/claude");
	expect_dirs("codex", "CODEX_HOME", "", "~/.codex");
	expect_dirs("pi", "PI_CODING_AGENT_DIR", "", "~/.pi/agent");
	expect_dirs("gemini-cli", "GEMINI_CLI_HOME", "", "~/.gemini");
	expect_dirs("opencode", "OPENCODE_DB", "", "~/.local/share/opencode");
	expect_dirs("vlinder", "VLINDER_DIR", "", "~/.vlinder/conversations");
}

TEST(each_variable_is_honoured)
{
	expect_dirs("claude-code", "CLAUDE_CONFIG_DIR", "/c/", "/c ~/.config/claude");
	expect_dirs("codex", "CODEX_HOME", "~/x", "~/x");
	expect_dirs("pi", "PI_CODING_AGENT_DIR", "/p", "/p");
	expect_dirs("pi", "PI_CODING_AGENT_SESSION_DIR", "/s", "~/.pi/agent /s");
	expect_dirs("gemini-cli", "GEMINI_CLI_HOME", "/g", "/g/.gemini");
	expect_dirs("opencode", "XDG_DATA_HOME", "/d", "/d/opencode");
	expect_dirs("opencode", "OPENCODE_DB", "/o/my.db", "~/.local/share/opencode /o");
	expect_dirs("opencode", "OPENCODE_DB", "my.db", "~/.local/share/opencode");
	expect_dirs("vlinder", "VLINDER_DIR", "/v", "/v/conversations");
}

TEST(the_setting_of_pi_counts_unless_it_is_relative)
{
	write_json(".pi/agent/settings.json", "{'sessionDir':'~/mine'}");
	assert_string_equal(discovered("pi"), "~/.pi/agent ~/mine");
	write_json(".pi/agent/settings.json", "{'sessionDir':'.sessions'}");
	assert_string_equal(discovered("pi"), "~/.pi/agent");
}

static void add_words(struct sfs_buf *out, const struct sfs_strings *words)
{
	SFS_EACH (word, words) {
		const char *home = strstr(*word, scratch(""));

		sfs_buf_puts(out, out->len ? " " : "");
		if (home)
			sfs_buf_printf(out, "%.*s~/%s", (int)(home - *word), *word,
				       sfs_path_within(home, sfs_env("HOME")));
		else
			sfs_buf_puts(out, *word);
	}
}

/* The launch of the session "s" on one line, or "refused". */
static const char *plan(const char *format, const char *root, const char *file)
{
	struct sfs_launch launch = { .id = "s",
				     .root = scratch(root),
				     .path = scratch(keep(sfs_path_join(root, file))) };
	struct sfs_buf text = { 0 };
	const int err = sfs_launch_plan(sfs_agent_find(sfs_str(format)), &launch);

	add_words(&text, &launch.environment);
	add_words(&text, &launch.prepare);
	add_words(&text, &launch.argv);
	sfs_launch_release(&launch);

	const char *line = keep(sfs_buf_detach(&text));

	return err == -ENOTSUP ? "refused" : line;
}

TEST(an_agent_is_told_of_a_store_only_if_it_is_not_the_usual_one)
{
	assert_string_equal(plan("claude-code", ".claude", "s.jsonl"), "claude --resume s");
	assert_string_equal(plan("claude-code", "c", "s.jsonl"),
			    "CLAUDE_CONFIG_DIR=~/c claude --resume s");
	assert_string_equal(plan("codex", ".codex", "r.jsonl"), "codex resume s");
	assert_string_equal(plan("codex", "x", "r.jsonl"), "CODEX_HOME=~/x codex resume s");
	assert_string_equal(plan("pi", "p", "s.jsonl"), "pi --session ~/p/s.jsonl");
	assert_string_equal(plan("gemini-cli", ".gemini", "session-1.jsonl"), "gemini --resume s");
	assert_string_equal(plan("gemini-cli", "g", "session-1.jsonl"),
			    "gemini --session-file ~/g/session-1.jsonl");
	assert_string_equal(plan("opencode", ".local/share/opencode", "opencode.db"),
			    "opencode --session s");
	assert_string_equal(plan("opencode", "o", "opencode.db"),
			    "OPENCODE_DB=~/o/opencode.db opencode --session s");
	assert_string_equal(plan("opencode", "o", "exports/s.json"),
			    "opencode import ~/o/exports/s.json opencode --session s");
}

TEST(what_an_agent_cannot_open_is_not_resumed_in_place)
{
	write_json(".codex/bare.jsonl", "{'id':'s','instructions':null}\n");
	assert_string_equal(plan("codex", ".codex", "bare.jsonl"), "refused");
	assert_string_equal(plan("codex", ".codex", "first.json"), "refused");
	assert_string_equal(plan("codex", ".codex", "archived_sessions/r.jsonl"), "refused");
	assert_string_equal(plan("claude-code", ".claude", "agent-s.jsonl"), "refused");
	assert_string_equal(plan("gemini-cli", ".gemini", "checkpoint-s.json"), "refused");
	assert_string_equal(plan("opencode", "o", "storage/session/p/s.json"), "refused");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST_ENTRY(an_empty_variable_means_the_usual_place),
		TEST_ENTRY(each_variable_is_honoured),
		TEST_ENTRY(the_setting_of_pi_counts_unless_it_is_relative),
		TEST_ENTRY(an_agent_is_told_of_a_store_only_if_it_is_not_the_usual_one),
		TEST_ENTRY(what_an_agent_cannot_open_is_not_resumed_in_place),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
