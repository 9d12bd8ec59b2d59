/* What one of an agent's tools does, and in which arguments a call to it says so. */
#ifndef SFS_MESSAGE_TOOL_H
#define SFS_MESSAGE_TOOL_H

#include <stdbool.h>

enum sfs_tool_use {
	SFS_TOOL_READS,
	SFS_TOOL_WRITES,
	SFS_TOOL_EDITS,
	SFS_TOOL_PATCHES, /* in any of the dialects of patch.h */
	SFS_TOOL_APPENDS,
	SFS_TOOL_INSERTS, /* the call has the text, but not exactly where and how it went in */
	SFS_TOOL_ALTERS,  /* the call has only the path, or a sketch for another model to apply */
	SFS_TOOL_DELETES,
	SFS_TOOL_PREVIEWS, /* a dry run */
	SFS_TOOL_RUNS,
	SFS_TOOL_LISTS_TODOS, /* the whole list */
	SFS_TOOL_ADDS_TODO,
	SFS_TOOL_CHANGES_TODO,
};

/*
 * Each string after `use` is the name of an argument, or NULL. A tool has a row for each spelling,
 * and the row that names most of a call's arguments counts. Arguments that are one bare string are
 * `text` itself.
 */
struct sfs_tool { /* NOLINT(clang-analyzer-optin.performance.Padding): rows read in this order */
	const char *name;
	enum sfs_tool_use use;
	const char *path;
	const char *text;  /* the content, the new text, the patch, the command or the to-dos */
	const char *old;   /* the text that an edit replaces */
	const char *every; /* a flag: wherever that text stands */
	const char *edits; /* an object or a list of them, each with the three above */
	const char *when;  /* a flag that must be set for the row to count, or NAME=VALUE */
	const char *dir;   /* where relative paths start, if not in the session's directory */

	bool by_lines;	    /* `old` is whole lines, and their first occurrence is meant */
	bool takes_newline; /* replacing by nothing also removes a newline that follows */
	bool takes_patches; /* the agent applies a command `apply_patch PATCH` itself */
};

static inline bool sfs_tool_changes_files(const struct sfs_tool *tool)
{
	return tool->use >= SFS_TOOL_WRITES && tool->use <= SFS_TOOL_DELETES;
}

#endif
