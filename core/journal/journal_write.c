#include "core/journal/journal_private.h"

#include <sys/file.h>
#include <unistd.h>

#include "core/base/error.h"
#include "core/base/limits.h"
#include "core/base/os.h"
#include "core/base/path.h"

enum {
	FLUSH_SIZE = 256 * 1024
};

int sfs_journal_begin(struct sfs_journal *journal)
{
	struct stat st;
	int err = sfs_journal_lock(journal, true, &st);

	if (err)
		return err;
	err = sfs_journal_catch_up(journal, &st);
	if (!err && journal->in_doubt)
		err = sfs_fail(
			EIO, "%s: an earlier write failed and could not be taken back; mount again",
			journal->path);
	if (err) {
		flock(journal->file->fd, LOCK_UN);
		return err;
	}
	journal->staged = journal->last;
	journal->is_unread = false;
	return 0;
}

static int write_pending(struct sfs_journal *journal)
{
	const int fd = journal->file->fd;
	const uint64_t offset = journal->end + journal->written;

	if (journal->is_unread)
		return sfs_fail(EIO, "%s: cannot read back what was written", journal->path);
	if (!journal->written && journal->size > journal->end) {
		if (sfs_os.ftruncate(fd, (off_t)journal->end) < 0)
			return sfs_fail_errno("cannot drop the unfinished end of %s",
					      journal->path);
		journal->size = journal->end;
	}
	journal->written += journal->pending.len;

	const int err = sfs_write_at(fd, offset, sfs_buf_str(&journal->pending));

	sfs_buf_clear(&journal->pending);
	return err ? sfs_fail_within(err, "%s", journal->path) : 0;
}

static int sync_pending(struct sfs_journal *journal)
{
	const int err = write_pending(journal);

	if (!err && sfs_os.fdatasync(journal->file->fd) < 0)
		return sfs_fail_errno("cannot sync %s", journal->path);
	return err;
}

static void start_line(struct sfs_journal *journal)
{
	if (journal->needs_newline && !journal->written && !journal->pending.len)
		sfs_buf_putc(&journal->pending, '\n');
}

static int add_line(struct sfs_journal *journal, struct sfs_str members)
{
	enum {
		FRAME_ROOM = 128
	};

	if (members.len > SFS_RECORD_MAX - FRAME_ROOM)
		return sfs_fail(EFBIG, "a message is longer than the limit of %zu MiB",
				SFS_RECORD_MAX / SFS_MIB);
	start_line(journal);
	journal->staged = (struct sfs_frame){ .version = SFS_JOURNAL_VERSION,
					      .clock = journal->staged.clock + 1,
					      .prev = journal->staged.sum };
	sfs_entry_seal(&journal->pending, &journal->staged, members);
	return 0;
}

int sfs_journal_stage(struct sfs_journal *journal, struct sfs_str members)
{
	const int err = add_line(journal, members);

	return err || journal->pending.len < FLUSH_SIZE ? err : write_pending(journal);
}

int sfs_journal_stage_foreign(struct sfs_journal *journal, struct sfs_str text)
{
	start_line(journal);
	sfs_buf_add_str(&journal->pending, text);
	sfs_buf_putc(&journal->pending, '\n');
	return journal->pending.len < FLUSH_SIZE ? 0 : write_pending(journal);
}

/* Whoever made the file and its directory may have died before syncing their names. */
static int sync_name(struct sfs_journal *journal)
{
	char *dir = sfs_path_parent(journal->path);
	int err = sfs_sync_parent(journal->path);

	if (!err)
		err = sfs_sync_parent(dir);
	journal->name_synced = !err;
	free(dir);
	return err;
}

int sfs_journal_commit(struct sfs_journal *journal, struct sfs_str members)
{
	struct stat st;
	int err = journal->name_synced ? 0 : sync_name(journal);

	if (!err && (journal->written || journal->pending.len))
		err = sync_pending(journal);
	if (!err && members.len)
		err = add_line(journal, members);
	if (!err && members.len)
		err = sync_pending(journal);
	if (err)
		return err;
	journal->written = 0;

	/* The change is safe now. If reading it back fails, the next read starts afresh. */
	journal->is_unread =
		fstat(journal->file->fd, &st) < 0 || sfs_journal_catch_up(journal, &st);
	return 0;
}

static void remove_if_empty(const struct sfs_journal *journal)
{
	struct stat st;

	if (!fstat(journal->file->fd, &st) && !st.st_size && !sfs_os.unlink(journal->path)) {
		char *dir = sfs_path_parent(journal->path);

		rmdir(dir);
		free(dir);
	}
}

void sfs_journal_end(struct sfs_journal *journal)
{
	/*
	 * After a failed sync the kernel may have dropped the pages, so nothing may be built on
	 * them. The cut is synced too, or a refused change could come back after a power loss.
	 */
	if (journal->written) {
		journal->in_doubt = sfs_os.ftruncate(journal->file->fd, (off_t)journal->end) < 0;
		if (!journal->in_doubt)
			sfs_os.fdatasync(journal->file->fd);
	}
	journal->written = 0;
	sfs_buf_release(&journal->pending);
	if (!journal->end)
		remove_if_empty(journal);
	flock(journal->file->fd, LOCK_UN);
}
