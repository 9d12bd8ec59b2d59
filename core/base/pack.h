/* A compact binary form for the cache. It is not stable across versions, so never for the store. */
#ifndef SFS_BASE_PACK_H
#define SFS_BASE_PACK_H

#include "core/base/buf.h"

void sfs_pack_number(struct sfs_buf *out, uint64_t number);
void sfs_pack_str(struct sfs_buf *out, struct sfs_str text);
void sfs_pack_strings(struct sfs_buf *out, const struct sfs_strings *list);

/* After running off the end, every read gives zero or empty text and `failed` stays set. */
struct sfs_unpacker {
	struct sfs_str rest;
	bool failed;
};

uint64_t sfs_unpack_number(struct sfs_unpacker *in);
size_t sfs_unpack_count(struct sfs_unpacker *in);	/* never more than the bytes left */
struct sfs_str sfs_unpack_str(struct sfs_unpacker *in); /* borrowed; `data` is a C string */
void sfs_unpack_strings(struct sfs_unpacker *in, struct sfs_strings *out);

/* Copies a packed object of exactly `size` bytes to `out`. */
void sfs_unpack_object(struct sfs_unpacker *in, void *out, size_t size);

static inline void sfs_pack_object(struct sfs_buf *out, const void *object, size_t size)
{
	sfs_pack_str(out, (struct sfs_str){ object, size });
}

#endif
