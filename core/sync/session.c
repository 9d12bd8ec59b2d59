/*
 * Exchanges one session. On the remote its journal is a series of *chunks*, each holding lines that
 * no earlier one has. So where the last watermark still holds, the lines to send are those after
 * its end that are in no chunk added since, and neither side's past is unpacked or parsed.
 */
#include "core/sync/private.h"

#include <inttypes.h>

#include "core/base/limits.h"
#include "core/base/lines.h"
#include "core/base/path.h"
#include "core/journal/journal.h"
#include "core/journal/tombstone.h"

#define CHUNKS "journal/"
#define TOMBSTONE "purged"
#define CHUNK_SIZE (4 * SFS_MIB)

/* A clock near its limit would leave no room for later entries. */
#define CLOCK_MAX (UINT64_C(1) << 53)

enum {
	ANCHOR_SIZE = 64,
	CHUNKS_IN_TREE = 256
};

/* The working state of one exchange. */
struct trade {
	struct sfs_sync *sync;
	struct sfs_exchange *exchange;
	char *dir;
	struct sfs_journal journal;

	struct sfs_git_entries theirs, marked,
		edits;		/* the remote's files now, and at the watermark */
	uint64_t from;		/* where the lines start that it may lack */
	struct sfs_map arrived; /* sums of the lines in chunks since the watermark */
	size_t next_chunk;
	struct sfs_sync_traffic received, sent;
};

static bool is_chunk(const struct sfs_git_entry *file)
{
	return sfs_str_starts(sfs_str(file->path), CHUNKS);
}

static bool is_among(const struct sfs_git_entries *files, const struct sfs_git_entry *file)
{
	const struct sfs_git_entry *found = sfs_git_entries_find(files, file->path);

	return found && git_oid_equal(&found->oid, &file->oid);
}

static uint64_t anchor_at(const struct sfs_journal *journal, uint64_t end)
{
	const size_t len = (size_t)SFS_MIN(end, (uint64_t)ANCHOR_SIZE);
	struct sfs_buf bytes = { 0 };
	struct stat st;
	const bool readable = !fstat(journal->file->fd, &st) &&
			      !sfs_read_exactly(&bytes, journal->file->fd, end - len, len);
	const uint64_t anchor = readable ? sfs_hash(st.st_ino, sfs_buf_str(&bytes)) : 0;

	sfs_buf_release(&bytes);
	return anchor;
}

/* After damage, a repair or a backup put back on either side, everything is compared. */
static void resume_from_watermark(struct trade *trade)
{
	const struct sfs_watermark *watermark = &trade->exchange->watermark;
	bool holds = watermark->anchor && watermark->end <= trade->journal.end &&
		     !trade->journal.problems.count &&
		     watermark->anchor == anchor_at(&trade->journal, watermark->end) &&
		     !sfs_git_entries_list(&trade->marked, trade->sync->repo, &watermark->tree);

	SFS_EACH (file, &trade->marked)
		holds &= !is_chunk(file) || is_among(&trade->theirs, file);
	if (holds)
		trade->from = watermark->end;
	else
		sfs_git_entries_release(&trade->marked);
}

/* What is bad in itself is passed over; any other failure stops the session. */
static int pass_over(const struct trade *trade, const char *whose, const char *path, int err)
{
	if (err != -EBADMSG)
		return err;
	sfs_sync_warn(trade->sync->options, "%s: ignoring %s %s: %s", trade->exchange->id, whose,
		      path, sfs_error_text(err));
	return 0;
}

static int receive_file(struct trade *trade, const struct sfs_git_entry *file)
{
	char *path = sfs_path_join(trade->dir, file->path);
	struct sfs_buf bytes = { 0 };
	const bool is_new = !sfs_is_file(path);
	int err = is_new ? sfs_git_entry_read(&bytes, trade->sync->repo, file) : 0;

	if (is_new && !err)
		err = sfs_check_synced_file(file->path, sfs_buf_str(&bytes));
	if (is_new && !err) {
		err = sfs_file_write(path, sfs_buf_str(&bytes), SFS_WRITE_DURABLE);
		trade->received.files++;
		trade->received.bytes += bytes.len;
	}
	/* With the bad copy gone, a machine that has a good one sends it. */
	if (err == -EBADMSG)
		sfs_git_entries_add(&trade->edits, file->path, &sfs_no_oid, file->mode);
	sfs_buf_release(&bytes);
	free(path);
	return err;
}

