#include "core/reader/workspace.h"

#include <ctype.h>

#include "core/base/path.h"

/* Takes a %XX off `*text`. False if it does not start with one, or if that stands for NUL. */
static bool take_escape(struct sfs_str *text, uint64_t *byte)
{
	if (text->len < 3 || text->data[0] != '%')
		return false;

	const char digits[] = { (char)tolower((unsigned char)text->data[1]),
				(char)tolower((unsigned char)text->data[2]) };

	if (!sfs_hex_parse((struct sfs_str){ digits, 2 }, 2, byte) || !*byte)
		return false;
	*text = sfs_str_skip(*text, 3);
	return true;
}

char *sfs_uri_path(struct sfs_str uri)
{
	struct sfs_buf path = { 0 };
	struct sfs_str part;

	if (!sfs_str_split(&uri, ':', &part) || !sfs_str_take(&uri, "//") ||
	    !sfs_str_contains(uri, "/"))
		return NULL;
	sfs_str_split(&uri, '/', &part);
	sfs_buf_putc(&path, '/');
	for (uint64_t byte; uri.len;) {
		if (!take_escape(&uri, &byte)) {
			byte = (unsigned char)uri.data[0];
			uri = sfs_str_skip(uri, 1);
		}
		sfs_buf_putc(&path, (char)byte);
	}
	if (path.len > 2 && path.data[2] == ':') /* a drive of Windows */
		sfs_buf_drop_front(&path, 1);
	return sfs_buf_detach(&path);
}

/* Of a window with several folders, the place of the file that lists them is the nearest thing. */
char *sfs_workspace_folder(const json_object *workspace)
{
	const struct sfs_str list = sfs_json_str(workspace, "workspace");

	if (!sfs_str_ends(list, ".code-workspace"))
		return sfs_uri_path(sfs_json_str(workspace, "folder"));

	char *file = sfs_uri_path(list);
	char *folder = file ? sfs_path_parent(file) : NULL;

	free(file);
	return folder;
}
