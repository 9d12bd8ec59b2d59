/* When a session has messages, finely enough to tell the days in any time zone. */
#ifndef SFS_MESSAGE_ACTIVITY_H
#define SFS_MESSAGE_ACTIVITY_H

#include "core/base/clock.h"
#include "core/base/pack.h"

/* The start of each quarter of an hour, once and in order. The holder frees `items`. */
SFS_NAMED_ARRAY(sfs_activity, sfs_time);

void sfs_activity_add(struct sfs_activity *activity, sfs_time time); /* unless it is 0 */
void sfs_activity_add_all(struct sfs_activity *activity, const struct sfs_activity *more);
void sfs_activity_pack(struct sfs_buf *out, const struct sfs_activity *activity);
void sfs_activity_unpack(struct sfs_activity *out, struct sfs_unpacker *in);

#endif
