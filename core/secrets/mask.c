#include "core/secrets/mask.h"

#include <ctype.h>
#include <stdatomic.h>
#include <stdio.h>

#include "core/base/path.h"
#include "core/base/utf8.h"
#include "core/secrets/find.h"

enum {
	HINT_MAX = 4,
	BYTES_PER_HINTED = 6,
	CONTEXT_MAX = 200
};

struct sfs_mask {
	atomic_uint owners;
	struct sfs_finder *finder; /* that of `base`, if there is one */
	struct sfs_mask *base;
	struct sfs_strings homes;
};

/* The start of `dir` if that is where some system has its users' homes; else nothing. */
static struct sfs_str home_of(const char *dir)
{
	static const char *const places[] = { "/home/",	       "/Users/",     "/var/home/",
					      "/mnt/c/Users/", "C:\\Users\\", "c:\\Users\\",
					      "C:/Users/",     "c:/Users/" };
	const struct sfs_str whole = sfs_str(dir);

	for (size_t i = 0; i < SFS_COUNT(places); i++) {
		struct sfs_str rest = whole;

		if (sfs_str_take(&rest, places[i]) && strcspn(rest.data, "/\\"))
			return sfs_str_head(whole, strlen(places[i]) + strcspn(rest.data, "/\\"));
	}
	return SFS_STR("");
}

static void add_home(struct sfs_mask *mask, struct sfs_str dir)
{
	while (sfs_str_take_end(&dir, "/"))
		continue;

	char *home = sfs_strndup(dir.data, dir.len);

	if (*home)
		sfs_strings_add_once(&mask->homes, home);

	/* Agents name a project's folder after its path: /home/me/app becomes -home-me-app. */
	for (char *at = home; (at = strpbrk(at, "/\\:."));)
		*at = '-';
	if (sfs_str_count(sfs_str(home), '-') > 1)
		sfs_strings_add_once(&mask->homes, home);
	free(home);
}

struct sfs_mask *sfs_mask_new(const json_object *settings, const char *cwd)
{
	struct sfs_mask *mask = sfs_alloc(sizeof(*mask));
	char *own = sfs_path_absolute("~");

	atomic_init(&mask->owners, 1);
	mask->finder = sfs_finder_new(settings);
	add_home(mask, sfs_str(own));
	add_home(mask, home_of(cwd));
	free(own);
	return mask;
}

struct sfs_mask *sfs_mask_for(struct sfs_mask *base, const char *cwd)
{
	struct sfs_mask *mask = sfs_alloc(sizeof(*mask));

	atomic_init(&mask->owners, 1);
	mask->base = sfs_mask_hold(base);
	mask->finder = base->finder;
	sfs_strings_add_all(&mask->homes, &base->homes);
	add_home(mask, home_of(cwd));
	return mask;
}

struct sfs_mask *sfs_mask_hold(struct sfs_mask *mask)
{
	if (mask)
		atomic_fetch_add(&mask->owners, 1);
	return mask;
}

uint64_t sfs_masking_key(const json_object *settings)
{
	json_object *copy = sfs_json_copy(sfs_json_get(settings, "secrets"));
	char *rules = sfs_json_print(copy); /* printing writes into an object */
	char *home = sfs_path_absolute("~");
	const uint64_t key = sfs_hash(sfs_key(home), sfs_str(rules));

	json_object_put(copy);
	free(rules);
	free(home);
	return key;
}

void sfs_mask_drop(struct sfs_mask *mask)
{
	if (!mask || atomic_fetch_sub(&mask->owners, 1) != 1)
		return;
	if (!mask->base)
		sfs_finder_free(mask->finder);
	sfs_mask_drop(mask->base);
	sfs_strings_release(&mask->homes);
	free(mask);
}

static bool is_in_name(char c)
{
	return isalnum((unsigned char)c) || c == '_' || c == '-' || !isascii(c);
}

/* Whether `len` bytes at `at` are a whole path's start. A diff writes a/ or b/ before one. */
static bool starts_path(struct sfs_str text, size_t at, size_t len)
{
	const struct sfs_str after = sfs_str_skip(text, at + len);
	const size_t dot = sfs_str_starts(after, ".");
	const bool is_dashed = !memchr(text.data + at, '/', len) && sfs_str_starts(after, "-") &&
			       !memchr(text.data + at, '\\', len);
	size_t word = 0;

	while (word < SFS_MIN(at, 3) && isalnum((unsigned char)text.data[at - 1 - word]))
		word++;
	return word < 3 && (is_dashed || after.len <= dot || !is_in_name(after.data[dot]));
}

