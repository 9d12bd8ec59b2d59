/* What each agent's calls do to a file. */
#include "tests/support/support.h"

#include "core/agents/agent.h"
#include "core/agents/calls.h"
#include "core/changes/heredocs.h"

#define MISFIT "(does not fit)"

typedef void (*reading_fn)(struct sfs_edits *out, const struct sfs_call *call);

/* Each edit as "KIND PATH", with the text of one that has no old text. */
static const char *described(reading_fn read, const char *name, const char *arguments)
{
	static const char *const kinds[] = { "write",  "replace", "lines",  "append",
					     "insert", "alter",	  "delete", "move" };
	struct sfs_edits edits = { 0 };
	struct sfs_buf out = { 0 };

	read(&edits, &(struct sfs_call){ .name = (char *)name, .arguments = (char *)arguments });
	SFS_EACH (edit, &edits) {
		sfs_buf_printf(&out, "%s%s %s", out.len ? "|" : "", kinds[edit->kind], edit->path);
		if (edit->text.len && !edit->old.len)
			sfs_buf_printf(&out, " %s", edit->text.data);
	}
	sfs_edits_release(&edits);
	return keep(sfs_buf_detach(&out));
}

static const char *asked(const char *name, const char *arguments)
{
	return described(sfs_call_edits, name, json(arguments));
}

static const char *after(const char *before, const char *name, const char *arguments)
{
	struct sfs_edits edits = { 0 };
	struct sfs_buf text = { 0 };
	size_t cursor = 0;
	bool fits = true;

	sfs_call_edits(&edits, &(struct sfs_call){ .name = (char *)name,
						   .arguments = (char *)json(arguments) });
	assert_true(edits.count);
	sfs_buf_puts(&text, before);
	SFS_EACH (edit, &edits)
		fits = fits && sfs_edit_apply(&text, &cursor, edit);
	sfs_edits_release(&edits);

	const char *left = keep(sfs_buf_detach(&text));

	return fits ? left : MISFIT;
}

static const char *patched(const char *before, const char *lines)
{
	return after(before, "apply_patch",
		     keep(sfs_sprintf(
			     "{'input':'*** Begin Patch\\n*** Update File: f\\n%s*** End Patch'}",
			     lines)));
}

static const char *with_diff(const char *before, const char *diff)
{
	return after(before, "apply_diff", keep(sfs_sprintf("{'path':'f','diff':'%s'}", diff)));
}

static const char *arguments_for(const struct sfs_tool *tool)
{
	const char *one =
		keep(tool->old ? sfs_sprintf("'%s':'b\\n','%s':'B\\n'", tool->old, tool->text)
			       : sfs_sprintf("'%s':'a\\nB\\n'", tool->text));

	return keep(tool->edits
			    ? sfs_sprintf("{'%s':'f','%s':[{%s}]}", tool->path, tool->edits, one)
			    : sfs_sprintf("{'%s':'f',%s}", tool->path, one));
}

TEST(no_row_of_one_agent_spoils_a_write_or_an_edit_of_another)
{
	size_t rows = 0;

	for (const struct sfs_agent *const *agent = sfs_agents; *agent; agent++) {
		for (const struct sfs_tool *tool = (*agent)->tools; tool && tool->name; tool++) {
			if (tool->when ||
			    (tool->use != SFS_TOOL_WRITES && tool->use != SFS_TOOL_EDITS))
				continue;

			const char *left = after("a\nb\n", tool->name, arguments_for(tool));

			if (!sfs_same(left, "a\nB\n"))
				fail_msg("%s's %s %s gives %s", (*agent)->name, tool->name,
					 arguments_for(tool), left);
			rows++;
		}
	}
	assert_true(rows > 0);
}

TEST(a_replacement_needs_one_place_unless_it_asks_for_all)
{
	assert_string_equal(
		after("x y x", "Edit", "{'file_path':'f','old_string':'y','new_string':'$&'}"),
		"x $& x");
	assert_string_equal(
		after("x y x", "Edit", "{'file_path':'f','old_string':'x','new_string':'xx'}"),
		MISFIT);
	assert_string_equal(
		after("x y x", "Edit", "{'file_path':'f','old_string':'z','new_string':''}"),
		MISFIT);
	assert_string_equal(
		after("x y x", "Edit",
		      "{'file_path':'f','old_string':'x','new_string':'xx','replace_all':true}"),
		"xx y xx");
	assert_string_equal(after("x y x", "replace",
				  "{'file_path':'f','old_string':'x','new_string':'z','expected_"
				  "replacements':2}"),
			    "z y z");
	assert_string_equal(after("x y x", "replace",
				  "{'file_path':'f','old_string':'x','new_string':'z','expected_"
				  "replacements':1}"),
			    MISFIT);
}

