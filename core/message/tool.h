/* What one of an agent's tools does, and in which arguments a call to it says so. */
#ifndef SFS_MESSAGE_TOOL_H
#define SFS_MESSAGE_TOOL_H

enum sfs_tool_use {
	SFS_TOOL_READS,
	SFS_TOOL_WRITES,
	SFS_TOOL_EDITS,
	SFS_TOOL_PATCHES,
	SFS_TOOL_RUNS,
	SFS_TOOL_LISTS_TODOS, /* the whole list */
	SFS_TOOL_ADDS_TODO,
	SFS_TOOL_CHANGES_TODO,
};

/*
 * Each field after `use` is the name of an argument, or NULL. A tool has a row for each spelling.
 * Arguments that are one bare string are `text` itself.
 */
struct sfs_tool {
	const char *name;
	enum sfs_tool_use use;
	const char *path;
	const char *text;  /* the content, the new text, the patch, the command or the to-dos */
	const char *old;   /* the text that an edit replaces */
	const char *every; /* a flag: wherever that text stands */
	const char *edits; /* a list of objects, each with the three above */
};

#endif
