/* Telling by its content which agent wrote a file. */
#ifndef SFS_AGENTS_SNIFF_H
#define SFS_AGENTS_SNIFF_H

#include "core/agents/agent.h"

struct sfs_agent_file {
	const struct sfs_agent *agent; /* NULL if it is no agent's */
	unsigned depth;		       /* how far below the agent's directory such a file lies */
	char *usual_path; /* from there, where the agent's reader expects it; the holder frees it */
};

/* `bytes` is the file as it is, and `text` the same in UTF-8. */
struct sfs_agent_file sfs_sniff(struct sfs_str bytes, struct sfs_str text);

/* Fills in the empty `out`, with the side files, if `path` still lies in the agent's directory. */
bool sfs_find_in_place(struct sfs_source *out, const struct sfs_agent_file *file, const char *path);

#endif
