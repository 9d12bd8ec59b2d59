/* plan.json, plan.md and settings.json. */
#include <fcntl.h>

#include "tests/support/agent.h"

#define assert_plan(pointer, expected) \
	assert_string_equal(json_at(&world, "plan.json", pointer), expected)
#define assert_setting(pointer, expected) \
	assert_string_equal(json_at(&world, "settings.json", pointer), expected)

static struct world world;

static int save_plan(const char *text)
{
	return put_json(&world, "plan.json", text);
}

static int save_settings(const char *text)
{
	return put_json(&world, "settings.json", text);
}

static int edit(const char *file, const char *old, const char *new)
{
	const char *path = path_of(TALK "/%s", file);

	return do_save(&world, path, replaced(cat(&world, path), json(old), json(new)));
}

TEST(every_move_is_taken_or_refused_as_in_tars)
{
	static const char *const statuses[] = { "drafting", "proposed",	 "executing",
						"paused",   "completed", "aborted" };
	static const char *const legal[] = { "proposed or aborted", "executing or aborted",
					     "paused or aborted",   "executing or aborted",
					     "new \"goal\"",	    "new \"goal\"" };

	agent_open(&world);
	for (size_t from = 0; from < SFS_COUNT(statuses); from++) {
		for (size_t to = 0; to < SFS_COUNT(statuses); to++) {
			const bool is_legal = from == to || strstr(legal[from], statuses[to]);

			assert_ok(save_plan("{}"));
			assert_ok(save_plan(
				path_of("{'plan':{'goal':'G','status':'%s'}}", statuses[from])));

			const char *moved =
				path_of("{'plan':{'status':'%s','goal':'G'}}", statuses[to]);

			if (is_legal)
				assert_ok(save_plan(moved));
			else
				assert_fails(save_plan(moved), EINVAL, legal[from]);
			assert_plan("/plan/status",
				    path_of("'%s'", statuses[is_legal ? to : from]));
		}
	}
	world_close(&world);
}

TEST(tasks_start_and_complete_a_plan)
{
	agent_open(&world);
	assert_ok(save_plan("{'plan':{'goal':'G'},'contract':{'scope':'S'},'tasks':[{'title':'A'},{"
			    "'title':'B'}]}"));
	assert_plan("/plan/status", "'drafting'");
	assert_ok(edit("plan.json", "drafting", "proposed"));
	assert_plan("/contract/status", "'draft'");
	assert_ok(edit("plan.json", "pending", "In_Progress "));
	assert_plan("/plan/status", "'executing'");
	assert_plan("/contract/status", "'approved'");
	assert_ok(edit("plan.json", "in_progress", "completed"));
	assert_plan("/plan/status", "'executing'");
	assert_ok(edit("plan.json", "pending", "cancelled"));
	assert_string_equal(cat(&world, TALK "/plan.md"),
			    "# G\n\n**Status:** completed\n\n**Contract Scope:** S\n\n- [x] 1: "
			    "A\n- [-] 2: B\n");
	assert_string_equal(cat(&world, TALK "/context.md"), "");
	world_close(&world);
}

TEST(ids_are_given_once)
{
	agent_open(&world);
	assert_ok(save_plan("{'tasks':[{'title':'A','evidence':[{'summary':'x'}]},{'id':7,'title':'"
			    "B','mine':1}]}"));
	assert_plan("/tasks/0/id", "'8'");
	assert_plan("/tasks/0/evidence/0/type", "'command_output_summary'");
	assert_plan("/tasks/1", "{'id':'7','title':'B','mine':1,'status':'pending'}");
	assert_ok(save_plan("{'tasks':[{'title':'C','evidence':[{'type':'image'}]},{'title':'A','"
			    "evidence':[{'summary':'x'}]}]}"));
	assert_plan("/tasks/0/id", "'9'");
	assert_plan("/tasks/0/evidence/0/id", "'ev_2'");
	assert_plan("/tasks/1/id", "'8'");
	assert_plan("/tasks/1/evidence/0/id", "'ev_1'");
	world_close(&world);
}

TEST(long_numbers_are_saved_to_the_last_digit)
{
	agent_open(&world);
	assert_ok(put_json(&world, "settings.json", "{'state':[100000000000000000001]}"));
	assert_ok(edit("settings.json", "0001", "0002"));
	assert_string_equal(json_at(&world, "settings.json", "/state"), "[100000000000000000002]");
	assert_ok(save_plan("{'tasks':[{'id':100000000000000000003,'title':'A'}]}"));
	assert_plan("/tasks/0/id", "'100000000000000000003'");
	world_close(&world);
}

