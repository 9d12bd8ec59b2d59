#include "core/base/json.h"

#include <math.h>
#include <pthread.h>

#include "core/base/error.h"
#include "core/base/file.h"
#include "core/base/limits.h"
#include "core/base/utf8.h"

enum {
	ESCAPE_LEN = 6,
	PAIR_LEN = 12,
	WRAPPING_MAX = 16
};

static pthread_key_t tokener_key;
static pthread_once_t tokener_once = PTHREAD_ONCE_INIT;

static void free_tokener(void *tokener)
{
	json_tokener_free(tokener);
}

static void create_tokener_key(void)
{
	pthread_key_create(&tokener_key, free_tokener);
}

static json_tokener *new_tokener(int depth)
{
	json_tokener *tokener = json_tokener_new_ex(depth);

	if (!tokener)
		sfs_out_of_memory();
	json_tokener_set_flags(tokener, JSON_TOKENER_STRICT | JSON_TOKENER_ALLOW_TRAILING_CHARS);
	return tokener;
}

/* A tokener this deep is costly to make, so each thread keeps one. */
static json_tokener *thread_tokener(void)
{
	pthread_once(&tokener_once, create_tokener_key);

	json_tokener *tokener = pthread_getspecific(tokener_key);

	if (!tokener) {
		tokener = new_tokener(SFS_NESTING_MAX);
		pthread_setspecific(tokener_key, tokener);
	}
	return tokener;
}

/* It keeps a buffer as large as the longest string it has met. */
static void drop_thread_tokener(json_tokener *tokener)
{
	json_tokener_free(tokener);
	pthread_setspecific(tokener_key, NULL);
}

static int32_t escaped_unit(struct sfs_str text)
{
	char digits[4];
	uint64_t unit;

	if (text.len < ESCAPE_LEN || !sfs_str_take(&text, "\\u"))
		return -1;
	for (size_t i = 0; i < sizeof(digits); i++)
		digits[i] = (char)(text.data[i] | 0x20);
	return sfs_hex_parse((struct sfs_str){ digits, sizeof(digits) }, 4, &unit) ? (int32_t)unit
										   : -1;
}

/*
 * json-c 0.16 reads the escaped pairs for U+xD800 to U+xDFFF as U+FFFD. Finds the next such pair
 * at or after `*at`, and returns its character, or 0.
 */
static int32_t find_misread_pair(struct sfs_str text, size_t *at)
{
	while (*at + PAIR_LEN <= text.len) {
		const char *slash = memchr(text.data + *at, '\\', text.len - PAIR_LEN + 1 - *at);

		if (!slash)
			break;
		*at = (size_t)(slash - text.data);
		if (slash[1] == 'u') {
			const int32_t high = escaped_unit(sfs_str_skip(text, *at));
			const int32_t low = escaped_unit(sfs_str_skip(text, *at + ESCAPE_LEN));

			if (high >> 10 == 0x36 && (high & 0x3e) == 0x36 && low >> 10 == 0x37)
				return 0x10000 + ((high & 0x3ff) << 10 | (low & 0x3ff));
		}
		*at += 2;
	}
	return 0;
}

/* Feeds `text` piece by piece, with those pairs as raw UTF-8. Gives the bytes it used. */
static json_object *feed_mended(json_tokener *tokener, struct sfs_str text, size_t *used)
{
	for (size_t start = 0;; start = *used) {
		size_t end = start;
		const int32_t character = find_misread_pair(text, &end);
		struct sfs_buf raw = { 0 };
		json_object *value = json_tokener_parse_ex(
			tokener, text.data + start, (int)((character ? end : text.len) - start));

		*used = start + json_tokener_get_parse_end(tokener);
		if (!character || json_tokener_get_error(tokener) != json_tokener_continue)
			return value;
		sfs_utf8_add(&raw, character);
		json_tokener_parse_ex(tokener, raw.data, (int)raw.len);
		sfs_buf_release(&raw);
		if (json_tokener_get_error(tokener) != json_tokener_continue)
			return NULL;
		*used = end + PAIR_LEN;
	}
}

