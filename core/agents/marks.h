/* Telling by its content which agent wrote a file, from the marks in the descriptors. */
#ifndef SFS_AGENTS_MARKS_H
#define SFS_AGENTS_MARKS_H

#include "core/agents/agent.h"

/* The name under which the user chooses a plain list of messages, one JSON object a line. */
#define SFS_PLAIN_FORMAT "jsonl"

struct sfs_agent_file {
	const struct sfs_agent *agent; /* NULL if it is no agent's */
	char *usual_path; /* from the agent's directory, where its reader expects it; the holder
			     frees it */
};

/*
 * `bytes` is the file as it is, and `text` the same in UTF-8. Set `file->agent` if the user has
 * named one that has marks. Fails with -ENOTUNIQ, and names the formats, if several could have
 * written the file, and with -ESPIPE if it belongs to a download, which is not read as bytes.
 */
int sfs_recognise_file(struct sfs_agent_file *file, struct sfs_str bytes, struct sfs_str text);

/* Whether its files are downloads (core/reader/download.h). The path in such a mark has no id. */
bool sfs_agent_has_downloads(const struct sfs_agent *agent);

/* The agent whose download has a list that starts with `text`, or NULL. */
const struct sfs_agent *sfs_recognise_list(struct sfs_str text);

/* Fills in the empty `out`, with the side files, if `path` still lies in the agent's directory. */
bool sfs_find_in_place(struct sfs_source *out, const struct sfs_agent_file *file, const char *path);

#endif
