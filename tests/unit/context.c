/* The context, compaction, merging, insights and forks into sessions. */
#include <fcntl.h>
#include <unistd.h>

#include "core/base/os.h"
#include "core/base/utf8.h"
#include "core/context/compact.h"
#include "core/context/merge.h"
#include "core/context/spawn.h"
#include "tests/support/agent.h"

#define CALL(id) "{'role':'assistant','tool_calls':[{'id':'" id "','name':'ls','arguments':{}}]}\n"
#define RESULT(id) "{'role':'tool','tool_call_id':'" id "','content':'out'}\n"
#define SAY(role, text) "{'role':'" role "','content':'" text "'}\n"

static struct world world;

/* Each costs 10 tokens. */
static void add_turns(unsigned messages)
{
	struct sfs_buf lines = { 0 };

	for (unsigned i = 0; i < messages; i++)
		sfs_buf_printf(&lines, "{'role':'%s','content':'%40u'}\n",
			       i % 2 ? "assistant" : "user", i);
	add_json(&world, keep(sfs_buf_detach(&lines)));
}

/* The numbers of a file's lines; "+" for one that is no message of the transcript. */
static const char *numbers(const char *file)
{
	struct sfs_str lines = sfs_str(cat(&world, path_of(TALK "/%s", file)));
	struct sfs_buf text = { 0 };
	uint64_t n;

	for (struct sfs_str line; sfs_str_split(&lines, '\n', &line);) {
		if (sfs_str_take(&line, "{\"n\":") && sfs_str_take_number(&line, &n))
			sfs_buf_printf(&text, "%u", (unsigned)n);
		else
			sfs_buf_putc(&text, '+');
		sfs_buf_puts(&text, lines.len ? " " : "");
	}
	return keep(sfs_buf_detach(&text));
}

/* Gives how many messages would be summarised; and compacts, if `summary` is not NULL. */
static size_t cut(struct sfs_retain limits, const char **summary)
{
	struct sfs_session *session = agent_lock(&world, "talk");
	struct sfs_state *state = sfs_state_hold(session->state);
	struct sfs_material material = { 0 };
	struct sfs_buf text = { 0 };

	assert_ok(sfs_compaction_prepare(&material, state, state->current->tip, limits));
	if (summary) {
		assert_ok(sfs_summarise(&text, &material, 0));
		assert_ok(sfs_compaction_commit(session, SFS_HEAD, &material, sfs_buf_str(&text)));
		*summary = keep(sfs_buf_detach(&text));
	}
	agent_unlock(&world, "talk");
	sfs_state_drop(state);
	free(material.messages.items);
	return material.messages.count;
}

static const char *compact(struct sfs_retain limits)
{
	const char *summary;

	cut(limits, &summary);
	return summary;
}

static void clear(void)
{
	assert_ok(sfs_context_clear(agent_lock(&world, "talk"), SFS_HEAD));
	agent_unlock(&world, "talk");
}

TEST(tokens_weigh_wide_characters_and_calls)
{
	agent_open(&world);
	add_json(&world, SAY("user", "한국어テス漢")
				 SAY("user", "é") "{'role':'assistant','tool_calls':[{'name':'read'"
						  ",'arguments':{'path':'a.c'}}]}");
	assert_string_equal(json_at(&world, "meta.json", "/tokens"), "14"); /* 9 + 1 + 4 */
	assert_ok(put_json(&world, "settings.json", "{'system_prompt':'12345678'}"));
	assert_string_equal(json_at(&world, "meta.json", "/context_tokens"), "16");
	world_close(&world);
}

TEST(the_cut_follows_the_defaults_limits_and_precedence_of_tars)
{
	static const struct {
		struct sfs_retain limits;
		size_t cut;
	} cases[] = {
		{ { 0 }, 280 },
		{ { .messages = 1 }, 295 },
		{ { .messages = 999 }, 100 },
		{ { .messages = 50, .tokens = 35 }, 297 },
		{ { .tokens = 1 }, 298 },
		{ { .tokens = 64000 }, 0 },
		{ { .fraction = 0.5 }, 150 },
		{ { .fraction = 0.001 }, 280 },
		{ { .messages = 5, .fraction = 0.001 }, 286 },
		{ { .fraction = 1 }, 30 },
		{ { .tokens = 1010, .fraction = 0.1 }, 200 },
	};

	agent_open(&world);
	add_turns(21);
	assert_int_equal(cut((struct sfs_retain){ 0 }, NULL), 0);
	add_json(&world, SAY("assistant", "0123456789012345678901234567890123456789"));
	assert_int_equal(cut((struct sfs_retain){ 0 }, NULL), 2);
	add_turns(278);
	for (size_t i = 0; i < SFS_COUNT(cases); i++)
		assert_int_equal(cut(cases[i].limits, NULL), cases[i].cut);
	world_close(&world);
}

