/*
 * Cline, and its forks Roo Code and Kilo Code. A *task* is a folder with two lists: the *history*,
 * which is what the model was sent, and the *screen*, which is what the user was shown. Later
 * releases of Cline write *sessions* instead.
 */
#ifndef SFS_AGENTS_CLINE_H
#define SFS_AGENTS_CLINE_H

#include "core/agents/agent.h"

#define SFS_CLINE_HISTORY "api_conversation_history.json"
#define SFS_CLINE_SCREEN "ui_messages.json"
#define SFS_CLINE_OLD_NAME "claude_messages.json" /* of either list */
#define SFS_CLINE_MESSAGES ".messages.json"	  /* how a session's file ends */
#define SFS_CLINE_COMPACTION ".compaction.json"

extern const struct sfs_agent sfs_cline;
extern const struct sfs_wrapper sfs_cline_wrappers[];

/* A task that is being read. */
struct sfs_cline_task {
	struct sfs_conversation *conversation;
	struct sfs_strings open_ids, open_names; /* of the last reply's calls that lack a result */
	char *model, *provider;			 /* as last stated */
};

/* task.c and session.c */
int sfs_cline_read_task(struct sfs_conversation *conversation, const struct sfs_source *source);
int sfs_cline_read_session(struct sfs_conversation *conversation, const struct sfs_source *source);

/* reply.c */

/* Adds a reply's blocks. Calls that are written as XML in its text get ids from the reply's. */
void sfs_cline_add_blocks(struct sfs_message *reply, const json_object *content, bool may_have_xml);

/* Appends and releases `reply`, whose calls the next turn may answer. */
void sfs_cline_append_reply(struct sfs_cline_task *task, struct sfs_message *reply);

/* turn.c */

/* Appends the results, injected text and prompt that one message of the user's role mixes. */
void sfs_cline_read_turn(struct sfs_cline_task *task, const json_object *content, sfs_id id,
			 sfs_time time);

/* Sets `said` and `is_error` by the text of a result, whose `tool_name` is set. */
void sfs_cline_judge_result(struct sfs_message *result, struct sfs_str body);

/* screen.c */

/* One request to the model, and the entries of the screen up to the next. */
struct sfs_cline_request {
	size_t first, end; /* entries; the first is the request itself */
	sfs_time time;
	int64_t reply; /* the place in the history of its reply, or -1 if the screen does not say */
	struct sfs_usage usage;
};

struct sfs_cline_screen {
	json_object *entries;
	SFS_ARRAY(struct sfs_cline_request) requests;
};

/* Takes `entries` over. The forks count cached tokens among the input, and Cline does not. */
void sfs_cline_screen_open(struct sfs_cline_screen *out, json_object *entries, bool is_fork);
void sfs_cline_screen_release(struct sfs_cline_screen *screen);

/* Gives a reply from the history what only the screen has of it: usage, time and reasoning. */
void sfs_cline_screen_complete(struct sfs_message *reply, const struct sfs_cline_screen *screen,
			       size_t request);

/* For what the history has lost: append what was sent with a request, and the reply to it. */
void sfs_cline_screen_read_turn(struct sfs_cline_task *task, const struct sfs_cline_screen *screen,
				size_t request); /* one past the last: what was typed since */
void sfs_cline_screen_read_reply(struct sfs_cline_task *task, const struct sfs_cline_screen *screen,
				 size_t request);

#endif