TEST(a_mistake_names_the_key_and_what_it_may_be)
{
	static const char *const cases[][3] = {
		{ "plan.json", "[]", "must be a JSON object" },
		{ "plan.json", "{\n'tasks':[}", "line 2" },
		{ "plan.json", "{'plan':{}}", "'plan.goal' is needed" },
		{ "plan.json", "{'plan':{'goal':'G','status':'done'}}",
		  "'plan.status' must be drafting, proposed, executing, paused, completed or "
		  "aborted" },
		{ "plan.json", "{'contract':{'status':'x'}}",
		  "'contract.status' must be draft or approved" },
		{ "plan.json", "{'contract':{'artifacts':'x'}}",
		  "'contract.artifacts' must be a list of strings" },
		{ "plan.json", "{'tasks':['A']}", "'tasks' must be a list of objects" },
		{ "plan.json", "{'tasks':[{'title':'A'},{'title':' '}]}",
		  "'tasks[1].title' is needed" },
		{ "plan.json", "{'tasks':[{'title':'A','status':'done'}]}",
		  "'tasks[0].status' must be pending, in_progress, completed or cancelled" },
		{ "plan.json", "{'tasks':[{'title':'A','evidence':[{'type':'x'}]}]}",
		  "'tasks[0].evidence[0].type' must be test_result, image" },
		{ "plan.json", "{'tasks':[{'id':1,'title':'A'},{'id':'1','title':'B'}]}",
		  "two tasks have the 'id' 1" },
		{ "settings.json", "{'model':4}", "'model' must be a string" },
		{ "settings.json", "{'thinking_level':'lots'}",
		  "'thinking_level' must be off, none" },
		{ "settings.json", "{'style_control':{'humor':'5'}}",
		  "'style_control.humor' must be a whole number" },
		{ "settings.json", "{'tool_config':{'mcp_enabled':[1]}}",
		  "'tool_config.mcp_enabled' must be a list of strings" },
		{ "settings.json", "{'automation_consent':{'git_mutations':'yes'}}",
		  "must be true or false" },
		{ "meta.json", "{'kind':'boss'}", "'kind' must be main or worker" },
	};

	agent_open(&world);

	const uint64_t before = journal_entries(&world);

	for (size_t i = 0; i < SFS_COUNT(cases); i++)
		assert_fails(put_json(&world, cases[i][0], cases[i][1]), EINVAL, json(cases[i][2]));
	assert_int_equal(journal_entries(&world), before);
	world_close(&world);
}

TEST(a_new_goal_archives_the_old_plan)
{
	agent_open(&world);
	assert_ok(save_plan("{'plan':{'goal':'Old','status':'executing'},'contract':{'scope':'S'},"
			    "'tasks':[{'title':'A','status':'completed'},{'title':'B'}]}"));
	assert_ok(edit("plan.json", "Old", "New"));
	assert_plan("/plan/status", "'drafting'");
	assert_plan("/tasks", "[]");
	assert_plan("/contract", "none");
	assert_plan("/archived/0/summary", "'Old (executing; 1 of 2 tasks completed)'");
	assert_ok(save_plan("{'plan':{'goal':'Third'},'tasks':[{'title':'C'}],'archived':[]}"));
	assert_plan("/tasks/0/id", "'1'");
	assert_plan("/archived/1/goal", "'New'");
	assert_contains(cat(&world, TALK "/plan.md"), "## Earlier plans\n\n- Old (");
	assert_ok(save_plan("{'plan':{'goal':'Fourth'},'tasks':[{'id':'1','title':'C',"
			    "'status':'pending','description':'Anew'}]}"));
	assert_plan("/tasks/0/description", "'Anew'");
	world_close(&world);
}

TEST(an_unchanged_or_repeated_save_adds_no_entry)
{
	static const char plan[] = "{'plan':{'goal':'G','status':'proposed'},'tasks':[{'title':'A',"
				   "'status':'in_progress'}]}";
	static const char *const files[] = { TALK "/plan.json", TALK "/settings.json" };

	agent_open(&world);
	assert_ok(save_plan(plan));
	assert_ok(save_settings("{'style_control':{'humor':500},'automation_consent':{}}"));

	const uint64_t before = journal_entries(&world);

	assert_ok(save_plan(plan));
	assert_ok(save_settings("{'automation_consent':{},'style_control':{'humor':200}}"));
	for (size_t i = 0; i < SFS_COUNT(files); i++) {
		assert_ok(do_save(&world, files[i], cat(&world, files[i])));
		assert_ok(do_save(&world, files[i],
				  path_of("\xef\xbb\xbf%s\r\n", cat(&world, files[i]))));
		assert_ok(do_save(&world, files[i], " \n"));
	}
	assert_int_equal(journal_entries(&world), before);
	world_close(&world);
}