TEST(a_call_is_never_parted_from_its_result)
{
	const struct sfs_retain two = { .tokens = 1 };

	agent_open(&world);
	add_json(&world, SAY("user", "a") CALL("x") SAY("user", "b") SAY("user", "c"));
	assert_int_equal(cut(two, NULL), 1); /* its result is still to come */
	add_json(&world, RESULT("x") SAY("assistant", "d"));
	assert_int_equal(cut(two, NULL), 1);
	add_json(&world, CALL("y") CALL("x") RESULT("y") RESULT("x"));
	assert_int_equal(cut(two, NULL), 6);
	add_json(&world, CALL("lost") SAY("user", "e") SAY("assistant", "f"));
	assert_int_equal(cut(two, NULL), 11);
	assert_string_equal(numbers("slices/1-10,tokens-3.jsonl"), "");
	assert_string_equal(numbers("slices/1-6,tokens-2.jsonl"), "5 6");
	world_close(&world);
}

TEST(the_context_has_prompt_summary_tasks_and_the_rest)
{
	agent_open(&world);
	add_json(&world, SAY("system", "Opening"));
	assert_ok(put_json(&world, "settings.json", "{'system_prompt':'Prompt'}"));
	assert_ok(put_json(&world, "plan.json",
			   "{'tasks':[{'title':'Open'},{'title':'Shut','status':'completed'}]}"));
	add_turns(10);
	compact((struct sfs_retain){ .messages = 5 });
	assert_string_equal(numbers("context.jsonl"), "+ 1 12 + 7 8 9 10 11");
	add_turns(2);
	compact((struct sfs_retain){ .messages = 5 });
	assert_string_equal(numbers("context.jsonl"), "+ 1 15 + 9 10 11 13 14");
	assert_string_equal(numbers("slices/tokens-9999.jsonl"), "15 + 9 10 11 13 14");
	assert_string_equal(numbers("slices/tokens-1.jsonl"), "15 +");
	assert_string_equal(numbers("@11/context.jsonl"), "+ 1 + 2 3 4 5 6 7 8 9 10 11");
	assert_contains(cat(&world, TALK "/context.md"), "- [ ] 1: Open\n\n## assistant [9 ");
	assert_lacks(cat(&world, TALK "/context.md"), "Shut");
	assert_ok(put_json(&world, "settings.json",
			   "{'system_prompt':'Prompt','prompt_override':'Mine'}"));
	assert_contains(cat(&world, TALK "/context.md"), "## system\n\nMine\n\n## system [15 ");
	world_close(&world);
}

TEST(clearing_leaves_the_prompt_and_no_stray_result)
{
	agent_open(&world);
	assert_ok(put_json(&world, "settings.json", "{'system_prompt':'Prompt'}"));
	assert_ok(put_json(&world, "plan.json", "{'tasks':[{'title':'A'}]}"));
	add_json(&world, SAY("user", "a") CALL("x"));
	clear();
	add_json(&world, RESULT("x") SAY("user", "b"));
	assert_string_equal(said(&world, TALK "/context.jsonl"), "Prompt|b");

	const uint64_t before = journal_entries(&world);

	assert_ok(do_save(&world, TALK "/transcript.md", cat(&world, TALK "/transcript.md")));
	assert_int_equal(journal_entries(&world), before);
	assert_ok(put_json(&world, "plan.json", "{'tasks':[{'title':'B'}]}"));
	assert_string_equal(numbers("context.jsonl"), "+ + 5");
	world_close(&world);
}