TEST(replacing_nothing_makes_a_file_and_claude_takes_a_removed_line_whole)
{
	assert_string_equal(
		after("", "Edit", "{'file_path':'f','old_string':'','new_string':'new'}"), "new");
	assert_string_equal(
		after("old", "Edit", "{'file_path':'f','old_string':'','new_string':'new'}"),
		MISFIT);
	assert_string_equal(
		after("a\nb\nc\n", "Edit", "{'file_path':'f','old_string':'b','new_string':''}"),
		"a\nc\n");
	assert_string_equal(after("a\nb\nc\n", "edit", "{'path':'f','oldText':'b','newText':''}"),
			    "a\n\nc\n");
}

TEST(several_edits_in_one_call_build_on_each_other)
{
	assert_string_equal(after("a", "MultiEdit",
				  "{'file_path':'f','edits':[{'old_string':'a','new_string':'b'},{'"
				  "old_string':'b','new_string':'c'}]}"),
			    "c");
	assert_string_equal(
		after("a", "StrReplaceFile", "{'path':'f','edit':{'old':'a','new':'b'}}"), "b");
	assert_string_equal(asked("multi_replace_string_in_file",
				  "{'replacements':[{'filePath':'f','oldString':'a','newString':'b'"
				  "},{'filePath':'g','oldString':'a','newString':'b'}]}"),
			    "replace f|replace g");
}

TEST(an_argument_can_change_what_a_tool_does)
{
	assert_string_equal(after("a", "WriteFile", "{'path':'f','content':'b','mode':'append'}"),
			    "ab");
	assert_string_equal(
		after("a", "WriteFile", "{'path':'f','content':'b','mode':'overwrite'}"), "b");
	assert_string_equal(asked("editor", "{'path':'f','new_text':'b','insert_line':3}"),
			    "insert f b");
	assert_string_equal(
		asked("apply_patch",
		      "{'dry_run':true,'patch':'*** Begin Patch\\n*** Delete File: f\\n'}"),
		"");
	assert_string_equal(asked("Edit", "{'file_path':'f','sketch':'do it'}"), "alter f");
	assert_string_equal(asked("Edit", "[1]"), "");
	assert_string_equal(asked("Read", "{'file_path':'f'}"), "");
}

TEST(codex_adds_deletes_and_moves_in_one_patch)
{
	assert_string_equal(asked("apply_patch",
				  "{'input':'*** Begin Patch\\n*** Add File: new "
				  "file\\n+1\\n+2\\n*** Delete File: gone\\n*** Update File: "
				  "a\\n*** Move to: b\\n@@\\n-x\\n+y\\n*** End Patch'}"),
			    "write new file 1\n2\n|delete gone|move a b|lines b");
}

TEST(codex_finds_its_lines_by_order_by_anchor_and_at_the_end)
{
	static const char twice[] = "f():\n  x\ng():\n  x\n";

	assert_string_equal(patched(twice, "@@\\n-  x\\n+  1\\n@@\\n-  x\\n+  2\\n"),
			    "f():\n  1\ng():\n  2\n");
	assert_string_equal(patched(twice, "@@ g():\\n-  x\\n+  2\\n"), "f():\n  x\ng():\n  2\n");
	assert_string_equal(patched(twice, "@@\\n-  x\\n+  2\\n*** End of File\\n"),
			    "f():\n  x\ng():\n  2\n");
	assert_string_equal(patched(twice, "@@ h():\\n-  x\\n+  2\\n"), MISFIT);
	assert_string_equal(patched(twice, "@@\\n-x\\n+2\\n"), MISFIT);
	assert_string_equal(patched("a\n\nb\n", " a\\n\\n-b\\n+c\\n"), "a\n\nc\n");
}

