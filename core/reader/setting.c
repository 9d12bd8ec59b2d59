#include "core/reader/setting.h"

#include "core/base/file.h"
#include "core/base/json.h"
#include "core/base/limits.h"
#include "core/base/utf8.h"

static char *scalar(struct sfs_str text)
{
	json_object *quoted;
	struct sfs_str value = text;
	char *copy = NULL;

	if (sfs_str_starts(text, "\"") && !sfs_json_take(&quoted, &text)) {
		sfs_set_string(&copy, sfs_json_as_text(quoted));
		json_object_put(quoted);
		return copy;
	}
	if (sfs_str_take(&text, "'"))
		sfs_str_split(&text, '\'', &value);
	else
		for (size_t i = text.len; i--;)
			if (text.data[i] == '#' && (!i || strchr(" \t", text.data[i - 1])))
				value = sfs_str_trim(sfs_str_head(text, i));
	return value.len ? sfs_strndup(value.data, value.len) : NULL;
}

static char *find(struct sfs_str text, const char *table, const char *key)
{
	bool in_table = false;

	for (struct sfs_str line, name; sfs_str_split(&text, '\n', &line);) {
		line = sfs_str_trim(line);
		if (table && sfs_str_take(&line, "[")) {
			in_table = sfs_str_split(&line, ']', &name) &&
				   sfs_str_is(sfs_str_trim(name), table);
			continue;
		}
		if (table && !in_table && !(sfs_str_take(&line, table) && sfs_str_take(&line, ".")))
			continue;
		if (!sfs_str_take(&line, key))
			continue;
		line = sfs_str_trim(line);
		if (sfs_str_take(&line, "=") || sfs_str_take(&line, ":"))
			return scalar(sfs_str_trim(line));
	}
	return NULL;
}

char *sfs_setting_read(const char *path, const char *table, const char *key)
{
	struct sfs_buf bytes = { 0 };
	struct sfs_buf text = { 0 };

	if (!sfs_file_read(&bytes, path, SFS_MIB))
		sfs_utf8_from_file(&text, sfs_buf_str(&bytes));

	char *value = find(sfs_buf_str(&text), table, key);

	sfs_buf_release(&bytes);
	sfs_buf_release(&text);
	return value;
}
