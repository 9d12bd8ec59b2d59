/* Borrowed text with a length, since messages may hold NUL; and lists of owned C strings. */
#ifndef SFS_BASE_STR_H
#define SFS_BASE_STR_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "core/base/alloc.h"

/* Empty when zeroed, so `data` may be NULL. */
struct sfs_str {
	const char *data;
	size_t len;
};

#define SFS_STR(literal) ((struct sfs_str){ "" literal, sizeof(literal) - 1 })

#define SFS_DIGITS "0123456789"
#define SFS_UPPER "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define SFS_LETTERS SFS_UPPER "abcdefghijklmnopqrstuvwxyz"

/* The two arguments of "%.*s". */
#define SFS_STR_ARG(text) (int)(text).len, (text).data ? (text).data : ""

static inline struct sfs_str sfs_str(const char *text)
{
	return (struct sfs_str){ text, text ? strlen(text) : 0 };
}

static inline const char *sfs_plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}

static inline struct sfs_str sfs_str_head(struct sfs_str text, size_t len)
{
	return (struct sfs_str){ text.data, SFS_MIN(len, text.len) };
}

static inline struct sfs_str sfs_str_skip(struct sfs_str text, size_t len)
{
	len = SFS_MIN(len, text.len);
	return len ? (struct sfs_str){ text.data + len, text.len - len } : text;
}

static inline bool sfs_str_equal(struct sfs_str a, struct sfs_str b)
{
	return a.len == b.len && (!a.len || memcmp(a.data, b.data, a.len) == 0);
}

static inline bool sfs_str_is(struct sfs_str text, const char *word)
{
	return sfs_str_equal(text, sfs_str(word));
}

static inline bool sfs_str_starts(struct sfs_str text, const char *prefix)
{
	return sfs_str_is(sfs_str_head(text, strlen(prefix)), prefix);
}

/* Equality of C strings, either of which may be NULL. */
static inline bool sfs_same(const char *a, const char *b)
{
	return a && b ? strcmp(a, b) == 0 : a == b;
}

/* Each list ends with NULL. */
bool sfs_str_is_any(struct sfs_str text, const char *const *words);
bool sfs_str_starts_any(struct sfs_str text, const char *const *prefixes);

bool sfs_str_ends(struct sfs_str text, const char *suffix);
bool sfs_str_contains(struct sfs_str text, const char *word);
bool sfs_str_is_nocase(struct sfs_str text, const char *word);
size_t sfs_str_count(struct sfs_str text, char c);
size_t sfs_str_span(struct sfs_str text, const char *set); /* as strspn() */
struct sfs_str sfs_str_trim(struct sfs_str text);
struct sfs_str sfs_str_trim_end(struct sfs_str text);

/* These take something off `*text` and return true, or leave it alone. */
bool sfs_str_take(struct sfs_str *text, const char *prefix);
bool sfs_str_take_end(struct sfs_str *text, const char *suffix);
bool sfs_str_take_number(struct sfs_str *text, uint64_t *out);

/* Takes the next field and its separator. False once `*text` is empty. */
bool sfs_str_split(struct sfs_str *text, char separator, struct sfs_str *field);

/* True if `text` is decimal digits and nothing else. */
bool sfs_str_to_number(struct sfs_str text, uint64_t *out);

/* Empty when zeroed. Owns its strings. */
SFS_NAMED_ARRAY(sfs_strings, char *);

void sfs_strings_add(struct sfs_strings *list, const char *text);
void sfs_strings_adopt(struct sfs_strings *list, char *text); /* takes `text` over */
void sfs_strings_add_once(struct sfs_strings *list, const char *text);
void sfs_strings_add_all(struct sfs_strings *list, const struct sfs_strings *more);
bool sfs_strings_have(const struct sfs_strings *list, const char *text);
void sfs_strings_sort(struct sfs_strings *list);
void sfs_strings_release(struct sfs_strings *list);

#endif