TEST(codex_takes_a_patch_from_a_command_only_if_that_applies_it)
{
#define DELETION "*** Begin Patch\\n*** Delete File: f\\n*** End Patch"
	assert_string_equal(
		asked("shell", "{'command':['apply_patch','" DELETION "'],'workdir':'/w'}"),
		"delete /w/f");
	assert_string_equal(
		asked("shell", "{'command':['bash','-lc','cd sub && apply_patch <<EOF\\n" DELETION
			       "\\nEOF']}"),
		"delete sub/f");
	assert_string_equal(asked("exec_command", "{'cmd':'cat <<EOF\\n" DELETION "\\nEOF'}"), "");
}

TEST(blocks_are_read_as_cline_and_roo_write_them)
{
	assert_string_equal(
		with_diff("a\nb\n", "------- SEARCH\\nb\\n=======\\nc\\n+++++++ REPLACE"),
		"a\nc\n");
	assert_string_equal(
		with_diff("b\na\nb\n",
			  "<<<<<<< SEARCH\\n:start_line:3\\n-------\\nb\\n=======\\nc\\n>>>>>>> "
			  "REPLACE"),
		"b\na\nc\n");
	assert_string_equal(with_diff("ab\n", "<<<<<<< SEARCH\\nb\\n=======\\nc\\n>>>>>>> REPLACE"),
			    MISFIT);
	assert_string_equal(asked("apply_diff", "{'path':'f','diff':'make it faster'}"), "alter f");
}

TEST(a_unified_diff_may_miscount_its_lines)
{
	assert_string_equal(
		with_diff("a\nb\n", "--- a/f\\n+++ b/f\\n@@ -7,9 +7,9 @@\\n a\\n-b\\n+c\\n"),
		"a\nc\n");
	assert_string_equal(
		with_diff("a\nb\n", "@@ ... @@\\n-b\\n+c\\n\\\\ No newline at end of file\\n"),
		"a\nc");
	assert_string_equal(asked("patch", "{'patch':'--- /dev/null\\n+++ b/new\\n@@ -0,0 +1 "
					   "@@\\n+1\\n--- a/old\\n+++ /dev/null\\n'}"),
			    "write new 1\n|delete old");
}

static const char *handed_over(const char *opening)
{
	json_object *arguments = json_object_new_object();

	json_object_object_add(
		arguments, "command",
		json_object_new_string(keep(sfs_sprintf("%s\nbody > x\nEOF\necho done", opening))));

	const char *text =
		described(sfs_call_heredocs, "Bash", json_object_to_json_string(arguments));

	json_object_put(arguments);
	return text;
}

TEST(a_here_document_counts_only_if_it_goes_to_a_file_as_it_is)
{
	assert_string_equal(handed_over("cat > f <<EOF"), "write f body > x\n");
	assert_string_equal(handed_over("mkdir d && cat <<-'EOF' >>\"d/a b\" 2>log; ls"),
			    "append d/a b body > x\n");
	assert_string_equal(handed_over("cat <<\\EOF | sudo tee -a f >/dev/null"),
			    "append f body > x\n");
	assert_string_equal(handed_over("python3 - <<EOF >f"), "");
	assert_string_equal(handed_over("cat <<EOF | sort >f"), "");
	assert_string_equal(handed_over("git commit -m \"$(cat <<'EOF'"), "");
	assert_string_equal(handed_over("cat <<<EOF >f"), "");
	assert_string_equal(handed_over("cat <<END >f"), "");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST_ENTRY(no_row_of_one_agent_spoils_a_write_or_an_edit_of_another),
		TEST_ENTRY(a_replacement_needs_one_place_unless_it_asks_for_all),
		TEST_ENTRY(replacing_nothing_makes_a_file_and_claude_takes_a_removed_line_whole),
		TEST_ENTRY(several_edits_in_one_call_build_on_each_other),
		TEST_ENTRY(an_argument_can_change_what_a_tool_does),
		TEST_ENTRY(codex_adds_deletes_and_moves_in_one_patch),
		TEST_ENTRY(codex_finds_its_lines_by_order_by_anchor_and_at_the_end),
		TEST_ENTRY(codex_takes_a_patch_from_a_command_only_if_that_applies_it),
		TEST_ENTRY(blocks_are_read_as_cline_and_roo_write_them),
		TEST_ENTRY(a_unified_diff_may_miscount_its_lines),
		TEST_ENTRY(a_here_document_counts_only_if_it_goes_to_a_file_as_it_is),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
