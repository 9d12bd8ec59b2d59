/* log.txt: one line for each write to a register that a user would care about. */
#include "core/views/overview.h"

#include "core/base/utf8.h"
#include "core/session/keep.h"

enum {
	VALUE_COLUMNS = 80
};

struct writer {
	struct sfs_buf *out;
	const struct sfs_mask *mask;
	struct sfs_map names; /* of refs by key, as they were at the time */
};

static const char *name_of(const struct writer *writer, const char *key)
{
	const char *name = key ? sfs_map_get(&writer->names, sfs_key(key)) : NULL;
	const char *colon = key ? strchr(key, ':') : NULL;

	return name ? name : colon ? colon + 1 : key ? key : SFS_MAIN;
}

static void add_value(const struct writer *writer, const char *value)
{
	char *text = sfs_strdup(value && *value ? value : "-");

	if (writer->mask)
		sfs_mask_string(&text, writer->mask, NULL);
	sfs_utf8_add_line(writer->out, sfs_str(text), VALUE_COLUMNS);
	free(text);
}

static void add_line(const struct writer *writer, const struct sfs_log_line *line,
		     const char *subject, const char *before, const char *after)
{
	sfs_buf_printf(writer->out, "%s  ", sfs_time_seconds(line->time).text);
	add_value(writer, line->what);
	sfs_buf_puts(writer->out, "  ");
	add_value(writer, subject);
	if (before || after) {
		sfs_buf_puts(writer->out, "  ");
		add_value(writer, before);
		sfs_buf_puts(writer->out, " -> ");
		add_value(writer, after);
	}
	sfs_buf_putc(writer->out, '\n');
}

static void describe(struct writer *writer, const struct sfs_log_line *line)
{
	struct sfs_str key = sfs_str(line->key);

	if (sfs_str_take(&key, "tip/")) {
		if (line->before || line->after)
			add_line(writer, line, name_of(writer, key.data), line->before,
				 line->after);
	} else if (sfs_str_take(&key, "last/")) {
		add_line(writer, line, name_of(writer, key.data), line->after, NULL);
	} else if (sfs_str_take(&key, "ref/")) {
		if (sfs_same(line->what, "rename"))
			add_line(writer, line, "name", name_of(writer, key.data), line->after);
		if (line->after)
			sfs_map_put(&writer->names, sfs_key(key.data), (void *)line->after);
	} else if (sfs_str_take(&key, "note/")) {
		add_line(writer, line, name_of(writer, key.data), NULL, NULL);
	} else if (writer->mask && sfs_str_take(&key, "meta/")) {
		/* A name or a title may hold a piece of a secret, which no rule would know. */
		add_line(writer, line, key.data, NULL, NULL);
	} else if (sfs_str_take(&key, "meta/") || sfs_str_take(&key, "checkpoint/")) {
		add_line(writer, line, key.data, line->before, line->after);
	} else if (sfs_str_is(key, "session/current")) {
		add_line(writer, line, "current", name_of(writer, line->before),
			 name_of(writer, line->after));
	} else if (!sfs_str_starts(key, "seen/") && !sfs_str_starts(key, "left/") &&
		   !sfs_same(line->what, SFS_KEEP_WHAT)) {
		add_line(writer, line, sfs_str_starts(key, "session/") ? "session" : key.data, NULL,
			 NULL);
	}
}

void sfs_write_log(struct sfs_buf *out, const struct sfs_session *session,
		   const struct sfs_mask *mask)
{
	struct writer writer = { out, mask };

	SFS_EACH (line, &session->ledger.log)
		describe(&writer, line);
	sfs_map_release(&writer.names);
}
