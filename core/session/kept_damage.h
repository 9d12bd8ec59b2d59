/* Finding what is damaged in a session's kept copies, and what can still be read of them. */
#ifndef SFS_SESSION_KEPT_DAMAGE_H
#define SFS_SESSION_KEPT_DAMAGE_H

#include "core/session/change.h"
#include "core/session/kept.h"

/* Adds each file in `dir` that the snapshot needs and cannot read, unless `out` has it. */
void sfs_kept_find_damage(struct sfs_problems *out, const char *dir, const char *manifest);

/*
 * Notes that keeping has replaced a copy that needed the file which `damage` names, and has said
 * so. Such a file is still read if it comes back, but is not reported again.
 */
void sfs_change_write_off(struct sfs_change *change, const struct sfs_problem *damage);

/* Adds those of `damage` that are not written off, unless `out` has them. */
void sfs_add_open_damage(struct sfs_problems *out, const struct sfs_problems *damage,
			 const struct sfs_ledger *ledger);

/* Whether every segment that it needs is there and whole. */
bool sfs_kept_copy_is_sound(const struct sfs_kept_copy *snapshot);

/* A segment of the main file or a borrowed one that cannot be read. Empty if there is none. */
struct sfs_word sfs_kept_copy_lost_segment(const struct sfs_kept_copy *snapshot);

/* Takes the side files that cannot be read off its list. Gives a segment at fault, as above. */
struct sfs_word sfs_kept_copy_drop_lost_side_files(struct sfs_kept_copy *snapshot);

#endif
