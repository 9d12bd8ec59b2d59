/* What the files of ChatGPT's reader share. */
#ifndef SFS_AGENTS_CHATGPT_H
#define SFS_AGENTS_CHATGPT_H

#include "core/agents/agent.h"
#include "core/reader/download.h"

extern const struct sfs_download sfs_chatgpt_download;

/* Gives `out`, whose role is set, the text, reasoning and files of one of the export's messages. */
void sfs_chatgpt_read_content(struct sfs_message *out, struct sfs_conversation *conversation,
			      const struct sfs_source *source, const json_object *message);

#endif
