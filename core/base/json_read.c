#include "core/base/json.h"

#include <ctype.h>
#include <math.h>
#include <pthread.h>

#include "core/base/error.h"
#include "core/base/limits.h"
#include "core/base/utf8.h"

enum {
	ESCAPE_LEN = 6,
	PAIR_LEN = 12,
	WRAPPING_MAX = 16,
	FEW_MEMBERS = 16, /* are quicker to go through than a key is to hash */
	JSON_C_0_17 = 17 << 8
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
	return tokener;
}

/* A tokener this deep is costly to make, so each thread reuses one. */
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

/* A tokener holds on to a buffer as large as the longest string it has met. */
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
 * json-c 0.16 reads the escaped pairs for U+xD800 to U+xDFFF as U+FFFD, but raw UTF-8 rightly.
 * Gives `text` if it has no such pair, and else a copy in `copy` with those pairs as UTF-8.
 */
static struct sfs_str mend_pairs(struct sfs_buf *copy, struct sfs_str text)
{
	size_t copied = 0;

	for (size_t at = 0; at + PAIR_LEN <= text.len; at += 2) {
		const char *slash = memchr(text.data + at, '\\', text.len - PAIR_LEN + 1 - at);

		if (!slash)
			break;
		at = (size_t)(slash - text.data);
		if (slash[1] != 'u')
			continue;

		const int32_t high = escaped_unit(sfs_str_skip(text, at));
		const int32_t low = escaped_unit(sfs_str_skip(text, at + ESCAPE_LEN));

		if (high >> 10 == 0x36 && (high & 0x3e) == 0x36 && low >> 10 == 0x37) {
			sfs_buf_add(copy, text.data + copied, at - copied);
			sfs_utf8_add(copy, 0x10000 + ((high & 0x3ff) << 10 | (low & 0x3ff)));
			copied = at + PAIR_LEN;
		}
	}
	if (copied)
		sfs_buf_add_str(copy, sfs_str_skip(text, copied));
	return copied ? sfs_buf_str(copy) : text;
}

size_t sfs_json_quoted_len(struct sfs_str text)
{
	const char *end = text.data + text.len;

	for (const char *at = text.data + 1; (at = memchr(at, *text.data, (size_t)(end - at)));
	     at++) {
		size_t slashes = 0;

		while (*(at - 1 - slashes) == '\\')
			slashes++;
		if (slashes % 2 == 0)
			return (size_t)(at + 1 - text.data);
	}
	return text.len;
}

/* Whether json-c would change this number: it is -0, or an integer beyond 64 bits. */
static bool is_lossy_integer(struct sfs_str number)
{
	const bool is_negative = sfs_str_take(&number, "-");
	const struct sfs_str limit =
		is_negative ? SFS_STR("9223372036854775808") : SFS_STR("18446744073709551615");

	if (number.len < limit.len)
		return is_negative && sfs_str_is(number, "0");
	return sfs_str_span(number, SFS_DIGITS) == number.len &&
	       (number.len > limit.len || memcmp(number.data, limit.data, limit.len) > 0);
}

enum suspect {
	ZERO = 1,   /* may have been -0 */
	EXTREME = 2 /* may have been clamped */
};

/* The kinds of integer in a tree that its text may have spelt otherwise. */
static unsigned find_suspects(const json_object *value)
{
	const json_type type = json_object_get_type(value);
	unsigned found = 0;

	if (type == json_type_int) {
		const int64_t number = json_object_get_int64(value);

		return !number ? ZERO : number == INT64_MIN || number == INT64_MAX ? EXTREME : 0;
	}
	if (type == json_type_object)
		SFS_JSON_MEMBERS (member, value)
			found |= find_suspects(sfs_json_value(member));
	if (type == json_type_array)
		SFS_JSON_EACH (item, value)
			found |= find_suspects(item);
	return found;
}

/* Looks without regard to strings, but passes over dates and ids. */
static bool may_have_minus_zero(struct sfs_str text)
{
	const char *end = text.data + text.len;

	for (const char *at = text.data; (at = memchr(at, '-', (size_t)(end - at))) && ++at < end;)
		if (*at == '0' && (at == text.data + 1 || !isalnum((unsigned char)at[-2])))
			return true;
	return false;
}

/*
 * json-c remembers how a decimal was spelt, but not an integer. So an integer that it would change
 * gains a final point, which no number in valid JSON has, and sfs_json_spelling() takes off again.
 */
static struct sfs_str mend_integers(struct sfs_buf *copy, struct sfs_str text)
{
	size_t copied = 0;

