#include "core/base/hash.h"

#include <endian.h>
#include <inttypes.h>
#include <sha2.h>
#include <stdio.h>
#include <xxhash.h>

uint64_t sfs_hash(uint64_t seed, struct sfs_str data)
{
	return XXH3_64bits_withSeed(data.data, data.len, seed);
}

uint64_t sfs_hash_number(uint64_t seed, uint64_t number)
{
	const uint64_t bytes = htole64(number);

	return XXH3_64bits_withSeed(&bytes, sizeof(bytes), seed);
}

uint64_t sfs_hash_stat(uint64_t seed, const struct stat *st)
{
	const uint64_t facts[] = {
		st->st_ino,
		(uint64_t)st->st_size,
		(uint64_t)st->st_mtim.tv_sec,
		(uint64_t)st->st_mtim.tv_nsec,
		(uint64_t)st->st_ctim.tv_sec,
		(uint64_t)st->st_ctim.tv_nsec,
	};

	return XXH3_64bits_withSeed(facts, sizeof(facts), seed);
}

struct sfs_word sfs_digest(struct sfs_str data)
{
	const XXH128_hash_t hash = XXH3_128bits(data.data, data.len);
	struct sfs_word word;

	snprintf(word.text, sizeof(word.text), "%016" PRIx64 "%016" PRIx64, hash.high64,
		 hash.low64);
	return word;
}

bool sfs_digest_parse(struct sfs_word *out, struct sfs_str text)
{
	if (text.len != 32 || sfs_str_span(text, SFS_DIGITS "abcdef") != text.len)
		return false;
	snprintf(out->text, sizeof(out->text), "%.*s", SFS_STR_ARG(text));
	return true;
}

struct sfs_word sfs_sha256(struct sfs_str data)
{
	struct sfs_word word;

	SHA256Data((const uint8_t *)(data.len ? data.data : ""), data.len, word.text);
	return word;
}

uint64_t sfs_random(void)
{
	uint64_t value;

	arc4random_buf(&value, sizeof(value));
	return value;
}

struct sfs_word sfs_uuid(void)
{
	const uint64_t high = sfs_random();
	const uint64_t low = sfs_random();
	struct sfs_word word;

	snprintf(word.text, sizeof(word.text), "%08x-%04x-4%03x-%04x-%012" PRIx64,
		 (unsigned)(high >> 32), (unsigned)(high >> 16) & 0xffff, (unsigned)high & 0xfff,
		 0x8000 | (unsigned)(low >> 50), low & UINT64_C(0xffffffffffff));
	return word;
}

struct sfs_word sfs_hex(uint64_t value, unsigned digits)
{
	struct sfs_word word;

	word.text[digits] = '\0';
	for (; digits--; value >>= 4)
		word.text[digits] = "0123456789abcdef"[value & 15];
	return word;
}

bool sfs_hex_parse(struct sfs_str text, unsigned digits, uint64_t *out)
{
	uint64_t value = 0;

	if (text.len != digits)
		return false;
	for (size_t i = 0; i < text.len; i++) {
		const char c = text.data[i];

		if (c >= '0' && c <= '9')
			value = value << 4 | (uint64_t)(c - '0');
		else if (c >= 'a' && c <= 'f')
			value = value << 4 | (uint64_t)(c - 'a' + 10);
		else
			return false;
	}
	*out = value;
	return true;
}
