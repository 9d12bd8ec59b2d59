/* Hashes, random numbers and hex. Ids and checksums on disk depend on these exact functions. */
#ifndef SFS_BASE_HASH_H
#define SFS_BASE_HASH_H

#include <sys/stat.h>

#include "core/base/str.h"

/* A short text returned by value, so that it needs no buffer: printf("%s", sfs_hex(n, 8).text). */
struct sfs_word {
	char text[72];
};

/*
 * XXH3, 64 bits. Chain calls by passing the last result as the seed. Seeds that are close together
 * collide on texts of a few bytes, so hash a small number before making it one.
 */
uint64_t sfs_hash(uint64_t seed, struct sfs_str data);
uint64_t sfs_hash_number(uint64_t seed, uint64_t number);

/* Changes when the file is written to or replaced. */
uint64_t sfs_hash_stat(uint64_t seed, const struct stat *st);

struct sfs_word sfs_digest(struct sfs_str data); /* XXH3, 128 bits, as 32 hex digits */
struct sfs_word sfs_sha256(struct sfs_str data); /* as 64 hex digits */

bool sfs_digest_parse(struct sfs_word *out, struct sfs_str text); /* false if it is none */

uint64_t sfs_random(void);
struct sfs_word sfs_uuid(void); /* version 4 */

/* The low `digits` digits, at most 16, in lower case. */
struct sfs_word sfs_hex(uint64_t value, unsigned digits);
bool sfs_hex_parse(struct sfs_str text, unsigned digits, uint64_t *out);

#endif
