/*
 * What a call does, by the agents' tables of tools. Any agent's row counts, since a call keeps its
 * name and arguments when a session goes on in another agent.
 */
#ifndef SFS_AGENTS_CALLS_H
#define SFS_AGENTS_CALLS_H

#include "core/message/edit.h"
#include "core/message/effects.h"

/* Whether some tool called `name` has that use. It parses nothing. */
bool sfs_tool_has_use(const char *name, enum sfs_tool_use use);
bool sfs_tool_may_edit(const char *name);

/* The row that fits best, or NULL. The caller releases `*arguments` either way. */
const struct sfs_tool *sfs_call_tool(json_object **arguments, const struct sfs_call *call);

/* Adds what the call asks to be done to files. Only its result tells whether that was done. */
void sfs_call_edits(struct sfs_edits *out, const struct sfs_call *call);

/* effects.c. It is a sfs_effects_fn. */
void sfs_note_effects(struct sfs_effects *effects, const struct sfs_message *message);

#endif
