/* Every change to a session other than writing messages. Each is on disk when it returns. */
#ifndef SFS_SESSION_COMMANDS_H
#define SFS_SESSION_COMMANDS_H

#include "core/session/session.h"

/* Makes a branch or a bookmark at `position`, copying nothing. `current` stays. */
int sfs_session_fork(struct sfs_session *session, const char *position, const char *name,
		     bool bookmark);

/* Rewinds or moves `position` to what sfs_state_resolve() makes of `target`. */
int sfs_session_move(struct sfs_session *session, const char *position, struct sfs_str target);

/* These take a ref's name. */
int sfs_session_switch(struct sfs_session *session, const char *name);
int sfs_session_rename_ref(struct sfs_session *session, const char *name, const char *new_name);
int sfs_session_discard(struct sfs_session *session, const char *name);

int sfs_session_set_note(struct sfs_session *session, const char *position, struct sfs_str text);

/* The note of a position, or NULL. Valid until the session is next refreshed. */
const char *sfs_session_note(const struct sfs_session *session,
			     const struct sfs_position *position);

/* Sets each member of `fields`, named as in sfs_meta_to_json(), that differs; null clears one. */
int sfs_session_set_meta(struct sfs_session *session, const json_object *fields);

/* Names a session, and trashes or restores it, in one change. A NULL `name` leaves it. */
int sfs_session_place(struct sfs_session *session, const char *name, bool trashed);

#endif