static void add_without_home(struct sfs_buf *out, struct sfs_str text, const char *home)
{
	const size_t len = strlen(home);
	size_t copied = 0;

	for (const char *at = text.data;
	     (at = memmem(at, text.len - (size_t)(at - text.data), home, len)); at += len) {
		const size_t start = (size_t)(at - text.data);

		if (starts_path(text, start, len)) {
			sfs_buf_add(out, text.data + copied, start - copied);
			sfs_buf_putc(out, '~');
			copied = start + len;
		}
	}
	if (copied)
		sfs_buf_add_str(out, sfs_str_skip(text, copied));
}

/* Puts `other` in the place of `text`, unless it is empty. */
static bool replace(struct sfs_buf *text, struct sfs_buf other)
{
	if (!other.len)
		return false;
	sfs_buf_release(text);
	*text = other;
	return true;
}

static bool mask_homes(struct sfs_buf *text, const struct sfs_mask *mask)
{
	bool changed = false;

	SFS_EACH (home, &mask->homes) {
		struct sfs_buf shorter = { 0 };

		add_without_home(&shorter, sfs_buf_str(text), *home);
		changed |= replace(text, shorter);
	}
	return changed;
}

static void note_finding(struct sfs_findings *found, const char *kind, struct sfs_str value)
{
	const struct sfs_str start = sfs_str_trim(value);
	const struct sfs_str hint =
		sfs_utf8_clip(start, SFS_MIN((size_t)HINT_MAX, start.len / BYTES_PER_HINTED));
	struct sfs_finding finding = { kind, .key = sfs_hash(0, value) };

	snprintf(finding.hint.text, sizeof(finding.hint.text), "%.*s…", SFS_STR_ARG(hint));
	SFS_PUSH(found, finding);
}

/* A text that was searched together with what stands around it. */
struct searched {
	struct sfs_str whole;
	struct sfs_matches matches;
};

/* Masks `part`, a copy of what `searched` has from `at` on. */
static bool mask_part(struct sfs_buf *part, size_t at, const struct searched *searched,
		      const struct sfs_mask *mask, struct sfs_findings *found)
{
	const size_t end = at + part->len;
	struct sfs_buf masked = { 0 };

	SFS_EACH (match, &searched->matches) {
		const size_t from = SFS_MAX(match->span.start, at);
		const size_t to = SFS_MIN(match->span.end, end);

		if (from >= end)
			break;
		if (from >= to)
			continue;
		sfs_buf_add(&masked, searched->whole.data + at, from - at);
		sfs_buf_printf(&masked, "[redacted:%s]", match->kind);
		if (found)
			note_finding(found, match->kind,
				     (struct sfs_str){ searched->whole.data + from, to - from });
		at = to;
	}
	if (masked.len)
		sfs_buf_add(&masked, searched->whole.data + at, end - at);

	const bool had_secret = replace(part, masked);

	return mask_homes(part, mask) || had_secret;
}

static struct searched search(struct sfs_str text, const struct sfs_mask *mask)
{
	struct searched searched = { text };

	sfs_find_secrets(&searched.matches, mask->finder, text);
	return searched;
}

bool sfs_mask_text(struct sfs_buf *text, const struct sfs_mask *mask, struct sfs_findings *found)
{
	const struct searched searched = search(sfs_buf_str(text), mask);
	const bool changed = mask_part(text, 0, &searched, mask, found);

	free(searched.matches.items);
	return changed;
}

void sfs_mask_joined(struct sfs_buf *line, const struct sfs_mask *mask, struct sfs_findings *found)
{
	struct searched searched = { sfs_buf_str(line) };

	sfs_find_secrets_in_joined(&searched.matches, mask->finder, searched.whole);
	mask_part(line, 0, &searched, mask, found);
	free(searched.matches.items);
}

bool sfs_mask_string(char **text, const struct sfs_mask *mask, struct sfs_findings *found)
{
	const size_t len = sfs_str(*text).len;
	struct sfs_buf buf = { *text, len, len + 1 };
	const bool changed = len && sfs_mask_text(&buf, mask, found);

	*text = buf.data;
	return changed;
}

/*
 * A string in JSON is known for a secret by its key, or by the strings before it in a command's
 * arguments. So it is searched as it would stand in text: between `before` and `after`.
 */
struct context {
	struct sfs_str before, after;
};

static bool mask_leaf(json_object *value, struct context context, const struct sfs_mask *mask,
		      struct sfs_findings *found)
{
	const struct sfs_str own = sfs_json_as_str(value);
	struct sfs_buf whole = { 0 };
	struct sfs_buf text = { 0 };

