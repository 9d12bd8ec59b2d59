/*
 * Finding the objects in a JSON list of any length, without parsing them, and with only the
 * longest in memory. After damage, it goes on at the next whole object that has the wanted member.
 */
#ifndef SFS_READER_OBJECTS_H
#define SFS_READER_OBJECTS_H

#include "core/reader/files.h"

struct sfs_object_search {
	const char *member; /* that each object has, and none inside it does */
	void (*found)(void *context, uint64_t offset, struct sfs_str bytes);
	void (*damaged)(void *context, const char *cause);
	void *context;
};

/* Reads `input` once, in order. -ENOMSG means that it holds something else altogether. */
int sfs_find_objects(const struct sfs_input *input, const struct sfs_object_search *search);

/* Whether the first object in `text` has `member`, as far as `text` goes. */
bool sfs_first_object_has(struct sfs_str text, const char *member);

#endif
