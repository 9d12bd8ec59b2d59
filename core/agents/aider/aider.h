/*
 * Aider's history is a log of its screen, in each project. A *run* is one start of Aider, and one
 * session. It is made of *passages*: what the user typed, Aider's *notices*, and the replies.
 */
#ifndef SFS_AGENTS_AIDER_H
#define SFS_AGENTS_AIDER_H

#include "core/agents/agent.h"

#define SFS_AIDER_HEADER "# aider chat started at "

/* The tools that stand for what Aider does with a reply. It has none of its own. */
#define SFS_AIDER_BLOCK "edit_block"
#define SFS_AIDER_WHOLE "whole_file"
#define SFS_AIDER_DIFF "unified_diff"
#define SFS_AIDER_PATCH "apply_patch"
#define SFS_AIDER_RUN "run"

extern const struct sfs_tool sfs_aider_tools[];

struct sfs_aider_passage {
	enum {
		SFS_AIDER_INPUT,
		SFS_AIDER_NOTICE,
		SFS_AIDER_REPLY
	} type;
	struct sfs_buf text; /* without markers, and with LF alone */
	bool is_taken;	     /* a notice that has become a result, a call or usage */
};

SFS_NAMED_ARRAY(sfs_aider_passages, struct sfs_aider_passage);

/* passages.c. `run` is without its header. */
void sfs_aider_split(struct sfs_aider_passages *out, struct sfs_str run);
void sfs_aider_passages_release(struct sfs_aider_passages *passages);

/* A reply, and the notices that follow it. */
struct sfs_aider_turn {
	struct sfs_message reply; /* with its id set */
	struct sfs_messages results;
	struct sfs_aider_passages notices; /* borrowed from the run's */
	bool lists_whole_files;		   /* the edit format in force */
};

/*
 * edits.c. Adds `text` to the reply. Each edit in it that the notices show Aider to have acted on
 * becomes a call with a result instead, as does each command that Aider ran.
 */
void sfs_aider_take_edits(struct sfs_aider_turn *turn, struct sfs_str text);

/* read.c. `run` starts with its header, unless the file does not. */
void sfs_aider_read_run(struct sfs_conversation *conversation, struct sfs_str run);

#endif
