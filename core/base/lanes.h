/*
 * Sixteen bytes at a time, through the compiler's vector types. Comparing lanes gives lanes that
 * are *set* or clear. A byte past ASCII is negative.
 */
#ifndef SFS_BASE_LANES_H
#define SFS_BASE_LANES_H

#include <endian.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum {
	SFS_LANES = 16
};

typedef signed char sfs_lanes __attribute__((vector_size(SFS_LANES)));
typedef uint64_t sfs_lane_halves __attribute__((vector_size(SFS_LANES)));

static inline sfs_lanes sfs_lanes_at(const char *bytes)
{
	sfs_lanes lanes;

	memcpy(&lanes, bytes, sizeof(lanes));
	return lanes;
}

static inline bool sfs_any_lane(sfs_lanes set)
{
	const sfs_lane_halves halves = (sfs_lane_halves)set;

	return halves[0] | halves[1];
}

static inline size_t sfs_lanes_count(sfs_lanes set)
{
	const sfs_lane_halves ones = (sfs_lane_halves)(set & 1);

	return (ones[0] + ones[1]) * UINT64_C(0x0101010101010101) >> 56;
}

/* Some lane must be set. */
static inline size_t sfs_first_lane(sfs_lanes set)
{
	const sfs_lane_halves halves = (sfs_lane_halves)set;
	const bool is_late = !halves[0];

	return is_late * sizeof(uint64_t) +
	       (size_t)__builtin_ctzll(le64toh(is_late ? halves[1] : halves[0])) / 8;
}

#endif
