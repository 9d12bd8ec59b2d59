/*
 * A landing is the branch that takes a write. Main takes only appends. An agent ref, a bookmark or
 * an "@" position takes nothing. Whatever they cannot take lands on a branch called edit-N, which
 * becomes current.
 */
#ifndef SFS_SESSION_LAND_H
#define SFS_SESSION_LAND_H

#include "core/session/change.h"

/* The holder calls sfs_landing_release(). */
struct sfs_landing {
	struct sfs_position origin; /* where it was written */
	const struct sfs_ref *ref;  /* NULL if the branch is new */
	const struct sfs_node *tip; /* what the change starts from */
	char *key, *via;	    /* as in struct sfs_ref */
};

/* Finds `position` for a change that needs the session out of the trash. */
int sfs_change_position(struct sfs_position *out, struct sfs_change *change, const char *position);

/*
 * `lengthens` says that the change only adds at the end. A later change through the same `file`
 * reuses the edit-N that this one makes; with a NULL `file`, none does. `seed` gives a new key.
 */
void sfs_landing_choose(struct sfs_landing *out, const struct sfs_change *change,
			struct sfs_position origin, bool lengthens, const char *file,
			uint64_t seed);

/*
 * Moves or makes the branch. `base` is the last old node on the new path; messages after it that
 * this leaves on no branch get a new one, NAME.1.
 */
void sfs_landing_finish(const struct sfs_landing *landing, struct sfs_change *change,
			const struct sfs_node *base, sfs_id tip);
void sfs_landing_release(struct sfs_landing *landing);

/* Writes the registers that say what `ref` is; its tip is not among them. */
void sfs_change_describe_ref(struct sfs_change *change, const struct sfs_ref *ref);
json_object *sfs_tip_value(sfs_id tip); /* as a register holds it */
void sfs_change_set_tip(struct sfs_change *change, const struct sfs_ref *ref, sfs_id tip);

/* Makes a branch or bookmark at `tip`, adopting its path. `ref->key` is made up if NULL. */
void sfs_change_new_ref(struct sfs_change *change, struct sfs_ref ref, const struct sfs_node *tip);

#endif