	for (size_t at = 0, len; at < text.len; at += SFS_MAX(len, 1)) {
		const struct sfs_str rest = sfs_str_skip(text, at);
		const bool is_string = rest.data[0] == '"' || rest.data[0] == '\'';

		len = is_string ? sfs_json_quoted_len(rest)
				: sfs_str_span(rest, SFS_DIGITS "-+.eE");
		if (!is_string && is_lossy_integer(sfs_str_head(rest, len))) {
			sfs_buf_add(copy, text.data + copied, at + len - copied);
			sfs_buf_putc(copy, '.');
			copied = at + len;
		}
	}
	if (copied)
		sfs_buf_add_str(copy, sfs_str_skip(text, copied));
	return copied ? sfs_buf_str(copy) : text;
}

/* In strict mode, json-c refuses integers beyond 64 bits from 0.17, and all but ASCII in 0.18. */
static bool may_be_too_strict(json_tokener *tokener)
{
	const enum json_tokener_error fault = json_tokener_get_error(tokener);

	return json_c_version_num() >= JSON_C_0_17 && (fault == json_tokener_error_parse_number ||
						       fault == json_tokener_error_parse_string);
}

static json_object *parse_with(json_tokener *tokener, int flags, struct sfs_str text, size_t *used)
{
	json_tokener_reset(tokener);
	tokener->high_surrogate = 0; /* a reset keeps the half of a pair that damage cut off */
	json_tokener_set_flags(tokener, flags | JSON_TOKENER_ALLOW_TRAILING_CHARS);

	json_object *value = json_tokener_parse_ex(tokener, text.data, (int)text.len);

	*used = json_tokener_get_parse_end(tokener);
	if (json_tokener_get_error(tokener) == json_tokener_continue && text.len < SFS_RECORD_MAX)
		value = json_tokener_parse_ex(tokener, " ", 1); /* ends a bare number or word */
	return value;
}

/*
 * Parses the first value of `text`, and gives the bytes that it used. Only those are searched for
 * what json-c misreads, since many more values may follow.
 */
static json_object *feed(json_tokener *tokener, struct sfs_str text, size_t *used)
{
	json_object *value = parse_with(tokener, JSON_TOKENER_STRICT, text, used);
	struct sfs_buf copies[2] = { 0 };

	if (may_be_too_strict(tokener))
		value = parse_with(tokener, 0, text, used);
	if (!value)
		return NULL;

	struct sfs_str mended = mend_pairs(&copies[0], sfs_str_head(text, *used));
	const unsigned suspects = find_suspects(value);

	if (suspects & EXTREME || (suspects && may_have_minus_zero(mended)))
		mended = mend_integers(&copies[1], mended);
	if (mended.data == text.data)
		return value;
	json_object_put(value);
	value = parse_with(tokener, 0, mended, &(size_t){ 0 });
	sfs_buf_release(&copies[0]);
	sfs_buf_release(&copies[1]);
	return value;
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

json_object *sfs_json_get(const json_object *object, const char *key)
{
	json_object *value = NULL;

	if (sfs_json_is_object(object) && json_object_object_length(object) > FEW_MEMBERS) {
		json_object_object_get_ex(object, key, &value);
		return value;
	}
	SFS_JSON_MEMBERS (member, object)
		if (*sfs_json_key(member) == *key && !strcmp(sfs_json_key(member), key))
			return sfs_json_value(member);
	return NULL;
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

struct sfs_str sfs_json_spelling(const json_object *value)
{
	struct sfs_str spelling = { 0 };

	if (json_object_is_type(value, json_type_double))
		spelling = sfs_str(json_object_get_userdata((json_object *)value));
	sfs_str_take_end(&spelling, ".");
	return spelling;
}

bool sfs_json_is_integer(const json_object *value)
{
	return json_object_is_type(value, json_type_int) ||
	       is_lossy_integer(sfs_json_spelling(value));
}

/* For two values that json-c takes for equal. It compares long integers only as doubles. */
static bool have_same_integers(const json_object *a, const json_object *b)
{
	SFS_JSON_MEMBERS (member, a)
		if (!have_same_integers(sfs_json_value(member),
					sfs_json_get(b, sfs_json_key(member))))
			return false;
	for (size_t i = 0; i < sfs_json_count(a); i++)
		if (!have_same_integers(sfs_json_at(a, i), sfs_json_at(b, i)))
			return false;
	return !(sfs_json_is_integer(a) || sfs_json_is_integer(b)) ||
	       sfs_str_equal(sfs_json_spelling(a), sfs_json_spelling(b));
}

bool sfs_json_equal(const json_object *a, const json_object *b)
{
	return json_object_equal((json_object *)a, (json_object *)b) && have_same_integers(a, b);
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

	if (sfs_json_is_integer(value))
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
