/* Kilo CLI: OpenCode's store, under other names. */
#include "core/agents/opencode/opencode.h"

extern const struct sfs_agent sfs_kilo_cli;

static const struct sfs_opencode_store store = {
	&sfs_kilo_cli, { "kilo*.db", "opencode*.db" }, "KILO_DB", "kilo.db"
};

static char *chosen_dir(void)
{
	return sfs_opencode_chosen_dir(&store);
}

static void choose_generations(struct sfs_scan *scan)
{
	sfs_opencode_scan(scan, &store);
}

static int lead_to_session(struct sfs_launch *launch)
{
	return sfs_opencode_lead_to_session(launch, &store);
}

const struct sfs_agent sfs_kilo_cli = {
	.name = "kilo-cli",
	.title = "Kilo CLI",
	.layout.dirs = { { "XDG_DATA_HOME", "~/.local/share", "kilo" },
			 { .configured = chosen_dir } },
	.layout.markers = { "kilo*.db", "opencode*.db", "storage/" },
	.layout.sessions = { { SFS_OPENCODE_STORAGE } },
	.layout.amend = choose_generations,
	.in_home = { ".local/share/kilo", ".local/state/kilo" },
	.read = sfs_opencode_read,
	.tools = sfs_opencode_tools,
	.program = "kilo",
	.resume = { { "--session", "{id}" }, .amend = lead_to_session },
};
