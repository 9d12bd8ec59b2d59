#include "core/message/place.h"

#include <ctype.h>
#include <limits.h>

#include "core/base/hash.h"
#include "core/base/limits.h"
#include "core/base/path.h"
#include "core/base/utf8.h"

#define UNKNOWN_CWD "/@cwd"

enum {
	PARTS_MAX = 64,
	HASH_DIGITS = 16
};

static bool has_drive(struct sfs_str path)
{
	return path.len > 1 && isalpha((unsigned char)path.data[0]) && path.data[1] == ':';
}

static bool is_of_windows(const char *path)
{
	return path && (has_drive(sfs_str(path)) || sfs_str_starts(sfs_str(path), "\\\\"));
}

static void add_path(struct sfs_buf *out, const char *given, bool has_backslashes)
{
	char *copy = sfs_strdup(given);
	struct sfs_str path = sfs_str(copy);

	for (char *slash = copy; has_backslashes && (slash = strchr(slash, '\\'));)
		*slash = '/';
	if (!sfs_str_take(&path, "file://"))
		sfs_str_take(&path, "//?");

	const size_t slashes = sfs_str_span(path, "/");
	const bool is_on_drive = has_drive(sfs_str_skip(path, slashes));
	char *letter = copy + (path.data - copy) + slashes;

	if (is_on_drive)
		*letter = (char)toupper((unsigned char)*letter);
	if (slashes || is_on_drive || sfs_str_starts(path, "~/"))
		sfs_buf_clear(out);
	sfs_path_add_parts(out, path);
	free(copy);
}

char *sfs_place_of(const char *cwd, const char *path)
{
	const bool has_backslashes = is_of_windows(cwd) || is_of_windows(path);
	struct sfs_buf place = { 0 };

	add_path(&place, cwd ? cwd : UNKNOWN_CWD, has_backslashes);
	add_path(&place, path, has_backslashes);
	if (!place.len)
		sfs_buf_putc(&place, '/');
	return sfs_buf_detach(&place);
}

/* Git refuses every spelling that some filesystem takes for its own directory. */
static bool is_gits(struct sfs_str part)
{
	struct sfs_str name = { 0 };

	sfs_str_split(&part, ':', &name);
	while (name.len && strchr(". ", name.data[name.len - 1]))
		name.len--;
	return sfs_str_is_nocase(name, ".git") || sfs_str_is_nocase(name, "git~1");
}

static void add_name(struct sfs_buf *out, struct sfs_str part)
{
	struct sfs_buf name = { 0 };
	const struct sfs_str bare = sfs_str_skip(part, sfs_str_span(part, "@"));

	if (is_gits(bare) ||
	    (!out->len && bare.len < part.len && sfs_str_is(bare, &SFS_OUTSIDE[1])))
		sfs_buf_putc(&name, '@');
	for (struct sfs_str rest = part; rest.len; rest = sfs_str_skip(rest, 1)) {
		const unsigned char c = (unsigned char)rest.data[0];

		if (c < ' ')
			sfs_utf8_add(&name, 0x2400 + c); /* its picture */
		else if (c == '/' || c == '\\')
			sfs_buf_puts(&name, c == '/' ? "⧸" : "⧹");
		else
			sfs_buf_putc(&name, (char)c);
	}
	sfs_buf_puts(out, out->len ? "/" : "");
	if (name.len <= NAME_MAX)
		sfs_buf_add_str(out, sfs_buf_str(&name));
	else
		sfs_buf_printf(out, "%.*s-%s",
			       SFS_STR_ARG(sfs_utf8_clip(sfs_buf_str(&name), SFS_NAME_MAX)),
			       sfs_hex(sfs_hash(0, part), HASH_DIGITS).text);
	sfs_buf_release(&name);
}

char *sfs_place_name(const char *top, const char *place)
{
	const char *within = sfs_path_within(place, top);
	struct sfs_str rest = sfs_str(within && *within ? within : place + 1);
	struct sfs_buf name = { 0 };
	struct sfs_str part;

	if (!within || !*within)
		sfs_buf_puts(&name, SFS_OUTSIDE);
	for (int parts = 1; parts < PARTS_MAX && sfs_str_split(&rest, '/', &part); parts++)
		add_name(&name, part);
	if (rest.len)
		add_name(&name, rest);
	return sfs_buf_detach(&name);
}
