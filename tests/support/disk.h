/*
 * Two stand-ins for the disk, put in through the seam of core/base/os.h. Neither really syncs.
 * Use one at a time, and end it with disk_restore().
 */
#ifndef SFS_TESTS_DISK_H
#define SFS_TESTS_DISK_H

#include "tests/support/support.h"

/* A disk that never fails. */
void disk_restore(void);

/* A disk that fails. */

enum {
	DISK_SHORT_WRITE = -1, /* takes one byte of a write */
	DISK_NO_MEMORY = -2
};

struct disk_fault {
	int cause;    /* an errno, or one of the two above */
	bool lasting; /* every later call fails too */
};

/* The call number `nth`, from 1, fails. A write that fails has taken half of its bytes. */
void disk_fail(struct disk_fault wanted, unsigned nth);
bool disk_has_failed(void);

/* A disk that loses power. */

struct power_cuts {
	const char *root; /* what it holds now counts as synced */
	unsigned tries;	  /* outcomes to write for each moment */

	/* To show that a test can fail: syncs that do nothing. */
	bool ignores_directories, ignores_files;
	unsigned ignored_file_sync; /* just this one, from 1 */
};

/*
 * From now on, before each sync, rename, cut or unlink, writes what the root might hold after a
 * power cut into cut-0/, cut-1/ and so on. Each name and each sector that is not synced is as it is
 * now or as it was, by a seeded choice.
 */
void disk_watch(struct power_cuts wanted);
void disk_cut_power(void); /* writes the outcomes of this moment too */
unsigned disk_outcomes(void);

#endif
