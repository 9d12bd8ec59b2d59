/* What a mask holds, and masking plain text with it. */
#include "core/secrets/private.h"

#include <ctype.h>
#include <stdatomic.h>
#include <stdio.h>

#include "core/base/path.h"
#include "core/base/utf8.h"

enum {
	HINT_MAX = 4,
	BYTES_PER_HINTED = 6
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

/* A home such as /root is a common word too, as in </root> and ../root. */
static bool is_mere_word(struct sfs_str before, struct sfs_str home, struct sfs_str after)
{
	return sfs_str_count(home, '/') == 1 &&
	       (sfs_str_ends(before, ".") ||
		(sfs_str_ends(before, "<") && sfs_str_starts(after, ">")));
}

/* Whether `len` bytes at `at` are a whole path's start. A diff writes a/ or b/ before one. */
static bool starts_path(struct sfs_str text, size_t at, size_t len)
{
	const struct sfs_str after = sfs_str_skip(text, at + len);
	const size_t dot = sfs_str_starts(after, ".");
	const bool is_dashed = !memchr(text.data + at, '/', len) && sfs_str_starts(after, "-") &&
			       !memchr(text.data + at, '\\', len);
	size_t word = 0;

	if (is_mere_word(sfs_str_head(text, at), (struct sfs_str){ text.data + at, len }, after))
		return false;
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

void sfs_note_finding(struct sfs_findings *found, const char *kind, struct sfs_str value)
{
	const struct sfs_str start = sfs_str_trim(value);
	const struct sfs_str hint =
		sfs_utf8_clip(start, SFS_MIN((size_t)HINT_MAX, start.len / BYTES_PER_HINTED));
	struct sfs_finding finding = { kind, .key = sfs_hash(0, value) };

	snprintf(finding.hint.text, sizeof(finding.hint.text), "%.*s…", SFS_STR_ARG(hint));
	SFS_PUSH(found, finding);
}

bool sfs_mask_part(struct sfs_buf *part, size_t at, const struct sfs_searched *searched,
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
			sfs_note_finding(
				found, match->kind,
				(struct sfs_str){ searched->whole.data + from, to - from });
		at = to;
	}
	if (masked.len)
		sfs_buf_add(&masked, searched->whole.data + at, end - at);

	const bool had_secret = replace(part, masked);

	return mask_homes(part, mask) || had_secret;
}

struct sfs_searched sfs_mask_search(struct sfs_str text, const struct sfs_mask *mask)
{
	struct sfs_searched searched = { text };

	sfs_find_secrets(&searched.matches, mask->finder, text);
	return searched;
}

bool sfs_mask_text(struct sfs_buf *text, const struct sfs_mask *mask, struct sfs_findings *found)
{
	const struct sfs_searched searched = sfs_mask_search(sfs_buf_str(text), mask);
	const bool changed = sfs_mask_part(text, 0, &searched, mask, found);

	free(searched.matches.items);
	return changed;
}

void sfs_mask_joined(struct sfs_buf *line, const struct sfs_mask *mask, struct sfs_findings *found)
{
	struct sfs_searched searched = { sfs_buf_str(line) };

	sfs_find_secrets_in_joined(&searched.matches, mask->finder, searched.whole);
	sfs_mask_part(line, 0, &searched, mask, found);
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
