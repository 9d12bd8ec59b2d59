/*
 * A note in the cache of the session that a resume wrote, so that the next resume of that position
 * need not write another. Without the note, it does.
 */
#ifndef SFS_ACTIONS_EXPORT_NOTE_H
#define SFS_ACTIONS_EXPORT_NOTE_H

#include "core/actions/outgoing.h"

/* Stands for what goes into an export of `from`, but for its title, which an agent may renew. */
uint64_t sfs_export_note_key(const struct sfs_outgoing *from, const struct sfs_agent *agent,
			     const char *root, const char *cwd);

/*
 * Notes the session `id`, which has just been written, if it lies in a source of the catalog's.
 * Notes that are a month old go.
 */
void sfs_export_note_write(struct sfs_catalog *catalog, uint64_t key, const char *id);

/*
 * Opens the noted session. False unless its agent still has it, with the messages that it was
 * written with and no turn since. Release `out` either way.
 */
bool sfs_export_note_open(struct sfs_outgoing *out, struct sfs_catalog *catalog, uint64_t key);

/* All of them, since a key does not tell whose text it is a hash of. */
int sfs_export_notes_remove(const struct sfs_config *config);

#endif
