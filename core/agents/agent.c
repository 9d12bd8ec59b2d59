#include "core/agents/agent.h"

#include "core/agents/calls.h"
#include "core/base/error.h"
#include "core/base/path.h"
#include "core/reader/zip.h"

/* The table: a row for each descriptor. */
#define AGENTS(ROW)             \
	ROW(sfs_claude_code)    \
	ROW(sfs_codex)          \
	ROW(sfs_pi)             \
	ROW(sfs_gemini_cli)     \
	ROW(sfs_opencode)       \
	ROW(sfs_vibe)           \
	ROW(sfs_tars)           \
	ROW(sfs_nanocoder)      \
	ROW(sfs_logician)       \
	ROW(sfs_vlinder)        \
	ROW(sfs_cursor)         \
	ROW(sfs_copilot_cli)    \
	ROW(sfs_vscode_copilot) \
	ROW(sfs_chatgpt)        \
	ROW(sfs_claude_ai)      \
	ROW(sfs_cline)          \
	ROW(sfs_roo_code)       \
	ROW(sfs_kilo_code)      \
	ROW(sfs_aider)          \
	ROW(sfs_goose)          \
	ROW(sfs_qwen_code)      \
	ROW(sfs_droid)          \
	ROW(sfs_kimi)           \
	ROW(sfs_kiro)           \
	ROW(sfs_crush)          \
	ROW(sfs_zed)            \
	ROW(sfs_continue)       \
	ROW(sfs_amp)            \
	ROW(sfs_hermes)         \
	ROW(sfs_openclaw)       \
	ROW(sfs_claude_desktop) \
	ROW(sfs_openclaude)     \
	ROW(sfs_kilo_cli)       \
	ROW(sfs_oh_my_pi)       \
	ROW(sfs_prime_agent)    \
	ROW(sfs_qclaw)          \
	ROW(sfs_trae_cli)       \
	ROW(sfs_mimo_code)      \
	ROW(sfs_icodemate)      \
	ROW(sfs_tabnine_cli)

#define DECLARE(agent) extern const struct sfs_agent agent;
#define ADDRESS(agent) &(agent),

AGENTS(DECLARE)
const struct sfs_agent *const sfs_agents[] = { AGENTS(ADDRESS) NULL };

const struct sfs_agent *sfs_agent_find(struct sfs_str name)
{
	const struct sfs_agent *const *agent = sfs_agents;

	while (*agent && !sfs_str_is(name, (*agent)->name))
		agent++;
	return *agent;
}

int sfs_agent_named(const struct sfs_agent **out, struct sfs_str name)
{
	struct sfs_buf known = { 0 };

	*out = sfs_agent_find(name);
	if (*out)
		return 0;
	for (const struct sfs_agent *const *agent = sfs_agents; *agent; agent++)
		sfs_buf_printf(&known, "%s%s", known.len ? ", " : "", (*agent)->name);
	sfs_error_set(EINVAL, "there is no format \"%.*s\"; there are %s", SFS_STR_ARG(name),
		      sfs_buf_str(&known).data);
	sfs_buf_release(&known);
	return -EINVAL;
}

bool sfs_is_root(const char *path)
{
	char *zip = sfs_zip_path(path);
	const bool is_root = zip || sfs_is_dir(path);

	free(zip);
	return is_root;
}

void sfs_agent_scan(struct sfs_scan *scan)
{
	sfs_layout_scan(&scan->agent->layout, scan);
}

/* Makes an id that a reader copied from the agent's records fit to be used as a name. */
static void tame_id(char **id)
{
	if (*id) {
		char *native = *id;

		*id = sfs_session_id(native);
		free(native);
	}
}

int sfs_agent_read(struct sfs_conversation *conversation, const struct sfs_source *source)
{
	struct sfs_meta *meta = &conversation->meta;
	struct stat st;

	conversation->files = source->files;
	conversation->note_effects = sfs_note_effects;

	int err = source->agent->read(conversation, source);

	conversation->files = NULL;
	if (!err)
		err = sfs_conversation_settle(conversation);
	if (err)
		return err;
	if (!meta->id)
		meta->id = sfs_strdup(source->part ? source->part : sfs_path_name(source->path));
	tame_id(&meta->id);
	tame_id(&meta->parent);
	tame_id(&meta->root);
	sfs_set_string(&meta->agent, source->agent->name);
	sfs_set_string(&meta->source, source->path);
	if (!meta->updated && sfs_files_stat(&st, source->files, source->path))
		meta->updated = sfs_time_from_timespec(st.st_mtim);
	if (!meta->created)
		meta->created = meta->updated;
	return 0;
}

int sfs_export_run(const struct sfs_agent *agent, struct sfs_export *export)
{
	if (!agent->export)
		return sfs_fail(ENOTSUP, "sesfs cannot write sessions for %s", agent->title);
	sfs_set_string(&export->id, sfs_uuid().text);

	int err = sfs_export_prepare(export, agent->name, agent->title);

	if (!err)
		err = agent->export(export);
	if (!err && export->thinking_level && !export->holds_thinking_level)
		sfs_export_warn(export, "the thinking level was left out");
	return err;
}

int sfs_launch_plan(const struct sfs_agent *agent, struct sfs_launch *launch)
{
	if (!agent->program)
		return sfs_fail(ENOTSUP, "sesfs cannot start %s on a session", agent->title);
	if (*launch->id == '-')
		return sfs_fail(ENOTSUP, "%s would take this session's id for an option",
				agent->title);
	sfs_strings_add(&launch->argv, agent->program);
	return sfs_launch_complete(launch, &agent->resume, agent->layout.dirs);
}
