/* One of each kind of change, for the tests that interrupt it. */
#ifndef SFS_TESTS_CHANGES_H
#define SFS_TESTS_CHANGES_H

#include "tests/support/world.h"

#define CHANGES_DISK "disk" /* holds store/, and whatever else a change writes */

struct change {
	const char *name;
	int (*make)(struct world *world);
	void (*prepare)(struct world *world); /* or NULL */
	bool is_many; /* changes, of which a power cut may leave some until it is made again */
};

extern const struct change changes[]; /* ends with a zeroed one */

const struct change *change_named(const char *name);

/* Chooses the agent of the change "export". */
void change_exports_to(const char *format);

/* Opens the world as it is before the change: a session of its own, and one of an agent's. */
void change_prepare(struct world *world, const struct change *change);

/* What a user sees, without ids or times; kept. */
const char *describe_world(struct world *world);

/* The same for a disk, opened afresh: first with the agent's files, then without. */
const char *describe_disk(const char *disk);

/* Asserts that a session can be made there, and that each one takes a message. */
void expect_writable(const char *disk);

/* Whether $SESFS_THOROUGH asks for the long form. Call it first from main(). */
bool is_thorough(void);

#endif
