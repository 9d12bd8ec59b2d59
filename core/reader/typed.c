#include "core/reader/typed.h"

#include "core/reader/corrections.h"

enum {
	TRAILERS_MAX = 64 /* tried in one text, so that many unclosed ones take no square time */
};

/* Moves `*text` past the first `word`, and gives what stood before it. `data` is NULL if none. */
static struct sfs_str take_until(struct sfs_str *text, struct sfs_str word)
{
	const char *at = text->len ? memmem(text->data, text->len, word.data, word.len) : NULL;
	const struct sfs_str before = { at ? text->data : NULL,
					at ? (size_t)(at - text->data) : 0 };

	if (at)
		*text = sfs_str_skip(*text, before.len + word.len);
	return before;
}

struct sfs_str sfs_str_between(struct sfs_str text, const char *opens, const char *closes)
{
	return take_until(&text, sfs_str(opens)).data ? take_until(&text, sfs_str(closes))
						      : (struct sfs_str){ 0 };
}

static bool wraps_whole(struct sfs_str text, const struct sfs_wrapper *wrapper)
{
	return sfs_str_starts(text, wrapper->opens) &&
	       (!wrapper->closes || sfs_str_ends(text, wrapper->closes)) &&
	       (!wrapper->holds || sfs_str_contains(text, wrapper->holds));
}

bool sfs_is_wrapped(struct sfs_str text, const struct sfs_wrapper *wrappers)
{
	text = sfs_str_trim(text);
	for (const struct sfs_wrapper *wrapper = wrappers; wrapper->opens; wrapper++)
		if (!wrapper->is_correction && wraps_whole(text, wrapper))
			return true;
	return false;
}

/* Takes the wrapper off `*text`, which it opens, and gives its inside. `data` is NULL if unclosed.
 */
static struct sfs_str take_inside(struct sfs_str *text, const struct sfs_wrapper *wrapper)
{
	struct sfs_str rest = sfs_str_skip(*text, wrapper->closes ? strlen(wrapper->opens) : 1);
	struct sfs_buf closes = { 0 };

	if (wrapper->closes) {
		sfs_buf_puts(&closes, wrapper->closes);
	} else {
		const size_t len = sfs_str_span(rest, SFS_LETTERS SFS_DIGITS "-_:");

		sfs_buf_printf(&closes, "</%.*s>", SFS_STR_ARG(sfs_str_head(rest, len)));
		take_until(&rest, SFS_STR(">"));
	}

	const struct sfs_str inside = take_until(&rest, sfs_buf_str(&closes));

	if (inside.data)
		*text = rest;
	sfs_buf_release(&closes);
	return inside;
}

struct unwrapping {
	struct sfs_buf *typed, *injected;
	const struct sfs_wrapper *wrappers;
};

/* Takes one wrapper off the start of `*text`. After typed words, it has to end its line. */
static bool take_wrapper(const struct unwrapping *self, struct sfs_str *text, bool follows_words)
{
	for (const struct sfs_wrapper *wrapper = self->wrappers; text->data && wrapper->opens;
	     wrapper++) {
		struct sfs_str rest = *text;

		if (wrapper->wraps == SFS_WRAPS_ALL) {
			if (follows_words || !wraps_whole(*text, wrapper))
				continue;
			sfs_add_paragraph(self->injected, *text);
			*text = sfs_str_skip(*text, text->len);
			return true;
		}

		if (!sfs_str_starts(*text, wrapper->opens))
			continue;

		const struct sfs_str inside = take_inside(&rest, wrapper);

		if (!inside.data || (wrapper->holds && !sfs_str_contains(inside, wrapper->holds)) ||
		    (follows_words && rest.len && !sfs_str_span(rest, "\r\n<")))
			continue;
		if (wrapper->wraps == SFS_WRAPS_TYPED)
			sfs_add_paragraph(self->typed, sfs_str_trim(inside));
		else
			sfs_add_paragraph(self->injected,
					  sfs_str_head(*text, text->len - rest.len));
		*text = sfs_str_trim(rest);
		return true;
	}
	return false;
}

