/*
 * What is stepped over is checked as strictly as JSON's grammar has it. Each function here gives
 * the end of what starts at `at`, or NULL to leave the whole text to json-c.
 */
#include "core/base/json_sieve.h"

#include <ctype.h>

#include "core/base/lanes.h"
#include "core/base/limits.h"

enum {
	DEPTH_MAX = 32,
	HEX_DIGITS = 4
};

struct sifting {
	const char *end;
	struct sfs_buf *out;
};

static bool is_at(const struct sifting *self, const char *at, char c)
{
	return at && at < self->end && *at == c;
}

static const char *pass_blanks(const struct sifting *self, const char *at)
{
	while (at && at < self->end && (unsigned char)*at <= ' ' && *at && strchr(" \t\r\n", *at))
		at++;
	return at;
}

static const char *pass_escape(const struct sifting *self, const char *at)
{
	if (++at == self->end || !*at || !strchr("\\\"/bfnrtu", *at))
		return NULL;
	if (*at++ != 'u')
		return at;
	for (int left = HEX_DIGITS; left; left--)
		if (at == self->end || !isxdigit((unsigned char)*at++))
			return NULL;
	return at;
}

/* Stops at the closing quote, a control character, or an escape other than \n, \t and \". */
static const char *pass_plain(const struct sifting *self, const char *at)
{
	const char *const start = at;

	for (; self->end - at > SFS_LANES; at += SFS_LANES) {
		const sfs_lanes bytes = sfs_lanes_at(at);
		const sfs_lanes next = sfs_lanes_at(at + 1);
		const sfs_lanes stops =
			((bytes == '"') & (sfs_lanes_at(at - 1) != '\\')) |
			((bytes == '\\') & (next != 'n') & (next != 't') & (next != '"')) |
			((bytes & ~0x1f) == 0);

		if (sfs_any_lane(stops))
			return at + sfs_first_lane(stops);
	}
	return at + (at > start && at[-1] == '\\');
}

static const char *pass_string(const struct sifting *self, const char *at)
{
	if (!is_at(self, at++, '"'))
		return NULL;
	while (at) {
		if (at[-1] != '\\') /* the lanes would take that for the start of an escape */
			at = pass_plain(self, at);
		if (at == self->end || (unsigned char)*at < ' ')
			return NULL;
		if (*at == '"')
			return at + 1;
		at = *at == '\\' ? pass_escape(self, at) : at + 1;
	}
	return NULL;
}

static const char *pass_digits(const struct sifting *self, const char *at)
{
	const char *const start = at;

	while (at < self->end && *at >= '0' && *at <= '9')
		at++;
	return at > start ? at : NULL;
}

static const char *pass_number(const struct sifting *self, const char *at)
{
	at += is_at(self, at, '-');
	at = is_at(self, at, '0') ? at + 1 : pass_digits(self, at);
	if (is_at(self, at, '.'))
		at = pass_digits(self, at + 1);
	if (is_at(self, at, 'e') || is_at(self, at, 'E'))
		at = pass_digits(self,
				 at + 1 + (is_at(self, at + 1, '+') || is_at(self, at + 1, '-')));
	return at;
}

static const char *pass_word(const struct sifting *self, const char *at, const char *word)
{
	return sfs_str_starts((struct sfs_str){ at, (size_t)(self->end - at) }, word)
		       ? at + strlen(word)
		       : NULL;
}

static const char *pass_scalar(const struct sifting *self, const char *at)
{
	switch (*at) {
	case '"':
		return pass_string(self, at);
	case 't':
		return pass_word(self, at, "true");
	case 'f':
		return pass_word(self, at, "false");
	case 'n':
		return pass_word(self, at, "null");
	default:
		return pass_number(self, at);
	}
}

static bool is_key(struct sfs_str key, const char *word)
{
	return *word == *key.data && sfs_str_is(key, word);
}