/* Such pairs are looked for only as far as the value goes, since many more values may follow. */
static json_object *feed(json_tokener *tokener, struct sfs_str text, size_t *used)
{
	json_object *value = json_tokener_parse_ex(tokener, text.data, (int)text.len);
	size_t at = 0;

	*used = json_tokener_get_parse_end(tokener);
	if (!value || !find_misread_pair(sfs_str_head(text, *used), &at))
		return value;
	json_object_put(value);
	json_tokener_reset(tokener);
	return feed_mended(tokener, sfs_str_head(text, *used), used);
}

/* On failure, `*text` starts where the fault is. */
static int take_value(json_object **out, struct sfs_str *text)
{
	size_t used = 0;

	*out = NULL;
	if (!text->len)
		return sfs_fail(ENODATA, "bad JSON: it is empty");

	json_tokener *tokener = thread_tokener();

	*out = feed(tokener, sfs_str_head(*text, SFS_RECORD_MAX), &used);
	if (json_tokener_get_error(tokener) == json_tokener_continue && used == text->len)
		*out = json_tokener_parse_ex(tokener, " ", 1); /* ends a bare number or word */

	const enum json_tokener_error fault = json_tokener_get_error(tokener);

	if (used > SFS_MIB)
		drop_thread_tokener(tokener);
	else
		json_tokener_reset(tokener);
	*text = sfs_str_skip(*text, used);
	if (fault == json_tokener_success)
		return 0;
	if (fault == json_tokener_continue && text->len)
		return sfs_fail(EFBIG, "JSON longer than the limit of %zu MiB",
				SFS_RECORD_MAX / SFS_MIB);
	if (fault == json_tokener_continue)
		return sfs_fail(ENODATA, "bad JSON: it is cut short");
	if (fault == json_tokener_error_depth)
		return sfs_fail(EFBIG, "JSON nested deeper than the limit of %d levels",
				SFS_NESTING_MAX);
	return sfs_fail(EINVAL, "bad JSON: %s", json_tokener_error_desc(fault));
}

int sfs_json_take(json_object **out, struct sfs_str *text)
{
	struct sfs_str rest = *text;
	const int err = take_value(out, &rest);

	if (!err)
		*text = rest;
	return err;
}

static int take_only_value(json_object **out, struct sfs_str *text)
{
	const int err = take_value(out, text);

	if (err == -ENODATA)
		return sfs_fail(EINVAL, "%s", sfs_error_text(err));
	if (err || !sfs_str_trim(*text).len)
		return err;
	json_object_put(*out);
	*out = NULL;
	return sfs_fail(EINVAL, "bad JSON: more follows the value");
}

int sfs_json_parse(json_object **out, struct sfs_str text)
{
	*out = NULL;
	if (sfs_utf8_valid_len(text) != text.len)
		return sfs_fail(EINVAL, "bad JSON: it is not UTF-8");
	return take_only_value(out, &text);
}

int sfs_json_parse_wrapped(json_object **out, struct sfs_str text)
{
	const int err = sfs_json_parse(out, text);

	if (err != -EFBIG || text.len > SFS_RECORD_MAX)
		return err;

	json_tokener *tokener = new_tokener(SFS_NESTING_MAX + WRAPPING_MAX);
	size_t used;

	*out = feed(tokener, text, &used);
	json_tokener_free(tokener);
	return *out ? 0 : err;
}

int sfs_json_parse_file(json_object **out, struct sfs_str bytes)
{
	struct sfs_buf converted = { 0 };

	sfs_str_take(&bytes, SFS_UTF8_BOM);
	if (sfs_utf8_valid_len(bytes) != bytes.len) {
		(sfs_is_utf16(bytes) ? sfs_utf8_from_file : sfs_utf8_repair)(&converted, bytes);
		bytes = sfs_buf_str(&converted);
	}
	/* A crash can leave NULs at the end, and DOS tools an end-of-file mark. */
	while (bytes.len && (!bytes.data[bytes.len - 1] || bytes.data[bytes.len - 1] == '\x1a'))
		bytes.len--;

	struct sfs_str rest = bytes;
	const int err = take_only_value(out, &rest);

	if (err)
		sfs_fail_within(err, "line %zu",
				1 + sfs_str_count(sfs_str_head(bytes, bytes.len - rest.len), '\n'));
	sfs_buf_release(&converted);
	return err;
}

