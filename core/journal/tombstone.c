#include "core/journal/tombstone.h"

#include <fcntl.h>

#include "core/base/path.h"
#include "core/journal/journal_private.h"

#define PURGED_KEY "session/purged"

enum {
	TOMBSTONE_MAX = 512
};

bool sfs_entry_purges(struct sfs_str text)
{
	json_object *entry = NULL;
	bool purges = false;

	if (!sfs_str_contains(text, "\"" PURGED_KEY "\"") || sfs_json_parse(&entry, text))
		return false;
	SFS_JSON_EACH (write, sfs_json_get(entry, "set"))
		purges |= sfs_json_text(entry, "what") && sfs_json_is(write, "key", PURGED_KEY);
	json_object_put(entry);
	return purges;
}

/* The length of the tombstone that the journal starts with, or 0. */
static size_t tombstone_length(const char *path)
{
	struct sfs_buf start = { 0 };
	struct sfs_frame frame;
	struct stat st;
	const int fd = sfs_file_open(path, &st);

	if (fd >= 0)
		sfs_read_some(&start, fd, 0, TOMBSTONE_MAX);
	sfs_close(fd);

	const struct sfs_str text = sfs_buf_str(&start);
	const struct sfs_str line = sfs_str_head(text, strcspn(text.data, "\n") + 1);
	const bool found = sfs_entry_open(sfs_str_trim_end(line), &frame) && sfs_entry_purges(line);

	sfs_buf_release(&start);
	return found ? line.len : 0;
}

bool sfs_tombstone_exists(const char *store, const char *id)
{
	char *path = sfs_session_path(store, id, SFS_JOURNAL_NAME);
	const bool found = tombstone_length(path) > 0;

	free(path);
	return found;
}

static int replace_journal(const char *path)
{
	char *members = sfs_sprintf("\"time\":\"%s\",\"what\":\"purge\","
				    "\"set\":[{\"key\":\"" PURGED_KEY "\",\"value\":true}]",
				    sfs_time_millis(sfs_now()).text);
	struct sfs_frame frame = { .version = SFS_JOURNAL_VERSION, .clock = 1 };
	struct sfs_buf line = { 0 };

	sfs_entry_seal(&line, &frame, sfs_str(members));

	const int err = sfs_file_shrink(path, sfs_buf_str(&line));

	sfs_buf_release(&line);
	free(members);
	return err;
}

int sfs_tombstone_write(const char *store, const char *id)
{
	char *dir = sfs_session_path(store, id, NULL);
	char *sessions = sfs_path_parent(dir);
	char *path = sfs_path_join(dir, SFS_JOURNAL_NAME);
	struct sfs_journal journal;
	struct stat st;

	/* It is locked but not read, so that no damage or later version can stand in the way. */
	sfs_journal_init(&journal, path, (struct sfs_journal_reader){ 0 });

	int err = sfs_journal_lock(&journal, true, &st);

	if (!err && (!st.st_size || tombstone_length(path) != (size_t)st.st_size))
		err = replace_journal(path);
	/* Other processes look at this directory's time before they trust what they remember. */
	utimensat(AT_FDCWD, sessions, NULL, 0);
	if (!err)
		err = sfs_remove_matching(dir, "!(" SFS_JOURNAL_NAME ")");
	if (!err)
		err = sfs_sync_parent(path);
	sfs_journal_release(&journal);
	free(path);
	free(sessions);
	free(dir);
	return err;
}