static bool is_kept(const struct sfs_sieve *sieve, struct sfs_str key)
{
	const char *const *listed = sieve->keys;

	while (*listed && !is_key(key, *listed))
		listed++;
	return (*listed != NULL) == sieve->keeps_keys;
}

static const struct sfs_sieve *inner_sieve(const struct sfs_sieve *sieve, struct sfs_str key)
{
	for (const struct sfs_inner_sieve *inner = sieve->inner; inner && inner->key; inner++)
		if (is_key(key, inner->key))
			return inner->sieve;
	return NULL;
}

static const char *pass_value(const struct sifting *self, const char *at,
			      const struct sfs_sieve *sieve, int depth);

/* Adds what stands from `start` to the value at `at`, and what `sieve`, if any, leaves of that. */
static const char *add_item(const struct sifting *self, const char *start, const char *at,
			    const struct sfs_sieve *sieve, int depth)
{
	const bool is_sifted = sieve && (is_at(self, at, '{') || is_at(self, at, '['));
	const char *const end = is_sifted ? at : pass_value(self, at, NULL, depth);

	if (!end)
		return NULL;
	if (!strchr("{[", self->out->data[self->out->len - 1]))
		sfs_buf_putc(self->out, ',');
	sfs_buf_add(self->out, start, (size_t)(end - start));
	return is_sifted ? pass_value(self, at, sieve, depth) : end;
}

static const char *pass_member(const struct sifting *self, const char *start,
			       const struct sfs_sieve *sieve, int depth)
{
	const char *const key_end = pass_string(self, start);
	const char *at = pass_blanks(self, key_end);

	if (!is_at(self, at, ':'))
		return NULL;
	at = pass_blanks(self, at + 1);

	const struct sfs_str key = { start + 1, (size_t)(key_end - start) - 2 };

	if (sieve && memchr(key.data, '\\', key.len))
		return NULL;
	if (sieve && is_kept(sieve, key))
		return add_item(self, start, at, inner_sieve(sieve, key), depth);
	return pass_value(self, at, NULL, depth);
}

static const char *pass_items(const struct sifting *self, const char *at,
			      const struct sfs_sieve *sieve, int depth)
{
	const char closing = *at == '{' ? '}' : ']';

	if (is_at(self, pass_blanks(self, at + 1), closing))
		return pass_blanks(self, at + 1) + 1;
	do {
		at = pass_blanks(self, at + 1);
		if (closing == '}')
			at = pass_member(self, at, sieve, depth);
		else
			at = sieve ? add_item(self, at, at, sieve, depth)
				   : pass_value(self, at, NULL, depth);
		at = pass_blanks(self, at);
	} while (is_at(self, at, ','));
	return is_at(self, at, closing) ? at + 1 : NULL;
}

/* With a sieve, the value is an object or an array, and is added as that leaves it. */
static const char *pass_value(const struct sifting *self, const char *at,
			      const struct sfs_sieve *sieve, int depth)
{
	if (at == self->end || depth == DEPTH_MAX)
		return NULL;
	if (*at != '{' && *at != '[')
		return pass_scalar(self, at);
	if (sieve)
		sfs_buf_putc(self->out, *at);
	at = pass_items(self, at, sieve, depth + 1);
	if (sieve && at)
		sfs_buf_putc(self->out, at[-1]);
	return at;
}

int sfs_json_take_sifted(json_object **out, struct sfs_str *text, const struct sfs_sieve *sieve,
			 struct sfs_buf *scratch)
{
	if (!sfs_str_starts(*text, "{") || text->len >= SFS_RECORD_MAX)
		return sfs_json_take(out, text);
	sfs_buf_clear(scratch);

	const struct sifting self = { text->data + text->len, scratch };
	const char *const end = pass_blanks(&self, pass_value(&self, text->data, sieve, 0));
	struct sfs_str sifted = sfs_buf_str(scratch);

	/* json-c reads on past a value, and may stumble there. */
	if (end != self.end || sfs_json_take(out, &sifted))
		return sfs_json_take(out, text);
	*text = sfs_str_skip(*text, text->len);
	return 0;
}