int sfs_json_load(json_object **out, const char *path)
{
	struct sfs_buf bytes = { 0 };
	int err = sfs_file_read(&bytes, path, SFS_RECORD_MAX);

	*out = NULL;
	if (!err) {
		err = sfs_json_parse_file(out, sfs_buf_str(&bytes));
		if (err)
			sfs_fail_within(err, "%s", path);
	}
	sfs_buf_release(&bytes);
	return err;
}

json_object *sfs_json_get(const json_object *object, const char *key)
{
	json_object *value = NULL;

	json_object_object_get_ex(object, key, &value);
	return value;
}

size_t sfs_json_count(const json_object *array)
{
	return sfs_json_is_array(array) ? json_object_array_length(array) : 0;
}

json_object *sfs_json_at(const json_object *array, size_t index)
{
	return index < sfs_json_count(array) ? json_object_array_get_idx(array, index) : NULL;
}

json_object *sfs_json_next(const json_object *array, size_t *index)
{
	json_object *item = NULL;

	while (!item && *index < sfs_json_count(array))
		item = sfs_json_at(array, (*index)++);
	return item;
}

struct sfs_str sfs_json_as_str(const json_object *value)
{
	if (!sfs_json_is_string(value))
		return (struct sfs_str){ 0 };
	/* For a string, json-c returns its own bytes and writes nothing. */
	return (struct sfs_str){ json_object_get_string((json_object *)value),
				 (size_t)json_object_get_string_len(value) };
}

const char *sfs_json_as_text(const json_object *value)
{
	const char *text = sfs_json_as_str(value).data;

	return text ? text : "";
}

struct sfs_str sfs_json_str(const json_object *object, const char *key)
{
	return sfs_json_as_str(sfs_json_get(object, key));
}

const char *sfs_json_text(const json_object *object, const char *key)
{
	return sfs_json_str(object, key).data;
}

bool sfs_json_is(const json_object *object, const char *key, const char *word)
{
	return sfs_same(sfs_json_text(object, key), word);
}

bool sfs_json_flag(const json_object *object, const char *key)
{
	const json_object *value = sfs_json_get(object, key);

	return json_object_is_type(value, json_type_boolean) && json_object_get_boolean(value);
}

static double as_number(const json_object *value)
{
	if (!json_object_is_type(value, json_type_int) &&
	    !json_object_is_type(value, json_type_double))
		return 0;

	const double number = json_object_get_double(value);

	return isfinite(number) ? number : 0;
}

double sfs_json_number(const json_object *object, const char *key)
{
	json_object *spelt = NULL;

	if (!sfs_json_text(object, key) || sfs_json_parse(&spelt, sfs_json_str(object, key)))
		return as_number(sfs_json_get(object, key));

	const double number = as_number(spelt);

	json_object_put(spelt);
	return number;
}

int64_t sfs_json_int(const json_object *object, const char *key)
{
	const json_object *value = sfs_json_get(object, key);

	if (json_object_is_type(value, json_type_int))
		return json_object_get_int64(value);
	return fabs(as_number(value)) < 9e18 ? (int64_t)as_number(value) : 0;
}

sfs_time sfs_json_time(const json_object *object, const char *key)
{
	const json_object *value = sfs_json_get(object, key);

	return sfs_json_is_string(value) ? sfs_time_parse(sfs_json_as_str(value))
					 : sfs_time_from_number(as_number(value));
}

uint64_t sfs_json_amount(const json_object *object, const char *key)
{
	const double spelt = sfs_json_text(object, key) ? sfs_json_number(object, key) : 0;
	const int64_t number =
		spelt > 0 && spelt < 9e18 ? (int64_t)spelt : sfs_json_int(object, key);

	return number > 0 ? (uint64_t)number : 0;
}