	if (own.len > CONTEXT_MAX && sfs_str_contains(own, "\n"))
		context = (struct context){ 0 };
	sfs_buf_add_str(&whole, context.before);
	sfs_buf_add_str(&whole, own);
	sfs_buf_add_str(&whole, context.after);
	sfs_buf_add_str(&text, own);

	struct searched searched = search(sfs_buf_str(&whole), mask);

	/* The context may hide what the string is alone, as from a pattern that starts with ^. */
	const bool in_context = searched.matches.count || !context.before.len;
	bool changed = in_context && mask_part(&text, context.before.len, &searched, mask, found);

	if (context.before.len)
		changed |= sfs_mask_text(&text, mask, found);
	if (changed)
		json_object_set_string_len(value, text.data, (int)text.len);
	free(searched.matches.items);
	sfs_buf_release(&whole);
	sfs_buf_release(&text);
	return changed;
}

/* An array may be the lines of a file, and a private key has many. */
static bool mask_lines(json_object *array, const struct sfs_mask *mask, struct sfs_findings *found)
{
	struct sfs_buf whole = { 0 };
	size_t at = 0;

	SFS_JSON_EACH (element, array) {
		sfs_buf_add_str(&whole, sfs_json_as_str(element));
		sfs_buf_putc(&whole, '\n');
	}

	const struct searched all = search(sfs_buf_str(&whole), mask);
	struct searched rest = all; /* with the matches that reach beyond `at` */
	bool changed = false;

	SFS_JSON_EACH (element, array) {
		const struct sfs_str own = sfs_json_as_str(element);
		const size_t next = at + own.len + 1;
		struct sfs_buf line = { 0 };

		sfs_buf_add_str(&line, own);
		if (mask_part(&line, at, &rest, mask, NULL)) {
			json_object_set_string_len(element, line.data, (int)line.len);
			changed = true;
		}
		at = next;
		for (; rest.matches.count && rest.matches.items->span.end <= at;
		     rest.matches.count--)
			rest.matches.items++;
		sfs_buf_release(&line);
	}
	SFS_EACH (match, &all.matches)
		if (found)
			note_finding(found, match->kind,
				     sfs_str_skip(sfs_str_head(all.whole, match->span.end),
						  match->span.start));
	free(all.matches.items);
	sfs_buf_release(&whole);
	return changed;
}

static bool mask_value(json_object *value, struct context context, const struct sfs_mask *mask,
		       struct sfs_findings *found);

static bool mask_elements(json_object *array, struct context context, const struct sfs_mask *mask,
			  struct sfs_findings *found)
{
	struct sfs_buf words = { 0 };
	bool changed = mask_lines(array, mask, found);

	SFS_JSON_EACH (element, array) {
		if (words.len)
			context = (struct context){ sfs_buf_str(&words) };
		changed |= mask_value(element, context, mask, found);
		if (words.len > CONTEXT_MAX)
			sfs_buf_drop_front(&words, words.len - CONTEXT_MAX);
		if (sfs_json_is_string(element)) {
			sfs_buf_add_str(&words,
					sfs_str_head(sfs_json_as_str(element), CONTEXT_MAX));
			sfs_buf_putc(&words, ' ');
		}
	}
	sfs_buf_release(&words);
	return changed;
}

/* A password of digits may be written as a number. Masked, it is a string. */
static bool mask_member(json_object *object, const char *key, struct context context,
			const struct sfs_mask *mask, struct sfs_findings *found)
{
	json_object *value = sfs_json_get(object, key);

	if (!json_object_is_type(value, json_type_int))
		return mask_value(value, context, mask, found);

	json_object *digits = json_object_new_string(json_object_get_string(value));
	const bool changed = mask_leaf(digits, context, mask, found);

	if (changed)
		json_object_object_add(object, key, json_object_get(digits));
	json_object_put(digits);
	return changed;
}

static bool mask_members(json_object *object, const struct sfs_mask *mask,
			 struct sfs_findings *found)
{
	struct sfs_strings renames = { 0 }; /* old and new keys, in turn */
	struct sfs_buf before = { 0 };
	bool changed = false;