TEST(several_closes_are_one_save)
{
	struct sfs_draft *draft;
	struct sfs_file *file;
	const struct sfs_str text = sfs_str(json("{'plan':{'goal':'New','status':'proposed'},'"
						 "tasks':[{'title':'A','status':'in_progress'}]}"));

	agent_open(&world);
	assert_ok(save_plan("{'plan':{'goal':'Old'}}"));
	assert_ok(sfs_tree_walk(&file, world.tree, TALK "/plan.json", true));
	assert_ok(sfs_draft_open(&draft, file, O_TRUNC));
	assert_ok(sfs_draft_write(draft, 0, text));
	assert_ok(sfs_draft_commit(draft));

	const uint64_t before = journal_entries(&world);

	assert_ok(sfs_draft_write(draft, text.len, SFS_STR("\n")));
	assert_ok(sfs_draft_commit(draft));
	sfs_draft_free(draft);
	sfs_file_drop(file);
	assert_int_equal(journal_entries(&world), before);
	assert_plan("/plan/status", "'executing'");
	assert_plan("/archived/1", "none");
	world_close(&world);
}

TEST(state_follows_forks_rewinds_and_edits)
{
	agent_open(&world);
	add_json(&world, "{'role':'user','content':'one'}");
	assert_ok(save_settings("{'model':'a'}"));
	assert_ok(save_plan("{'plan':{'goal':'G'}}"));
	add_json(&world, "{'role':'user','content':'two'}");
	assert_ok(do_mkdir(&world, TALK "/branches/side"));
	assert_ok(put_json(&world, "branches/side/settings.json", "{'model':'b'}"));
	assert_setting("/model", "'a'");
	assert_ok(put_json(&world, "branches/side/tip", "1"));
	assert_string_equal(json_at(&world, "branches/side/settings.json", ""), "{}");
	assert_string_equal(json_at(&world, "branches/side/plan.json", ""), "{'tasks':[]}");
	assert_ok(edit("transcript.md", "one", "uno"));
	world_reopen(&world);
	assert_string_equal(said(&world, TALK), "uno|two");
	assert_setting("/model", "'a'");
	assert_plan("/plan/goal", "'G'");
	world_close(&world);
}

TEST(settings_are_normalised_as_in_tars)
{
	agent_open(&world);
	assert_ok(save_settings("{'zeta':{'a':1.50},'model':'m','thinking_level':'High','style_"
				"control':{'humor':150,'caution':-1.0},"
				"'tool_config':{'tools_enabled':[' "
				"read','read','']},'work_dirs':['/a','/b'],'current_dir':'/c',"
				"'automation_consent':{'auto_resume':true,'auto_resume_after_"
				"minutes':-4,'allowed_resume_modes':['x']}}"));
	assert_setting("/zeta", "{'a':1.50}");
	assert_setting("/thinking_level", "'high'");
	assert_setting("/style_control/humor", "100");
	assert_setting("/style_control/caution", "0");
	assert_setting("/style_control/autonomy", "none");
	assert_setting("/tool_config/tools_enabled", "['read']");
	assert_setting("/current_dir", "'/a'");
	assert_setting("/automation_consent/auto_resume_enabled", "true");
	assert_setting("/automation_consent/auto_resume_after_minutes", "30");
	assert_setting("/automation_consent/allowed_resume_modes",
		       "['record_assumption_and_proceed']");
	assert_ok(edit("settings.json", "'auto_resume': true", "'auto_resume': false"));
	assert_setting("/automation_consent/auto_resume_enabled", "false");
	assert_ok(save_settings("{'model':'n','state':'one'}"));
	add_json(&world,
		 "{'role':'user','content':'x','state':{'at':2},'provider':'not a setting'}");
	assert_setting("", "{'model':'n','state':{'at':2}}");
	world_close(&world);
}

TEST(the_model_is_that_of_the_last_reply_until_it_is_set)
{
	agent_open(&world);
	add_json(&world, "{'role':'assistant','content':'x','model':'a'} "
			 "{'role':'assistant','content':'y','model':'b'}");
	assert_setting("/model", "'b'");
	assert_string_equal(json_at(&world, "@1/settings.json", "/model"), "'a'");
	assert_ok(save_settings("{}"));
	assert_setting("", "{'model':'b'}");
	assert_ok(save_settings("{'model':'set'}"));
	assert_setting("/model", "'set'");
	assert_ok(save_settings("{'provider':'p'}"));
	add_json(&world, "{'role':'assistant','content':'z','model':'later'}");
	assert_setting("/model", "'later'");
	world_close(&world);
}