static bool opens_part(struct sfs_str text, const struct sfs_wrapper *wrappers)
{
	for (const struct sfs_wrapper *wrapper = wrappers; wrapper->opens; wrapper++)
		if (wrapper->wraps != SFS_WRAPS_ALL && sfs_str_starts(text, wrapper->opens))
			return true;
	return false;
}

/* Where the wrappers start that end `text`. One that is followed by more words is a quotation. */
static size_t find_trailers(struct sfs_str text, const struct sfs_wrapper *wrappers)
{
	struct sfs_buf dropped = { 0 };
	const struct unwrapping trial = { &dropped, &dropped, wrappers };
	struct sfs_str rest = text;
	size_t start = text.len;

	for (int tries = 0;
	     start == text.len && tries < TRAILERS_MAX && take_until(&rest, SFS_STR("\n")).data;) {
		struct sfs_str after = rest;

		tries += opens_part(rest, wrappers);
		while (take_wrapper(&trial, &after, true))
			sfs_buf_clear(&dropped);
		if (!after.len)
			start = text.len - rest.len;
	}
	sfs_buf_release(&dropped);
	return start;
}

bool sfs_unwrap(struct sfs_buf *typed, struct sfs_buf *injected, struct sfs_str text,
		const struct sfs_wrapper *wrappers)
{
	const struct unwrapping self = { typed, injected, wrappers };
	struct sfs_str rest = sfs_str_trim(text);
	bool is_wrapped = false;

	while (rest.len && take_wrapper(&self, &rest, false))
		is_wrapped = true;

	const size_t words = find_trailers(rest, wrappers);

	is_wrapped |= words < rest.len;
	sfs_add_paragraph(typed, is_wrapped ? sfs_str_trim(sfs_str_head(rest, words)) : text);
	for (rest = sfs_str_skip(rest, words); rest.len && take_wrapper(&self, &rest, true);)
		continue;
	return is_wrapped;
}

sfs_id sfs_conversation_append_unwrapped(struct sfs_conversation *conversation,
					 struct sfs_message *message,
					 const struct sfs_wrapper *wrappers)
{
	struct sfs_message injected = { .kind = SFS_INJECTED, .time = message->time };
	struct sfs_buf typed = { 0 };

	if (message->role == SFS_USER && (!message->kind || message->kind == SFS_INJECTED) &&
	    sfs_unwrap(&typed, &injected.content, sfs_buf_str(&message->content), wrappers)) {
		const bool has_words = typed.len || (message->attachments.count && !message->kind);

		sfs_conversation_correct(conversation, message);
		message->kind = has_words ? SFS_PLAIN : SFS_INJECTED;
		if (has_words) {
			sfs_buf_clear(&message->content);
			sfs_buf_add_str(&message->content, sfs_buf_str(&typed));
		}
		injected.id = sfs_split_id(message->id, SFS_INJECTED);
		if (has_words && injected.content.len)
			sfs_conversation_interpose(conversation, &injected);
	}
	sfs_message_release(&injected);
	sfs_buf_release(&typed);
	return sfs_conversation_append(conversation, message);
}

void sfs_result_find_said(struct sfs_message *result, const char *opens, const char *before,
			  const char *after)
{
	struct sfs_str rest = sfs_str_trim(sfs_buf_str(&result->content));

	if (result->role != SFS_TOOL || result->said.len || !sfs_str_take(&rest, opens) ||
	    (before && !take_until(&rest, sfs_str(before)).data))
		return;

	const struct sfs_str words =
		after ? take_until(&rest, sfs_str(after)) : (struct sfs_str){ 0 };

	sfs_add_paragraph(&result->said, sfs_str_trim(words.data ? words : rest));
}
