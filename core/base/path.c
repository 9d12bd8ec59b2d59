#include "core/base/path.h"

#include <pwd.h>
#include <unistd.h>

#include "core/base/limits.h"
#include "core/base/utf8.h"

char *sfs_path_join(const char *dir, const char *name)
{
	struct sfs_buf path = { 0 };

	sfs_buf_puts(&path, dir);
	if (*name && !sfs_str_ends(sfs_buf_str(&path), "/"))
		sfs_buf_putc(&path, '/');
	sfs_buf_puts(&path, name);
	return sfs_buf_detach(&path);
}

char *sfs_path_parent(const char *path)
{
	const char *slash = strrchr(path, '/');

	if (!slash)
		return sfs_strdup(".");
	return sfs_strndup(path, slash == path ? 1 : (size_t)(slash - path));
}

const char *sfs_path_name(const char *path)
{
	return basename(path); /* GNU's, which changes nothing */
}

void sfs_path_add_parts(struct sfs_buf *out, struct sfs_str path)
{
	for (struct sfs_str part; sfs_str_split(&path, '/', &part);) {
		if (sfs_str_is(part, "..")) {
			const char *slash = out->len ? strrchr(out->data, '/') : NULL;

			sfs_buf_set_len(out, slash ? (size_t)(slash - out->data) : 0);
		} else if (part.len && !sfs_str_is(part, ".")) {
			sfs_buf_putc(out, '/');
			sfs_buf_add_str(out, part);
		}
	}
}

char *sfs_path_absolute(const char *path)
{
	struct sfs_buf absolute = { 0 };
	char *start = NULL;

	if (path[0] == '~' && (!path[1] || path[1] == '/')) {
		start = sfs_path_in_home("");
		path++;
	} else if (path[0] != '/') {
		start = getcwd(NULL, 0);
	}
	sfs_path_add_parts(&absolute, sfs_str(start));
	sfs_path_add_parts(&absolute, sfs_str(path));
	if (!absolute.len)
		sfs_buf_putc(&absolute, '/');
	free(start);
	return sfs_buf_detach(&absolute);
}

const char *sfs_path_within(const char *path, const char *dir)
{
	const size_t len = sfs_same(dir, "/") ? 0 : strlen(dir);

	if (strncmp(path, dir, len) != 0 || (path[len] && path[len] != '/'))
		return NULL;
	return path + len + (path[len] == '/');
}

const char *sfs_env(const char *variable)
{
	const char *value = getenv(variable);

	return value && *value ? value : NULL;
}

char *sfs_path_account_home(void)
{
	struct passwd account;
	struct passwd *found = NULL;
	char strings[4096];

	getpwuid_r(getuid(), &account, strings, sizeof(strings), &found);
	return sfs_strdup(found ? account.pw_dir : "/");
}

char *sfs_path_in_home(const char *relative)
{
	char *home = sfs_env("HOME") ? sfs_strdup(sfs_env("HOME")) : sfs_path_account_home();
	char *path = sfs_path_join(home, relative);

	free(home);
	return path;
}

char *sfs_path_in_xdg(const char *variable, const char *fallback, const char *name)
{
	const char *value = sfs_env(variable);

	/* The XDG specification says to ignore a relative path. */
	if (value && value[0] == '/')
		return sfs_path_join(value, name);

	char *base = sfs_path_in_home(fallback);
	char *path = sfs_path_join(base, name);

	free(base);
	return path;
}

char *sfs_path_safe_name(struct sfs_str text)
{
	struct sfs_buf name = { 0 };

	sfs_utf8_add_line(&name, text, SFS_NAME_MAX);
	sfs_buf_set_len(&name, sfs_utf8_clip(sfs_buf_str(&name), SFS_NAME_MAX).len);
	for (size_t i = 0; i < name.len; i++)
		if (name.data[i] == '/' || (!i && name.data[i] == '.'))
			name.data[i] = '_';
	if (!name.len)
		sfs_buf_putc(&name, '_');
	return sfs_buf_detach(&name);
}
