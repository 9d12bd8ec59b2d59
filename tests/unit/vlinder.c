#include "tests/support/reading.h"

#include "core/base/git.h"

#define FILE_A "repo/2026-03-04T05-06-07Z_notes_aaaaaaaa.json"
#define FOLDER "repo/notes/s"

/* Commits the work tree onto `branch`, which starts at HEAD if it is new. Gives the commit's id. */
static const char *commit(const char *branch, const char *message)
{
	git_repository_init_options options = { .version = GIT_REPOSITORY_INIT_OPTIONS_VERSION,
						.initial_head = "main" };
	const char *reference = keep(sfs_sprintf("refs/heads/%s", branch));
	git_repository *git;
	git_index *index;
	git_signature *author;
	git_tree *tree;
	git_commit *parent = NULL;
	git_oid id;

	assert_ok(sfs_git_start());
	assert_int_equal(git_repository_init_ext(&git, scratch("repo"), &options), 0);
	assert_int_equal(git_repository_index(&index, git), 0);
	assert_int_equal(git_index_add_all(index, NULL, 0, NULL, NULL), 0);
	assert_int_equal(git_index_write_tree(&id, index), 0);
	assert_int_equal(git_tree_lookup(&tree, git, &id), 0);
	assert_int_equal(git_signature_now(&author, "test", "test@example.org"), 0);
	if (!git_reference_name_to_id(&id, git, reference) ||
	    !git_reference_name_to_id(&id, git, "HEAD"))
		git_commit_lookup(&parent, git, &id);
	assert_int_equal(git_commit_create_v(&id, git, reference, author, author, NULL, message,
					     tree, parent != NULL, parent),
			 0);
	git_commit_free(parent);
	git_signature_free(author);
	git_tree_free(tree);
	git_index_free(index);
	git_repository_free(git);
	return keep(sfs_strdup(git_oid_tostr_s(&id)));
}

static void write_history(const char *open, const char *items)
{
	write_json(FILE_A,
		   keep(sfs_sprintf("{'open':%s,'session':'ses-a','agent':'notes','history':[%s]}",
				    open, items)));
}

static void expect_extra(const struct reading *reading, size_t n, const char *extra)
{
	struct sfs_message message = message_at(reading, n);

	assert_string_equal(message.extra, json(extra));
	sfs_message_release(&message);
}

TEST(the_open_turn_comes_once_and_its_submission_is_its_commit)
{
	write_history("'go'", "{'user':'go','submission':'pending','at':'2026-03-04T05:06:07Z'}");

	const char *id = commit("main", "user\n\ngo\n\nSession: ses-a\n");

	write_file(FILE_A, "a work tree half written");

	struct reading reading = read_session("vlinder", "repo", "ses-a");

	assert_string_equal(active_path(&reading),
			    json("state/settings: {'agent':'notes'} | user: go"));
	expect_extra(&reading, 2, keep(sfs_sprintf("{'submission':'%s'}", id)));
	reading_release(&reading);
}

TEST(git_branches_are_branches_and_only_the_last_paragraph_has_trailers)
{
	write_history("null", "{'user':'go','submission':'s1'},{'agent':'one'}");
	commit("main", "agent\n\nState: false\n\nSession: ses-a\nSubmission: s1\nState: true\n");
	write_history("null", "{'user':'go','submission':'s1'},{'agent':'two'}");
	commit("fork-1", "agent\n\ntwo\n\nSession: ses-a\nSubmission: s1\n");

	struct reading reading = read_session("vlinder", "repo", "ses-a");

	assert_string_equal(session_ids("vlinder", "repo"), "ses-a");
	assert_contains(active_path(&reading), "user: go | assistant: one");
	expect_extra(&reading, 3, "{'submission':'s1','state':'true'}");
	assert_int_equal(reading.conversation->labels.count, 1);
	assert_string_equal(reading.conversation->labels.items[0].name, "fork-1");
	assert_contains(path_to(&reading, reading.conversation->labels.items[0].id),
			"user: go | assistant: two");
	reading_release(&reading);
}

