/* The chats of VS Code: one JSON document for each, or a log of the patches that build it. */
#ifndef SFS_AGENTS_VSCODE_COPILOT_H
#define SFS_AGENTS_VSCODE_COPILOT_H

#include "core/agents/agent.h"

/* The holder releases each member. */
struct sfs_vscode_chat {
	json_object *state;

	/* By id, each request that a log ever had, in its last state; and the id of the one before.
	 */
	json_object *ever, *before;
};

/* Replays a log into the zeroed `out`. A patch that cannot be applied is noted as a problem. */
int sfs_vscode_replay(struct sfs_vscode_chat *out, struct sfs_conversation *conversation,
		      const char *path);

/* A request is a prompt and all that answers it. */
struct sfs_vscode_request {
	struct sfs_conversation *conversation;
	const json_object *fields;
	const json_object *next; /* the request after it, or NULL */
	json_object
		*summaries; /* by the id of the round that each follows; shown ones are removed */

	uint64_t replies, results; /* so far, and since the last reply; ids come from these */
	sfs_id last_reply;
};

void sfs_vscode_add_summaries(json_object *summaries, const json_object *fields);
void sfs_vscode_append_request(struct sfs_vscode_request *request);
void sfs_vscode_append_prompt(const struct sfs_vscode_request *request, enum sfs_kind kind);

/* Appends a reply, unless it is empty, or a result of the last reply; and releases it. */
void sfs_vscode_append(struct sfs_vscode_request *request, struct sfs_message *message);

/* Appends what the screen showed, from part `first` of the response on. */
void sfs_vscode_append_screen(struct sfs_vscode_request *request, size_t first);
void sfs_vscode_add_thinking(struct sfs_buf *out, const json_object *text_or_list);

#endif