TEST(the_summary_has_the_sections_of_tars)
{
	agent_open(&world);
	add_json(&world, "{'role':'user','content':'Why is  "
			 "lib/io.c\\nslow?','time':'2026-01-02T03:04:05Z'}\n"
			 "{'role':'tool','content':'The plan is SECRET_OUTPUT'}\n"
			 "{'role':'assistant','content':'AGREED: `MAX_BUF` as in #12, 0a1b2c3d; "
			 "MAX_BUF, EOF'}\n"
			 "{'role':'user','content':'Thanks','time':'2026-01-02T03:04:09Z'}\n" SAY(
				 "user", "k") SAY("user", "l"));
	assert_string_equal(compact((struct sfs_retain){ .tokens = 1 }),
			    "[COMPACTION SUMMARY]\nCompacted 4 messages.\n"
			    "Span: 2026-01-02T03:04:05Z to 2026-01-02T03:04:09Z\n\n"
			    "Topic:\n- Why is lib/io.c slow?\n- Thanks\n\n"
			    "Key Decisions:\n- [assistant] AGREED: `MAX_BUF` as in #12, 0a1b2c3d; "
			    "MAX_BUF, EOF\n\n"
			    "Active Identifiers:\n- lib/io.c\n- /io\n- `MAX_BUF`\n- AGREED\n- "
			    "#12\n- 0a1b2c3d\n- EOF\n\n"
			    "Current State:\n- [user] Thanks\n");
	for (int i = 0; i < 3; i++) {
		add_turns(2);
		assert_contains(compact((struct sfs_retain){ .tokens = 1 }),
				"Z\n\nPrior Context:\n- Topic: - Why is");
	}
	world_close(&world);
}

TEST(no_character_is_cut_in_half)
{
	struct sfs_buf text = { 0 };

	agent_open(&world);
	for (int i = 0; i < 100; i++)
		sfs_buf_puts(&text, "결정");
	assert_ok(do_append(&world, TALK "/append/user", keep(sfs_buf_detach(&text))));
	add_turns(2);

	const char *summary = compact((struct sfs_retain){ .tokens = 1 });

	assert_contains(summary, "정결...\n");
	assert_int_equal(sfs_utf8_valid_len(sfs_str(summary)), strlen(summary));
	world_close(&world);
}

TEST(a_summary_of_messages_that_have_since_changed_is_refused)
{
	struct sfs_material material = { 0 };

	agent_open(&world);
	add_turns(30);

	struct sfs_state *before = sfs_state_hold(agent_lock(&world, "talk")->state);

	agent_unlock(&world, "talk");
	assert_ok(sfs_compaction_prepare(&material, before, before->current->tip,
					 (struct sfs_retain){ 0 }));
	clear();
	for (int i = 0; i < 2; i++) {
		assert_fails(sfs_compaction_commit(agent_lock(&world, "talk"), SFS_HEAD, &material,
						   SFS_STR("S")),
			     EAGAIN, "nothing was written");
		agent_unlock(&world, "talk");
		assert_ok(put_json(&world, "tip", "3"));
	}
	free(material.messages.items);
	sfs_state_drop(before);
	world_close(&world);
}

static void open_with_budget(void)
{
	write_json(".config/sesfs/config.json",
		   "{'compaction':{'window':300,'reserve':100,'recent':40}}");
	agent_open(&world);
}

TEST(a_session_compacts_itself_though_a_message_takes_several_closes)
{
	struct sfs_draft *draft;
	struct sfs_file *file;

	open_with_budget();
	add_turns(20);
	assert_string_equal(json_at(&world, "meta.json", "/context_tokens"), "200");
	assert_ok(sfs_tree_walk(&file, world.tree, TALK "/append/user", true));
	assert_ok(sfs_draft_open(&draft, file, O_APPEND));
	for (int i = 0; i < 3; i++) {
		assert_ok(sfs_draft_write(draft, 0, SFS_STR("part.")));
		assert_ok(sfs_draft_commit(draft));
	}
	sfs_draft_free(draft);
	sfs_file_drop(file);
	assert_string_equal(numbers("context.jsonl"), "22 19 20 21");
	assert_string_equal(said(&world, TALK "/slices/21.jsonl"), "part.part.part.");
	assert_string_equal(names(&world, TALK "/branches"), "main");
	world_close(&world);
}

