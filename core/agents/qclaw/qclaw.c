/* QClaw: OpenClaw's store, in another place. */
#include "core/agents/openclaw/openclaw.h"

const struct sfs_agent sfs_qclaw = {
	.name = "qclaw",
	.title = "QClaw",
	.layout = { .dirs = { { .usual = "~/.qclaw" } }, SFS_OPENCLAW_LAYOUT },
	.in_home = { ".qclaw" },
	.read = sfs_openclaw_read,
	.wrappers = sfs_openclaw_wrappers,
	.tools = sfs_openclaw_tools,
};
