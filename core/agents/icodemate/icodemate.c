/* ICodeMate: OpenCode's store, under other names. */
#include "core/agents/opencode/opencode.h"

extern const struct sfs_agent sfs_icodemate;

static const struct sfs_opencode_store store = { &sfs_icodemate, { "icodemate*.db" } };

static void choose_generations(struct sfs_scan *scan)
{
	sfs_opencode_scan(scan, &store);
}

const struct sfs_agent sfs_icodemate = {
	.name = "icodemate",
	.title = "ICodeMate",
	.layout.dirs = { { "XDG_DATA_HOME", "~/.local/share", "icodemate" } },
	.layout.markers = { "icodemate*.db", "storage/" },
	.layout.sessions = { { SFS_OPENCODE_STORAGE } },
	.layout.amend = choose_generations,
	.in_home = { ".local/share/icodemate" },
	.read = sfs_opencode_read,
	.tools = sfs_opencode_tools,
};
