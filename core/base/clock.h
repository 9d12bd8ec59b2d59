/* Times: reading the clocks, and parsing and printing dates. */
#ifndef SFS_BASE_CLOCK_H
#define SFS_BASE_CLOCK_H

#include <time.h>

#include "core/base/hash.h"

/* Milliseconds since 1970, UTC, before the year 10000. 0 means unknown. */
typedef int64_t sfs_time;

#define SFS_SECOND INT64_C(1000)
#define SFS_DAY (86400 * SFS_SECOND)

sfs_time sfs_now(void);

/* Milliseconds on a clock that never steps, for timeouts. */
int64_t sfs_ticks(void);
struct timespec sfs_ticks_ahead(int64_t millis); /* as a deadline on CLOCK_MONOTONIC */

sfs_time sfs_time_from_timespec(struct timespec time);

/* From a count since 1970, whose size tells seconds, milli-, micro- and nanoseconds apart. */
sfs_time sfs_time_from_number(double number);

/*
 * Reads RFC 3339 and its looser spellings (a space for the T, slashes, no seconds, no time of day,
 * no zone, which means local time), RFC 2822, or a count since 1970. Returns 0 for anything else.
 */
sfs_time sfs_time_parse(struct sfs_str text);

struct sfs_word sfs_time_text(sfs_time time);	 /* 2026-12-25T14:03:11.250Z, or without .000 */
struct sfs_word sfs_time_millis(sfs_time time);	 /* always with the fraction */
struct sfs_word sfs_time_seconds(sfs_time time); /* never with it */
struct sfs_word sfs_time_date(sfs_time time);	 /* 2026-12-25 */

enum sfs_calendar_unit {
	SFS_LOCAL_DAY,	/* 2026-12-25 */
	SFS_LOCAL_WEEK, /* 2026-W52, as ISO 8601 counts */
	SFS_LOCAL_MONTH,
};

struct sfs_word sfs_time_local(sfs_time time, enum sfs_calendar_unit unit);

/* `until` is left out. 0 is no limit. */
struct sfs_period {
	sfs_time from, until;
};

static inline bool sfs_period_holds(struct sfs_period period, sfs_time time)
{
	return time >= period.from && (!period.until || time < period.until);
}

#endif