static int receive_line(struct trade *trade, struct sfs_str line)
{
	struct sfs_frame frame;

	if (!sfs_entry_open(line, &frame) || frame.clock > CLOCK_MAX || line.len > SFS_RECORD_MAX)
		return -EBADMSG;
	if (frame.version > SFS_JOURNAL_VERSION)
		return sfs_fail(EPROTONOSUPPORT,
				"the remote has it in format version %" PRIu64 "; upgrade sesfs",
				frame.version);
	if (!sfs_map_mark(&trade->arrived, frame.sum) ||
	    sfs_map_find(&trade->journal.sums, frame.sum))
		return 0;
	trade->exchange->is_purged |= sfs_entry_purges(line);
	trade->received.entries++;
	trade->received.bytes += line.len + 1;
	return sfs_journal_stage_foreign(&trade->journal, line);
}

static int receive_chunk(struct trade *trade, const struct sfs_git_entry *file)
{
	struct sfs_buf bytes = { 0 };
	size_t damaged = 0;
	int err = sfs_git_entry_read(&bytes, trade->sync->repo, file);
	struct sfs_str lines = sfs_buf_str(&bytes);

	for (struct sfs_str line; !err && sfs_str_split(&lines, '\n', &line);) {
		line = sfs_str_trim_end(line);
		err = line.len ? receive_line(trade, line) : 0;
		damaged += err == -EBADMSG;
		err = err == -EBADMSG ? 0 : err;
	}
	sfs_buf_release(&bytes);
	return err || !damaged
		       ? err
		       : sfs_fail(EBADMSG, "%zu of its lines are damaged; the rest is taken",
				  damaged);
}

static int receive(struct trade *trade)
{
	int err = 0;

	SFS_EACH (file, &trade->theirs) {
		if (err || is_chunk(file))
			continue;
		if (sfs_is_synced_file(file->path))
			err = receive_file(trade, file);
		else if (!is_among(&trade->marked, file))
			err = sfs_fail(EBADMSG, "a session has no such file");
		err = pass_over(trade, "the remote's", file->path, err);
	}
	SFS_EACH (file, &trade->theirs) {
		trade->next_chunk += is_chunk(file);
		if (!err && is_chunk(file) && !is_among(&trade->marked, file))
			err = pass_over(trade, "the remote's", file->path,
					receive_chunk(trade, file));
	}
	if (!err && trade->received.entries && !trade->exchange->is_purged)
		err = sfs_journal_commit(&trade->journal, SFS_STR(""));
	return err;
}

static int send_blob(struct trade *trade, const char *path, struct sfs_str bytes)
{
	struct sfs_git_entry file = { .mode = GIT_FILEMODE_BLOB };
	const int err = sfs_git_entry_write(&file, trade->sync->repo, bytes);

	if (!err)
		sfs_git_entries_add(&trade->edits, path, &file.oid, file.mode);
	trade->sync->has_parts |= file.mode == GIT_FILEMODE_TREE;
	trade->sent.bytes += bytes.len;
	return err;
}

static int send_file(struct trade *trade, const char *name)
{
	char *path = sfs_path_join(trade->dir, name);
	struct sfs_buf bytes = { 0 };
	int err = sfs_file_read(&bytes, path, SFS_DRAFT_MAX);

	if (!err)
		err = sfs_check_synced_file(name, sfs_buf_str(&bytes));
	if (!err)
		err = send_blob(trade, name, sfs_buf_str(&bytes));
	trade->sent.files += !err;
	sfs_buf_release(&bytes);
	free(path);
	return pass_over(trade, "this store's", name, err);
}

static int send_chunk(struct trade *trade, struct sfs_buf *chunk)
{
	char *path = NULL;

	for (; !path || sfs_git_entries_find(&trade->theirs, path); trade->next_chunk++) {
		free(path);
		path = sfs_sprintf(CHUNKS "%04zx/%02zx", trade->next_chunk / CHUNKS_IN_TREE,
				   trade->next_chunk % CHUNKS_IN_TREE);
	}

	const int err = send_blob(trade, path, sfs_buf_str(chunk));

	sfs_buf_clear(chunk);
	free(path);
	return err;
}

static void gather_entries(struct sfs_buf *chunk, struct trade *trade, struct sfs_str line)
{
	while (sfs_str_trim(line).len) {
		struct sfs_frame frame;
		struct sfs_str entry;

		if (!sfs_entry_take(&line, &entry, &frame) ||
		    !sfs_map_mark(&trade->arrived, frame.sum))
			continue;
		trade->exchange->is_purged |= sfs_entry_purges(entry);
		trade->sent.entries++;
		sfs_buf_add_str(chunk, entry);
		sfs_buf_putc(chunk, '\n');
	}
}

