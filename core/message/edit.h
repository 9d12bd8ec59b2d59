/* An edit is one thing that a call does to one file, the same for every agent. */
#ifndef SFS_MESSAGE_EDIT_H
#define SFS_MESSAGE_EDIT_H

#include "core/base/json.h"
#include "core/message/tool.h"

enum sfs_edit_kind {
	SFS_EDIT_WRITE,	  /* `text` is the whole file */
	SFS_EDIT_REPLACE, /* `old` may start and end within a line */
	SFS_EDIT_LINES,	  /* `old` and `text` are whole lines, context included */
	SFS_EDIT_APPEND,
	SFS_EDIT_INSERT, /* `text` went in at a place that is not known */
	SFS_EDIT_ALTER,	 /* the call does not say what changed */
	SFS_EDIT_DELETE,
	SFS_EDIT_MOVE, /* to the path in `text` */
};

/* Owns its fields. */
struct sfs_edit {
	enum sfs_edit_kind kind;
	char *path; /* as the call has it; never empty */
	struct sfs_buf old, text;
	bool creates;		   /* of a write: the file did not exist */
	bool is_in_file;	   /* of lines: the patch says that the file exists */
	bool every, takes_newline; /* of a replacement; see tool.h */

	/* Where lines are looked for. */
	bool follows;	       /* after those of the edit before, if they are there */
	struct sfs_buf anchor; /* after a line that reads so */
	uint64_t line;	       /* as near to this one as can be, unless it is 0 */
	bool is_at_end;
	bool ends_unterminated; /* the file is left without a last newline */
};

SFS_NAMED_ARRAY(sfs_edits, struct sfs_edit);

/* The edit stays where it is until the next is added. */
SFS_NONNULL struct sfs_edit *sfs_edits_add(struct sfs_edits *edits, enum sfs_edit_kind kind,
					   struct sfs_str path);
void sfs_edits_release(struct sfs_edits *edits);

/* How many of a call's arguments a row accounts for; 0 if it does not fit them. */
unsigned sfs_tool_fit(const struct sfs_tool *tool, const json_object *arguments);

/* What a call that runs a command gives the shell; of a list of words, the last. */
struct sfs_str sfs_tool_script(const struct sfs_tool *tool, const json_object *arguments);

/* Adds the edits of a call whose arguments fit `tool`. */
void sfs_edits_read(struct sfs_edits *out, const struct sfs_tool *tool,
		    const json_object *arguments);

/*
 * apply.c. Changes a file's `text` as a write, a replacement, lines or an append do. `*cursor` is
 * where the edit before ended. False, with `text` unchanged, if the edit does not fit for certain.
 */
bool sfs_edit_apply(struct sfs_buf *text, size_t *cursor, const struct sfs_edit *edit);

#endif
