/*
 * Reading JSON through json-c, with what that misreads mended, and writing it as plain text.
 * Getters take any value, NULL included, coerce only where they say so, and return borrowed
 * results.
 */
#ifndef SFS_BASE_JSON_H
#define SFS_BASE_JSON_H

#include <json-c/json.h>

#include "core/base/buf.h"
#include "core/base/clock.h"

/*
 * Parses all of `text`, which must be UTF-8. The caller releases `*out` with json_object_put();
 * it is NULL for `null`. Fails with -EINVAL, or -EFBIG past a limit.
 */
int sfs_json_parse(json_object **out, struct sfs_str text);

/* Allows a few levels more, for a journal entry around values that are nested to the limit. */
int sfs_json_parse_wrapped(json_object **out, struct sfs_str text);

/* Parses the first value only, and takes it off `*text`. -ENODATA means it was cut short. */
int sfs_json_take(json_object **out, struct sfs_str *text);

/* For a whole file's bytes: any encoding that utf8.h knows. The error names the line. */
int sfs_json_parse_file(json_object **out, struct sfs_str bytes);

json_object *sfs_json_get(const json_object *object, const char *key);
size_t sfs_json_count(const json_object *array);
json_object *sfs_json_at(const json_object *array, size_t index);
struct sfs_str sfs_json_as_str(const json_object *value); /* `data` is a C string, or NULL */
const char *sfs_json_as_text(const json_object *value);	  /* "" if no string */

struct sfs_str sfs_json_str(const json_object *object, const char *key);
const char *sfs_json_text(const json_object *object, const char *key); /* NULL if no string */
bool sfs_json_is(const json_object *object, const char *key, const char *word);
bool sfs_json_flag(const json_object *object, const char *key);
int64_t sfs_json_int(const json_object *object, const char *key);
uint64_t sfs_json_amount(const json_object *object, const char *key); /* or text; never negative */
double sfs_json_number(const json_object *object, const char *key);   /* or text */
sfs_time sfs_json_time(const json_object *object, const char *key);   /* text or a number */

static inline bool sfs_json_is_object(const json_object *value)
{
	return json_object_is_type(value, json_type_object);
}

static inline bool sfs_json_is_array(const json_object *value)
{
	return json_object_is_type(value, json_type_array);
}

static inline bool sfs_json_is_string(const json_object *value)
{
	return json_object_is_type(value, json_type_string);
}

/* The first element at or after `*index` that is not null; `*index` moves past it. */
json_object *sfs_json_next(const json_object *array, size_t *index);

/* Declares `item`, each element of `array` in turn but nulls; none if it is no array. */
#define SFS_JSON_EACH(item, array)                                                       \
	for (size_t item##_index = 0; item##_index != SIZE_MAX; item##_index = SIZE_MAX) \
		for (json_object * item; (item = sfs_json_next(array, &item##_index));)

static inline const struct lh_entry *sfs_json_first_member(const json_object *object)
{
	return sfs_json_is_object(object) ? json_object_get_object(object)->head : NULL;
}

static inline const char *sfs_json_key(const struct lh_entry *member)
{
	return member->k;
}

static inline json_object *sfs_json_value(const struct lh_entry *member)
{
	return (json_object *)member->v;
}

/* Declares `member`, each member of `object` in turn; none if it is no object. */
#define SFS_JSON_MEMBERS(member, object)                                            \
	for (const struct lh_entry *member = sfs_json_first_member(object); member; \
	     member = member->next)

/*
 * A parsed number prints as it was written, however long. Its spelling is empty where json-c holds
 * it as an exact integer. Use these rather than json-c's own tests, which see only 64 bits.
 */
struct sfs_str sfs_json_spelling(const json_object *value);
bool sfs_json_is_integer(const json_object *value);
bool sfs_json_equal(const json_object *a, const json_object *b);

/* The length of the JSON string that `text` starts with, quotes included. */
size_t sfs_json_quoted_len(struct sfs_str text);

/* Building trees. Setters take `value` over; text that is empty or NULL sets nothing. */
json_object *sfs_json_new_str(struct sfs_str text);
json_object *sfs_json_new_strings(const struct sfs_strings *list);
void sfs_json_push(json_object *array, json_object *value);
json_object *sfs_json_copy(const json_object *value); /* a tree of its own, for another thread */
void sfs_json_set(json_object *object, const char *key, json_object *value);
void sfs_json_set_text(json_object *object, const char *key, const char *text);

/* Writing text. Strings come out as valid UTF-8 with every control character escaped. */
void sfs_json_add_str(struct sfs_buf *out, struct sfs_str text);
void sfs_json_add(struct sfs_buf *out, const json_object *value);
SFS_NONNULL char *sfs_json_print(const json_object *value);		 /* the caller frees it */
void sfs_json_add_pretty(struct sfs_buf *out, const json_object *value); /* ends with a newline */
void sfs_json_add_indented(struct sfs_buf *out, struct sfs_str compact); /* the same, from text */

/* Adds the comma, if one is due, that goes before a member or an element. */
void sfs_json_add_comma(struct sfs_buf *out);

/* Each adds one member, with its comma. sfs_json_add_key() leaves the value to the caller. */
void sfs_json_add_key(struct sfs_buf *out, const char *key);
void sfs_json_put_str(struct sfs_buf *out, const char *key, struct sfs_str text);
void sfs_json_put_text(struct sfs_buf *out, const char *key, const char *text); /* unless NULL */
void sfs_json_put_int(struct sfs_buf *out, const char *key, int64_t number);
void sfs_json_put_number(struct sfs_buf *out, const char *key, double number);
void sfs_json_put_flag(struct sfs_buf *out, const char *key, bool flag);

#endif