TEST(automatic_compaction_waits_for_results)
{
	open_with_budget();
	add_turns(20);
	add_json(&world,
		 "{'role':'assistant','tool_calls':[{'id':'x','name':'a'},{'id':'y','name':'b'}]}");
	add_json(&world, RESULT("x"));
	assert_string_equal(json_at(&world, "meta.json", "/messages"), "22");
	add_json(&world, RESULT("y"));
	assert_string_equal(numbers("context.jsonl"), "24 19 20 21 22 23");
	world_close(&world);
}

TEST(a_budget_that_cannot_be_met_is_refused)
{
	struct sfs_config config = { 0 };

	write_json(".config/sesfs/config.json",
		   "{'compaction':{'window':300,'reserve':200,'recent':100}}");
	assert_fails(sfs_config_load(&config), EINVAL, "\"compaction.window\" must");
	sfs_config_release(&config);
}

static size_t reads;

static ssize_t count_read(int fd, void *data, size_t len, off_t offset)
{
	reads++;
	return pread(fd, data, len, offset);
}

static size_t reads_for_context(void)
{
	const struct sfs_os real = sfs_os;

	compact((struct sfs_retain){ 0 });
	reads = 0;
	sfs_os.pread = count_read;
	cat(&world, TALK "/context.jsonl");
	sfs_os = real;
	return reads;
}

TEST(reading_the_context_costs_no_more_as_history_grows)
{
	agent_open(&world);
	assert_ok(put_json(&world, "plan.json", "{'tasks':[{'title':'A'}]}"));
	assert_ok(put_json(&world, "settings.json", "{'system_prompt':'P'}"));
	add_turns(30);

	const size_t at_first = reads_for_context();

	for (int i = 0; i < 20; i++) {
		add_turns(100);
		assert_ok(put_json(&world, "settings.json",
				   path_of("{'system_prompt':'P%d','state':%d}", i / 8, i)));
	}
	assert_in_range(at_first, 20, 40);
	assert_int_equal(reads_for_context(), at_first);
	world_close(&world);
}

/* Gives how many messages the summary covers. */
static size_t merge(const char *name)
{
	struct sfs_session *session = agent_lock(&world, "talk");
	struct sfs_state *state = sfs_state_hold(session->state);
	const struct sfs_ref *branch = sfs_state_named(state, sfs_str(name));
	struct sfs_material material = { 0 };

	assert_ok(sfs_merge_prepare(&material, state, branch));
	assert_ok(sfs_merge_commit(session, branch->key, &material, SFS_STR("S")));
	agent_unlock(&world, "talk");
	sfs_state_drop(state);
	free(material.messages.items);
	return material.messages.count;
}

static void merge_twice(const char *lands_on)
{
	assert_ok(do_mkdir(&world, TALK "/branches/side"));
	assert_ok(do_switch(&world, TALK, "side"));
	add_json(&world, SAY("user", "b") SAY("user", "c"));
	assert_int_equal(merge("side"), 2);
	assert_int_equal(merge("side"), 0);
	assert_ok(do_append(&world, TALK "/branches/side/append/user", "d"));
	assert_int_equal(merge("side"), 1);
	assert_string_equal(json_at(&world, "meta.json", "/current"), lands_on);
	assert_string_equal(said(&world, TALK), "a|S|S");
	assert_string_equal(said(&world, TALK "/branches/side"), "a|b|c|d");
	world_close(&world);
}

TEST(a_merge_carries_back_what_is_new)
{
	agent_open(&world);
	add_json(&world, SAY("user", "a"));
	merge_twice("'main'");
}

TEST(merges_into_an_agents_branch_share_one_edit)
{
	write_json(".tars/workspace/sessions/sessions.json", "{'abcd':{'id':'abcd'}}");
	write_json(".tars/workspace/sessions/abcd.jsonl", SAY("user", "a"));
	world_open(&world, "store");
	assert_ok(do_rename(&world, path_of("all/%s", names(&world, "all")), TALK));
	merge_twice("'edit-1'");
}