TEST(other_agents_lists_show_as_tasks)
{
	static const char *const calls[][3] = {
		{ "TodoWrite", "{'todos':[{'content':'A','status':'completed'},{'content':'B'}]}",
		  "- [x] 1: A\n- [ ] 2: B\n" },
		{ "update_plan", "{'plan':[{'step':'C','status':'in_progress'}]}", "- [>] 1: C\n" },
		{ "write_todos", "{'todos':[{'description':'D','status':'cancelled'}]}",
		  "- [-] 1: D\n" },
		{ "todo", "{'action':'read'}", "- [-] 1: D\n" },
		{ "todowrite", "{'todos':[]}", "" },
		{ "TaskCreate", "{'subject':'E','description':'More'}", "- [ ] 1: E\n  More\n" },
		{ "TaskUpdate", "{'taskId':'1','status':'completed'}", "- [x] 1: E\n  More\n" },
	};

	agent_open(&world);
	for (size_t i = 0; i < SFS_COUNT(calls); i++) {
		add_json(&world,
			 path_of("{'role':'assistant','tool_calls':[{'name':'%s','arguments':%s}]}",
				 calls[i][0], calls[i][1]));
		assert_string_equal(cat(&world, TALK "/plan.md"), calls[i][2]);
	}
	world_close(&world);
}

TEST(a_tars_session_shows_its_state_and_takes_changes_on_an_edit)
{
	write_json(".tars/workspace/sessions/sessions.json",
		   "{'abcd':{'id':'abcd','title':'T','style_control':{'humor':'dry'}}}");
	write_json(".tars/workspace/sessions/abcd.tasks.json",
		   "{'plan':{'goal':'G'},'tasks':[{'id':'1','title':'Patch','status':'pending'}]}");
	write_json(".tars/workspace/sessions/abcd.jsonl",
		   "{'role':'system','content':'[COMPACTION SUMMARY]'}\n"
		   "{'role':'system','content':'## Active Session Tasks\\n- [ ] 1: Stale'}\n"
		   "{'role':'user','content':'Hi'}\n");
	world_open(&world, "store");
	assert_ok(do_rename(&world, path_of("all/%s", names(&world, "all")), TALK));
	assert_string_equal(said(&world, TALK "/context.jsonl"),
			    "[COMPACTION SUMMARY]|## Active Plan (preserved across compression)\n\n"
			    "**Plan:** G\n\n- [ ] 1: Patch\n|Hi");
	assert_ok(edit("plan.json", "G", "G"));
	assert_string_equal(names(&world, TALK "/branches"), "main");
	assert_ok(edit("plan.json", "executing", "paused"));
	assert_ok(edit("branches/main/settings.json", "{", "{'model':'m',"));
	assert_string_equal(names(&world, TALK "/branches"), "edit-1 main");
	assert_plan("/plan/status", "'paused'");
	assert_setting("", "{'model':'m','style_control':{'humor':'dry'}}");
	assert_string_equal(json_at(&world, "branches/main/plan.json", "/plan/status"),
			    "'executing'");
	world_close(&world);
}

TEST(at_most_one_session_is_main)
{
	agent_open(&world);
	assert_ok(do_mkdir(&world, "all/other"));
	assert_ok(do_save(&world, "all/other/meta.json", json("{'kind':'main'}")));
	assert_fails(put_json(&world, "meta.json", "{'kind':'main'}"), EINVAL, "all/other");
	assert_ok(put_json(&world, "meta.json", "{'kind':'worker'}"));
	assert_ok(do_rmdir(&world, "all/other"));
	assert_ok(put_json(&world, "meta.json", "{'kind':'main'}"));
	assert_fails(do_rename(&world, ".trash/other", "all/other"), EINVAL, TALK);
	world_close(&world);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST_ENTRY(every_move_is_taken_or_refused_as_in_tars),
		TEST_ENTRY(tasks_start_and_complete_a_plan),
		TEST_ENTRY(ids_are_given_once),
		TEST_ENTRY(long_numbers_are_saved_to_the_last_digit),
		TEST_ENTRY(a_mistake_names_the_key_and_what_it_may_be),
		TEST_ENTRY(a_new_goal_archives_the_old_plan),
		TEST_ENTRY(an_unchanged_or_repeated_save_adds_no_entry),
		TEST_ENTRY(several_closes_are_one_save),
		TEST_ENTRY(state_follows_forks_rewinds_and_edits),
		TEST_ENTRY(settings_are_normalised_as_in_tars),
		TEST_ENTRY(the_model_is_that_of_the_last_reply_until_it_is_set),
		TEST_ENTRY(other_agents_lists_show_as_tasks),
		TEST_ENTRY(a_tars_session_shows_its_state_and_takes_changes_on_an_edit),
		TEST_ENTRY(at_most_one_session_is_main),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