/* Needs no lock, since nothing before the journal's end ever changes. */
static int send_lines(struct trade *trade)
{
	struct sfs_lines lines = { .fd = trade->journal.file->fd, .offset = trade->from };
	struct sfs_buf chunk = { 0 };
	int err = 0;

	while (!err && lines.offset < trade->journal.end) {
		struct sfs_line line;
		const int result = sfs_lines_next(&lines, &line);

		if (result <= 0)
			err = result ? result
				     : sfs_fail(EIO, "its journal has shrunk while in use");
		else
			gather_entries(&chunk, trade, line.text);
		if (!err && chunk.len >= CHUNK_SIZE)
			err = send_chunk(trade, &chunk);
	}
	if (!err && chunk.len)
		err = send_chunk(trade, &chunk);
	sfs_buf_release(&chunk);
	sfs_lines_release(&lines);
	return err;
}

static int send(struct trade *trade)
{
	struct sfs_strings files = { 0 };
	int err = sfs_list_synced_files(&files, trade->dir);

	SFS_EACH (file, &files)
		if (!err && !sfs_git_entries_find(&trade->theirs, *file))
			err = send_file(trade, *file);
	sfs_strings_release(&files);
	return err ? err : send_lines(trade);
}

static int trade_both_ways(struct trade *trade)
{
	struct sfs_exchange *exchange = trade->exchange;
	int err = sfs_journal_begin(&trade->journal);

	if (err)
		return err;
	exchange->is_purged = sfs_tombstone_exists(trade->sync->config->store, exchange->id);
	if (!exchange->is_purged) {
		resume_from_watermark(trade);
		err = receive(trade);
	}
	sfs_journal_end(&trade->journal);
	if (!err && !exchange->is_purged && !trade->sync->only_receives)
		err = send(trade);
	exchange->watermark.stamp = sfs_stamp_synced_files(trade->journal.stamp, trade->dir);
	exchange->watermark.end = trade->journal.end;
	exchange->watermark.anchor = anchor_at(&trade->journal, trade->journal.end);
	return err;
}

static int put_tombstone(struct trade *trade)
{
	sfs_git_entries_release(&trade->edits);

	const int err = send_blob(trade, TOMBSTONE, SFS_STR(""));

	trade->exchange->watermark = (struct sfs_watermark){ 0 };
	return err ? err
		   : sfs_git_entries_apply(&trade->exchange->watermark.tree, trade->sync->repo,
					   &sfs_no_oid, &trade->edits);
}

bool sfs_sync_is_tombstone(struct sfs_repo *repo, const git_oid *session_tree)
{
	struct sfs_git_entries files = { 0 };
	const bool found = !sfs_git_entries_list(&files, repo, session_tree) &&
			   sfs_git_entries_find(&files, TOMBSTONE);

	sfs_git_entries_release(&files);
	return found;
}

int sfs_sync_session(struct sfs_sync *sync, struct sfs_exchange *exchange)
{
	struct trade trade = { sync, exchange,
			       sfs_session_path(sync->config->store, exchange->id, NULL) };
	char *path = sfs_path_join(trade.dir, SFS_JOURNAL_NAME);
	int err = sfs_git_entries_list(&trade.theirs, sync->repo, &exchange->theirs);

	sfs_journal_init(&trade.journal, path, (struct sfs_journal_reader){ 0 });
	exchange->is_purged = !err && sfs_git_entries_find(&trade.theirs, TOMBSTONE);
	if (!err && !exchange->is_purged)
		err = trade_both_ways(&trade);
	if (!err && exchange->is_purged)
		err = put_tombstone(&trade);
	else if (!err)
		err = sfs_git_entries_apply(&exchange->watermark.tree, sync->repo,
					    &exchange->theirs, &trade.edits);
	if (!err && !exchange->is_purged) {
		trade.received.sessions = trade.received.entries || trade.received.files;
		trade.sent.sessions = trade.sent.entries || trade.sent.files;
		sfs_sync_add_traffic(&sync->report.received, &trade.received);
		sfs_sync_add_traffic(&sync->report.sent, &trade.sent);
		if (trade.sent.sessions && sync->options->sent)
			sfs_strings_add(sync->options->sent, exchange->id);
	}
	sfs_journal_release(&trade.journal);
	sfs_git_entries_release(&trade.theirs);
	sfs_git_entries_release(&trade.marked);
	sfs_git_entries_release(&trade.edits);
	sfs_map_release(&trade.arrived);
	free(trade.dir);
	free(path);
	return err;
}