TEST(insights_are_sorted_and_keep_their_ids)
{
	agent_open(&world);
	add_json(&world, SAY("user", "We decided this before the fork."));
	assert_ok(do_mkdir(&world, TALK "/branches/side"));
	assert_ok(do_switch(&world, TALK, "side"));
	add_json(&world,
		 SAY("user", "You must never touch that file.") SAY("user", "I prefer tabs.")
			 SAY("user", "I want a pony with a long mane.")
				 SAY("tool", "We decided to print this output.")
					 SAY("user", "I want you to ALWAYS use tabs.")
						 SAY("assistant", "I chose the second of the two.")
							 SAY("assistant",
							     "Verify it with make, then push."));

	const char *first = cat(&world, TALK "/insights.md");

	assert_contains(
		first,
		"## Preferences\n\n- I want you to ALWAYS use tabs. (user, message 6, `fork_prom_");
	assert_contains(first, "## Decisions\n\n- I chose");
	assert_contains(first, "## Procedures\n\n- Verify");
	assert_contains(first, "## Facts\n\n- You must");
	assert_int_equal(sfs_str_count(sfs_str(first), '('), 4);
	add_turns(2);
	world_reopen(&world);
	assert_string_equal(cat(&world, TALK "/insights.md"), first);
	for (int i = 0; i < 20; i++)
		add_json(&world, path_of(SAY("user", "Remember %0300d"), i));
	assert_int_equal(sfs_str_count(sfs_str(cat(&world, TALK "/insights.md")), '('), 12);
	assert_contains(cat(&world, TALK "/insights.md"), path_of("- Remember %0208d... (", 0));
	world_close(&world);
}

static void spawn(const char *from, const char *name)
{
	struct sfs_state *parent = sfs_state_hold(agent_lock(&world, from)->state);
	struct sfs_card *card = sfs_catalog_card(world.catalog, name);
	struct sfs_session *session;

	agent_unlock(&world, from);
	assert_ok(sfs_card_lock(&session, card));
	assert_ok(sfs_session_spawn(session, parent, parent->current->tip, name, "why"));
	sfs_card_unlock(card);
	sfs_state_drop(parent);
}

TEST(a_forked_session_inherits_all_but_consent)
{
	agent_open(&world);
	assert_ok(put_json(&world, "settings.json",
			   "{'model':'m','automation_consent':{'git_mutations':true}}"));
	add_json(&world, SAY("user", "We decided this before the fork."));
	assert_ok(put_json(&world, "plan.json", "{'plan':{'goal':'G'}}"));
	spawn("talk", "child");
	spawn("child", "grandchild");
	world_reopen(&world);
	assert_string_equal(cat(&world, "all/child/messages.jsonl"),
			    cat(&world, TALK "/messages.jsonl"));
	assert_string_equal(cat(&world, "all/child/plan.json"), cat(&world, TALK "/plan.json"));
	assert_string_equal(json_at(&world, "../child/@1/settings.json", ""), "{'model':'m'}");
	assert_string_equal(cat(&world, "all/child/insights.md"), "");
	assert_string_equal(json_at(&world, "../grandchild/meta.json", "/parent"), "'child'");
	assert_string_equal(json_at(&world, "../grandchild/meta.json", "/root"),
			    json_at(&world, "meta.json", "/id"));
	assert_string_equal(json_at(&world, "../child/meta.json", "/forked_from"),
			    json_at(&world, "messages.jsonl", "/id"));
	world_close(&world);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST_ENTRY(tokens_weigh_wide_characters_and_calls),
		TEST_ENTRY(the_cut_follows_the_defaults_limits_and_precedence_of_tars),
		TEST_ENTRY(a_call_is_never_parted_from_its_result),
		TEST_ENTRY(the_context_has_prompt_summary_tasks_and_the_rest),
		TEST_ENTRY(clearing_leaves_the_prompt_and_no_stray_result),
		TEST_ENTRY(the_summary_has_the_sections_of_tars),
		TEST_ENTRY(no_character_is_cut_in_half),
		TEST_ENTRY(a_summary_of_messages_that_have_since_changed_is_refused),
		TEST_ENTRY(a_session_compacts_itself_though_a_message_takes_several_closes),
		TEST_ENTRY(automatic_compaction_waits_for_results),
		TEST_ENTRY(a_budget_that_cannot_be_met_is_refused),
		TEST_ENTRY(reading_the_context_costs_no_more_as_history_grows),
		TEST_ENTRY(a_merge_carries_back_what_is_new),
		TEST_ENTRY(merges_into_an_agents_branch_share_one_edit),
		TEST_ENTRY(insights_are_sorted_and_keep_their_ids),
		TEST_ENTRY(a_forked_session_inherits_all_but_consent),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
