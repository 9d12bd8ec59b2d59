/* TRAE CLI 2: Codex's rollouts, in another place. */
#include "core/agents/codex/codex.h"

const struct sfs_agent sfs_trae_cli = {
	.name = "trae-cli",
	.title = "TRAE CLI",
	.layout = { .dirs = { { .usual = "~/.trae/cli" } }, SFS_CODEX_LAYOUT },
	.in_home = { ".trae/cli" },
	.noise = ".sqlite",
	.read = sfs_codex_read,
	.tools = sfs_codex_tools,
};