static void set_field(const char *name, const char *key, const char *value)
{
	write_file(keep(sfs_sprintf(FOLDER "/%s/%s", name, key)), value);
}

static void add(const char *timeline, const char *name, const char *type, const char *submission,
		const char *payload)
{
	set_field(name, "type", type);
	set_field(name, "hash", name);
	set_field(name, "submission_id", submission);
	set_field(name, "payload", payload);
	append_file(keep(sfs_sprintf(FOLDER "/timelines/%s", timeline)),
		    keep(sfs_sprintf("\n%s", name)));
}

TEST(a_prompt_is_what_follows_the_known_conversation_in_timeline_order)
{
	add("main", "998-cli-invoke", "invoke", "s1", "User: go");
	add("main", "999-a-b-request", "request", "s1", "{}");
	set_field("999-a-b-request", "service", "kv");
	set_field("999-a-b-request", "backend", "sqlite");
	set_field("999-a-b-request", "operation", "get");
	add("main", "1000-kv.sqlite-response", "response", "s1", "\xff\xfe");
	add("main", "1000-a-b-complete", "complete", "s1", "ok");
	set_field("1000-a-b-complete", "state", "abc");
	add("main", "1000-cli-invoke", "invoke", "s2",
	    "User: go\nAgent: ok\nUser: quote\nUser: me");
	commit("main", "x");

	struct reading reading = read_session("vlinder", "repo", "s");

	assert_string_equal(active_path(&reading),
			    "user: go | assistant: {kv.sqlite.get {}} | tool: "
			    "<application/octet-stream> | assistant: ok | user: quote\nUser: me");
	expect_extra(&reading, 4, "{'submission':'s1','state':'abc'}");
	reading_release(&reading);
}

TEST(a_forks_messages_are_listed_under_main_until_it_is_promoted)
{
	add("main", "001", "invoke", "s1", "User: a");
	add("main", "002", "complete", "s1", "A");
	add("main", "003", "invoke", "s2", "User: a\nAgent: A\nUser: b");
	add("retry", "004", "fork", "", "");
	set_field("004", "fork_point", "002");
	add("main", "005", "invoke", "s3", "User: a\nAgent: A\nUser: c");
	add("main", "006", "complete", "s3", "C");
	write_file(FOLDER "/timelines/ACTIVE", "main");
	commit("main", "x");

	struct reading reading = read_session("vlinder", "repo", "s");

	assert_string_equal(active_path(&reading), "user: a | assistant: A | user: b");
	assert_int_equal(reading.conversation->labels.count, 1);
	assert_string_equal(path_to(&reading, reading.conversation->labels.items[0].id),
			    "user: a | assistant: A | user: c | assistant: C");
	add("main", "007", "promote", "", "");
	commit("main", "x");

	struct reading promoted = read_session("vlinder", "repo", "s");

	assert_int_not_equal(promoted.source.version, reading.source.version);
	assert_string_equal(active_path(&promoted),
			    "user: a | assistant: A | user: c | assistant: C");
	assert_string_equal(other_paths(&promoted), "user: a | assistant: A | user: b");
	reading_release(&promoted);
	reading_release(&reading);
}

TEST(a_listed_message_that_is_missing_is_a_gap)
{
	add("main", "001", "invoke", "s1", "User: a");
	append_file(FOLDER "/timelines/main", "\r\n002");
	add("main", "003", "complete", "s1", "A");
	commit("main", "x");

	struct reading reading = read_session("vlinder", "repo", "s");

	assert_string_equal(active_path(&reading), "user: a | system/gap: | assistant: A");
	assert_contains(problems_of(&reading), "missing");
	reading_release(&reading);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST_ENTRY(the_open_turn_comes_once_and_its_submission_is_its_commit),
		TEST_ENTRY(git_branches_are_branches_and_only_the_last_paragraph_has_trailers),
		TEST_ENTRY(a_prompt_is_what_follows_the_known_conversation_in_timeline_order),
		TEST_ENTRY(a_forks_messages_are_listed_under_main_until_it_is_promoted),
		TEST_ENTRY(a_listed_message_that_is_missing_is_a_gap),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
