/* MiMo Code: OpenCode's store, under other names. */
#include "core/agents/opencode/opencode.h"
#include "core/base/path.h"

extern const struct sfs_agent sfs_mimo_code;

static const struct sfs_opencode_store store = { &sfs_mimo_code,
						 { "mimocode*.db" },
						 "MIMOCODE_DB" };

static char *chosen_dir(void)
{
	return sfs_opencode_chosen_dir(&store);
}

static void choose_generations(struct sfs_scan *scan)
{
	sfs_opencode_scan(scan, &store);
}

static char *usual_dir(void)
{
	return sfs_env("MIMOCODE_HOME")
		       ? NULL
		       : sfs_path_in_xdg("XDG_DATA_HOME", ".local/share", "mimocode");
}

const struct sfs_agent sfs_mimo_code = {
	.name = "mimo-code",
	.title = "MiMo Code",
	.layout.dirs = { { "MIMOCODE_HOME", .below = "data", .configured = usual_dir },
			 { .configured = chosen_dir } },
	.layout.markers = { "mimocode*.db", "storage/" },
	.layout.sessions = { { SFS_OPENCODE_STORAGE } },
	.layout.amend = choose_generations,
	.in_home = { ".local/share/mimocode" },
	.read = sfs_opencode_read,
	.tools = sfs_opencode_tools,
};
