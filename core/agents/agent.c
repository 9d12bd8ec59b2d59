#include "core/agents/agent.h"

#include "core/base/error.h"
#include "core/base/path.h"

#include "core/agents/claude_code/claude_code.h"
#include "core/agents/codex/codex.h"
#include "core/agents/gemini_cli/gemini_cli.h"
#include "core/agents/logician/logician.h"
#include "core/agents/nanocoder/nanocoder.h"
#include "core/agents/opencode/opencode.h"
#include "core/agents/pi/pi.h"
#include "core/agents/tars/tars.h"
#include "core/agents/vibe/vibe.h"
#include "core/agents/vlinder/vlinder.h"

const struct sfs_agent *const sfs_agents[] = {
	&sfs_claude_code, &sfs_codex,	  &sfs_pi,	 &sfs_gemini_cli, &sfs_opencode, &sfs_vibe,
	&sfs_tars,	  &sfs_nanocoder, &sfs_logician, &sfs_vlinder,	  NULL,
};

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

void sfs_agent_dirs(struct sfs_strings *out, const struct sfs_agent *agent)
{
	agent->discover(out);
}

bool sfs_is_root(const char *path)
{
	return sfs_is_dir(path);
}

void sfs_agent_scan(struct sfs_scan *scan)
{
	scan->agent->scan(scan);
}

char *sfs_agent_locate(const struct sfs_agent *agent, const char *dir)
{
	struct sfs_strings names = { 0 };

	if (agent->recognise(dir))
		return sfs_strdup(dir);

	char *found = sfs_path_parent(dir);

	sfs_list_dir(&names, dir);
	SFS_EACH (name, &names) {
		char *child = sfs_path_join(dir, *name);

		if (agent->recognise(child)) {
			free(found);
			found = child;
			break;
		}
		free(child);
	}
	sfs_strings_release(&names);
	if (!agent->recognise(found))
		sfs_set_string(&found, dir);
	return found;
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
	int err = source->agent->read(conversation, source);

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
	if (!meta->updated && !stat(source->path, &st))
		meta->updated = sfs_time_from_timespec(st.st_mtim);
	if (!meta->created)
		meta->created = meta->updated;
	return 0;
}