	SFS_JSON_MEMBERS (member, object) {
		const char *text = sfs_json_as_text(sfs_json_value(member));
		const char *quote = !strchr(text, '"') ? "\"" : strchr(text, '\'') ? "`" : "'";
		char *key = sfs_strdup(sfs_json_key(member));

		sfs_buf_clear(&before);
		sfs_buf_printf(&before, "\"%s\": %s", key, quote);
		changed |= mask_member(object, key,
				       (struct context){ sfs_buf_str(&before), sfs_str(quote) },
				       mask, found);
		if (sfs_mask_string(&key, mask, found)) {
			sfs_strings_add(&renames, sfs_json_key(member));
			sfs_strings_add(&renames, key);
		}
		free(key);
	}
	for (size_t i = 0; i < renames.count; i += 2) {
		json_object *value = json_object_get(sfs_json_get(object, renames.items[i]));

		json_object_object_del(object, renames.items[i]);
		json_object_object_add(object, renames.items[i + 1], value);
		changed = true;
	}
	sfs_strings_release(&renames);
	sfs_buf_release(&before);
	return changed;
}

static bool mask_value(json_object *value, struct context context, const struct sfs_mask *mask,
		       struct sfs_findings *found)
{
	if (sfs_json_is_string(value))
		return mask_leaf(value, context, mask, found);
	return sfs_json_is_array(value) ? mask_elements(value, context, mask, found)
					: mask_members(value, mask, found);
}

bool sfs_mask_json(char **text, const struct sfs_mask *mask, struct sfs_findings *found)
{
	json_object *value;

	if (!*text || sfs_json_parse(&value, sfs_str(*text)))
		return sfs_mask_string(text, mask, found);

	const bool changed = mask_value(value, (struct context){ 0 }, mask, found);

	if (changed) {
		free(*text);
		*text = sfs_json_print(value);
	}
	json_object_put(value);
	return changed;
}

static bool mask_state(struct sfs_buf *content, const struct sfs_mask *mask,
		       struct sfs_findings *found)
{
	char *text = sfs_buf_detach(content);
	const bool changed = sfs_mask_json(&text, mask, found);

	sfs_buf_add_str(content, sfs_str(text));
	free(text);
	return changed;
}

/* `said` and what the model never saw are parts of the content, and are masked as there. */
static bool mask_content(struct sfs_message *message, const struct sfs_mask *mask,
			 struct sfs_findings *found)
{
	const struct searched searched = search(sfs_buf_str(&message->content), mask);
	const size_t seen = sfs_message_seen(message).len;
	const char *said = message->said.len ? memmem(searched.whole.data, searched.whole.len,
						      message->said.data, message->said.len)
					     : NULL;
	struct sfs_buf unseen = { 0 };
	bool changed = said && mask_part(&message->said, (size_t)(said - searched.whole.data),
					 &searched, mask, NULL);

	changed |= sfs_mask_text(&message->said, mask, found);
	if (message->unseen) {
		sfs_buf_add_str(&unseen, sfs_str_skip(searched.whole, seen));
		mask_part(&unseen, seen, &searched, mask, NULL);
	}
	changed |= mask_part(&message->content, 0, &searched, mask, found);
	message->unseen = (uint32_t)SFS_MIN(unseen.len, message->content.len);
	sfs_buf_release(&unseen);
	free(searched.matches.items);
	return changed;
}

static bool mask_attachment(struct sfs_attachment *attachment, const struct sfs_mask *mask,
			    struct sfs_findings *found)
{
	const struct sfs_str bytes = sfs_buf_str(&attachment->data);
	/* Text need not be UTF-8: it may be Latin-1, or cut inside a character. */
	const bool is_text =
		!memchr(bytes.data, '\0', bytes.len) || sfs_utf8_valid_len(bytes) == bytes.len;

	if (!is_text || !sfs_mask_text(&attachment->data, mask, found))
		return false;
	attachment->digest = sfs_digest(sfs_buf_str(&attachment->data));
	attachment->size = attachment->data.len;
	return true;
}

bool sfs_mask_message(struct sfs_message *message, const struct sfs_mask *mask,
		      struct sfs_findings *found)
{
	bool changed = message->role == SFS_STATE ? mask_state(&message->content, mask, found)
						  : mask_content(message, mask, found);

	changed |= sfs_mask_text(&message->reasoning, mask, found);
	changed |= sfs_mask_string(&message->model, mask, found);
	changed |= sfs_mask_string(&message->tool_name, mask, found);
	changed |= sfs_mask_json(&message->extra, mask, found);
	SFS_EACH (call, &message->calls) {
		changed |= sfs_mask_string(&call->name, mask, found);
		changed |= sfs_mask_json(&call->arguments, mask, found);
	}
	SFS_EACH (attachment, &message->attachments)
		changed |= mask_attachment(attachment, mask, found);
	return changed;
}
