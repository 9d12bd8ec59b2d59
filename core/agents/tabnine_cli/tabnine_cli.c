/* Tabnine CLI: Gemini CLI's chats, in another place and with another type for replies. */
#include "core/agents/gemini_cli/gemini_cli.h"

static int read_session(struct sfs_conversation *conversation, const struct sfs_source *source)
{
	return sfs_gemini_cli_read(conversation, source, "tabnine");
}

const struct sfs_agent sfs_tabnine_cli = {
	.name = "tabnine-cli",
	.title = "Tabnine CLI",
	.layout = { .dirs = { { "GEMINI_CLI_HOME", "~", ".tabnine/agent" } },
		    SFS_GEMINI_CLI_LAYOUT },
	.in_home = { ".tabnine" },
	.read = read_session,
	.tools = sfs_gemini_cli_tools,
};
