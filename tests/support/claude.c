#include "tests/support/claude.h"

void record(const char *type, const char *uuid, const char *parent, const char *rest)
{
	append_json(
		FILE_PATH,
		keep(sfs_sprintf("{'type':'%s','uuid':'%s','parentUuid':%s%s%s,'cwd':'/srv/demo',"
				 "'sessionId':'s1','timestamp':'2026-03-04T05:06:07Z',%s}\n",
				 type, uuid, parent ? "'" : "", parent ? parent : "null",
				 parent ? "'" : "", rest)));
}

void prompt(const char *uuid, const char *parent, const char *text)
{
	record("user", uuid, parent, keep(sfs_sprintf("'message':{'content':'%s'}", text)));
}

void reply_line(const char *uuid, const char *parent, const char *api_id, int output,
		const char *block)
{
	record("assistant", uuid, parent,
	       keep(sfs_sprintf("'message':{'id':'%s','model':'m','content':[%s],"
				"'usage':{'input_tokens':10,'output_tokens':%d}}",
				api_id, block, output)));
}

void reply(const char *uuid, const char *parent, const char *text)
{
	reply_line(uuid, parent, uuid, 1, keep(sfs_sprintf("{'type':'text','text':'%s'}", text)));
}

void call(const char *uuid, const char *parent, const char *api_id, const char *name)
{
	reply_line(uuid, parent, api_id, 1,
		   keep(sfs_sprintf("{'type':'tool_use','id':'t-%s','name':'%s','input':{}}", name,
				    name)));
}

void result(const char *uuid, const char *parent, const char *name, const char *text)
{
	record("user", uuid, parent,
	       keep(sfs_sprintf("'toolUseResult':{'stdout':'second copy'},'message':{'content':["
				"{'type':'tool_result','tool_use_id':'t-%s','content':'%s'}]}",
				name, text)));
}

struct reading read_s1(void)
{
	return read_session("claude-code", "claude", "s1");
}

void expect_paths(const char *active, const char *others)
{
	struct reading reading = read_s1();

	assert_string_equal(active_path(&reading), active);
	assert_string_equal(other_paths(&reading), others);
	reading_release(&reading);
}
