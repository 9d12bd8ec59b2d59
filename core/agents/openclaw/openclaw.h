/* OpenClaw: pi's records under agents/NAME/, as rows of a database or, earlier, as files. */
#ifndef SFS_AGENTS_OPENCLAW_OPENCLAW_H
#define SFS_AGENTS_OPENCLAW_OPENCLAW_H

#include "core/agents/pi/read.h"
#include "core/reader/database.h"

#define SFS_OPENCLAW_LOG "agents/*/sessions/!(*.checkpoint.*|*.trajectory|*.bak*).jsonl"

/* The members of a layout, but for its directories. */
#define SFS_OPENCLAW_LAYOUT                                                       \
	.markers = { "agents/*/@(sessions|agent)/" },                             \
	.sessions = { { SFS_OPENCLAW_LOG },                                       \
		      { SFS_OPENCLAW_LOG ".@(reset|deleted).!(*.bak*|*.tmp)" } }, \
	.amend = sfs_openclaw_scan

extern const struct sfs_pi_dialect sfs_openclaw_dialect;
extern const struct sfs_database sfs_openclaw_database;
extern const struct sfs_wrapper sfs_openclaw_wrappers[];
extern const struct sfs_tool sfs_openclaw_tools[];

void sfs_openclaw_scan(struct sfs_scan *scan);
int sfs_openclaw_read(struct sfs_conversation *conversation, const struct sfs_source *source);

/* The key whose current transcript is `id`, or NULL. The caller frees it. */
char *sfs_openclaw_key_in_database(const char *path, const char *id);

#endif
