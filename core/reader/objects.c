#include "core/reader/objects.h"

#include <ctype.h>
#include <inttypes.h>

#include "core/base/error.h"
#include "core/base/limits.h"
#include "core/base/utf8.h"

#define BETWEEN_OBJECTS "[], \t\r\n" SFS_UTF8_BOM

enum {
	STRANGERS_MAX = 8 /* objects without the member at the start, before the file is given up */
};

enum shape {
	CUT_SHORT,
	WHOLE,
	BROKEN
};

/* Checking the grammar is what stops one lost quote or brace from taking the rest of the file. */
struct walk {
	enum {
		VALUE,
		KEY,
		COLON,
		COMMA
	} expected;
	char closers[SFS_NESTING_MAX];
	size_t depth, len;
	enum shape shape;
	bool has_member;
};

static bool is_in_word(char c)
{
	return isalnum((unsigned char)c) || c == '-' || c == '+' || c == '.';
}

/* Gives the length of the token that `text` starts with, or 0 if it has no place there. */
static size_t take_token(struct walk *walk, struct sfs_str text, const char *member)
{
	const char c = *text.data;
	size_t len = 1;

	if (c == '"' && walk->expected <= KEY) {
		len = sfs_json_quoted_len(text);
		if (walk->expected == KEY && walk->depth == 1 && len > 2)
			walk->has_member |=
				sfs_str_is((struct sfs_str){ text.data + 1, len - 2 }, member);
		walk->expected = walk->expected == KEY ? COLON : COMMA;
	} else if (c == ':' && walk->expected == COLON) {
		walk->expected = VALUE;
	} else if (c == ',' && walk->expected == COMMA) {
		walk->expected = walk->closers[walk->depth - 1] == '}' ? KEY : VALUE;
	} else if ((c == '{' || c == '[') && walk->expected == VALUE &&
		   walk->depth < SFS_NESTING_MAX) {
		walk->closers[walk->depth++] = c == '{' ? '}' : ']';
		walk->expected = c == '{' ? KEY : VALUE;
	} else if (walk->depth && c == walk->closers[walk->depth - 1] && walk->expected != COLON) {
		walk->depth--;
		walk->expected = COMMA;
	} else if (is_in_word(c) && walk->expected == VALUE) {
		while (len < text.len && is_in_word(text.data[len]))
			len++;
		walk->expected = COMMA;
	} else if (!isspace((unsigned char)c)) {
		return 0;
	}
	return len;
}

/* `text` starts with a brace. */
static struct walk walk_object(struct sfs_str text, const char *member)
{
	struct walk walk = { VALUE };

	while (walk.len < text.len && walk.shape == CUT_SHORT) {
		const size_t len = take_token(&walk, sfs_str_skip(text, walk.len), member);

		walk.len += len;
		walk.shape = !len ? BROKEN : walk.depth ? CUT_SHORT : WHOLE;
	}
	return walk;
}

bool sfs_first_object_has(struct sfs_str text, const char *member)
{
	text = sfs_str_skip(text, sfs_str_span(text, BETWEEN_OBJECTS));
	return sfs_str_starts(text, "{") && walk_object(text, member).has_member;
}

struct finder {
	const struct sfs_input *input;
	const struct sfs_object_search *search;
	struct sfs_buf bytes;
	uint64_t start; /* of `bytes` in the file */
	size_t at;	/* in `bytes` */
	size_t found, strangers;
	bool has_ended, is_in_damage;
	int err;
};

static void note_damage(struct finder *self, const char *what)
{
	if (self->is_in_damage)
		return;

	char *cause = sfs_sprintf("byte %" PRIu64 ": %s", self->start + self->at, what);

	self->search->damaged(self->search->context, cause);
	self->is_in_damage = true;
	free(cause);
}

/* At least doubles what is pending, so that a long object is not walked many times. */
static void read_more(struct finder *self)
{
	sfs_buf_drop_front(&self->bytes, self->at);
	self->start += self->at;
	self->at = 0;

	const size_t pending = self->bytes.len;
	const size_t len = SFS_MIN(SFS_MAX(pending, SFS_MIB), SFS_RECORD_MAX - pending);

	self->err = self->input->read(self->input->state, &self->bytes, self->start + pending, len);
	self->has_ended = self->err || self->bytes.len < pending + len;
	if (!self->start && sfs_is_utf16(sfs_buf_str(&self->bytes))) {
		self->err = sfs_fail(ENOTSUP, "it is UTF-16; use the file as it was downloaded");
		self->has_ended = true;
		sfs_buf_clear(&self->bytes);
	}
}

static void take_whole(struct finder *self, struct sfs_str object, bool has_member)
{
	if (has_member) {
		self->search->found(self->search->context, self->start + self->at, object);
		self->found++;
		self->is_in_damage = false;
	} else if (!self->is_in_damage) {
		char *what = sfs_sprintf("a conversation has no \"%s\"", self->search->member);

		note_damage(self, what);
		self->is_in_damage = false;
		self->strangers++;
		free(what);
	}
	self->at += object.len;
}

static void take_object(struct finder *self, struct sfs_str rest)
{
	const struct walk walk = walk_object(rest, self->search->member);

	if (walk.shape == WHOLE) {
		take_whole(self, sfs_str_head(rest, walk.len), walk.has_member);
	} else if (walk.shape == CUT_SHORT && !self->has_ended && rest.len < SFS_RECORD_MAX) {
		read_more(self);
	} else {
		note_damage(self, walk.shape == BROKEN ? "a conversation is not valid JSON"
				  : self->has_ended    ? "a conversation is cut short"
						       : "a conversation is longer than the limit");
		self->at++;
	}
}

static void take_filler(struct finder *self, struct sfs_str rest)
{
	const char *brace = memchr(rest.data, '{', rest.len);
	const size_t len = brace ? (size_t)(brace - rest.data) : rest.len;

	if (sfs_str_span(rest, BETWEEN_OBJECTS) < len)
		note_damage(self, "what stands here is no conversation");
	self->at += len;
}

int sfs_find_objects(const struct sfs_input *input, const struct sfs_object_search *search)
{
	struct finder self = { input, search };

	while ((self.at < self.bytes.len || !self.has_ended) &&
	       (self.found || self.strangers < STRANGERS_MAX)) {
		const struct sfs_str rest = sfs_str_skip(sfs_buf_str(&self.bytes), self.at);

		if (!rest.len)
			read_more(&self);
		else if (*rest.data == '{')
			take_object(&self, rest);
		else
			take_filler(&self, rest);
	}
	sfs_buf_release(&self.bytes);
	if (self.err == -EBADMSG)
		search->damaged(search->context, sfs_error_text(self.err));
	else if (self.err)
		return self.err;
	return self.strangers && !self.found
		       ? sfs_fail(ENOMSG,
				  "it is in another format: no conversation in it has \"%s\"",
				  search->member)
		       : 0;
}
