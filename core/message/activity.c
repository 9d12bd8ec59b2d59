#include "core/message/activity.h"

#define QUARTER (900 * SFS_SECOND)

void sfs_activity_add(struct sfs_activity *activity, sfs_time time)
{
	const sfs_time start = time - time % QUARTER;
	size_t at = activity->count;

	while (at && activity->items[at - 1] > start)
		at--;
	if (start <= 0 || (at && activity->items[at - 1] == start))
		return;
	SFS_PUSH(activity, start);
	memmove(activity->items + at + 1, activity->items + at,
		(activity->count - 1 - at) * sizeof(start));
	activity->items[at] = start;
}

void sfs_activity_add_all(struct sfs_activity *activity, const struct sfs_activity *more)
{
	SFS_EACH (time, more)
		sfs_activity_add(activity, *time);
}

void sfs_activity_pack(struct sfs_buf *out, const struct sfs_activity *activity)
{
	sfs_pack_number(out, activity->count);
	SFS_EACH (time, activity)
		sfs_pack_number(out, (uint64_t)(*time / QUARTER));
}

void sfs_activity_unpack(struct sfs_activity *out, struct sfs_unpacker *in)
{
	for (size_t left = sfs_unpack_count(in); left; left--)
		sfs_activity_add(out, (sfs_time)(uint32_t)sfs_unpack_number(in) * QUARTER);
}
