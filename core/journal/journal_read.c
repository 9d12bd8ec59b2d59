#include "core/journal/journal_private.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/file.h>

#include "core/base/error.h"
#include "core/base/lines.h"
#include "core/base/lock.h"
#include "core/base/os.h"

/* Where a whole entry lies. */
struct found {
	struct sfs_frame frame;
	uint64_t offset, line;
	size_t length;
};

struct survey {
	SFS_ARRAY(struct found) found;
	SFS_ARRAY(uint64_t) damaged; /* line numbers */
	uint64_t end, lines;
	bool needs_newline;
};

char *sfs_session_path(const char *store, const char *id, const char *name)
{
	return sfs_sprintf("%s/sessions/%s%s%s", store, id, name ? "/" : "", name ? name : "");
}

static uint64_t stamp_of(const struct stat *st)
{
	return st->st_size ? sfs_hash_stat(0, st) : 0;
}

uint64_t sfs_journal_stamp(const char *path)
{
	struct stat st;

	return stat(path, &st) < 0 ? 0 : stamp_of(&st);
}

void sfs_journal_init(struct sfs_journal *journal, const char *path,
		      struct sfs_journal_reader reader)
{
	*journal = (struct sfs_journal){ .path = sfs_strdup(path), .reader = reader };
}

void sfs_journal_release(struct sfs_journal *journal)
{
	free(journal->path);
	sfs_shared_fd_drop(journal->file);
	sfs_problems_release(&journal->problems);
	sfs_map_release(&journal->sums);
	sfs_map_release(&journal->lost);
	sfs_buf_release(&journal->pending);
	*journal = (struct sfs_journal){ 0 };
}

static void restart(struct sfs_journal *journal)
{
	if (journal->entries && journal->reader.restart)
		journal->reader.restart(journal->reader.context);
	sfs_problems_release(&journal->problems);
	sfs_map_release(&journal->sums);
	sfs_map_release(&journal->lost);
	journal->last = (struct sfs_frame){ 0 };
	journal->entries = journal->stamp = journal->end = journal->lines = journal->size = 0;
	journal->needs_newline = false;
}

static void close_file(struct sfs_journal *journal)
{
	sfs_shared_fd_drop(journal->file);
	journal->file = NULL;
	journal->name_synced = journal->in_doubt = false;
	restart(journal);
}

static int open_file(struct sfs_journal *journal, bool to_write)
{
	const int err = to_write ? sfs_make_parent(journal->path, true) : 0;

	if (err)
		return err;

	int fd = sfs_os.open(journal->path, O_RDWR | (to_write ? O_CREAT : 0), 0600);

	journal->writable = fd >= 0;
	if (fd < 0 && !to_write && (errno == EACCES || errno == EROFS))
		fd = sfs_os.open(journal->path, O_RDONLY, 0);
	if (fd < 0)
		return sfs_fail_errno("%s", journal->path);
	journal->file = sfs_shared_fd_new(fd);
	return 0;
}

int sfs_journal_lock(struct sfs_journal *journal, bool to_write, struct stat *st)
{
	enum {
		ATTEMPTS = 100
	};
	int err = 0;

	if (to_write && journal->file && !journal->writable)
		close_file(journal);
	for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
		struct stat named;

		err = journal->file ? 0 : open_file(journal, to_write);
		if (err == -ENOENT && to_write)
			continue; /* another writer has just removed the empty directory */
		if (err || !journal->file)
			return err;
		if (sfs_lock(journal->file->fd, to_write ? LOCK_EX : LOCK_SH,
			     "another sesfs that uses a session's journal") < 0)
			return sfs_fail_errno("cannot lock %s", journal->path);
		if (!fstat(journal->file->fd, st) && !stat(journal->path, &named) &&
		    named.st_ino == st->st_ino)
			return 0;
		flock(journal->file->fd, LOCK_UN);
		close_file(journal);
	}
	return err ? err : sfs_fail(EAGAIN, "%s keeps being replaced", journal->path);
}

static int refuse_version(const struct sfs_journal *journal, uint64_t version)
{
	return sfs_fail(EPROTONOSUPPORT,
			"%s has format version %" PRIu64
			", and this sesfs knows version %d; upgrade sesfs",
			journal->path, version, SFS_JOURNAL_VERSION);
}

/* Whether a piece that is no entry may be what a crash left of a write. */
static bool looks_unfinished(const struct sfs_line *line, struct sfs_str piece)
{
	return !line->terminated || (piece.len && memmem(piece.data, piece.len, "\0\0", 2));
}

static void survey_line(struct survey *survey, const struct sfs_line *line, uint64_t number)
{
	struct sfs_str rest = line->text;
	uint64_t end = line->too_long ? line->end : 0;
	bool damaged = line->too_long;

	for (size_t pieces = 0; sfs_str_trim(rest).len; pieces++) {
		struct found found = { .line = number };
		struct sfs_str piece;
		const bool whole = sfs_entry_take(&rest, &piece, &found.frame);

		found.offset = line->offset + (uint64_t)(piece.data - line->text.data);
		found.length = piece.len;
		if (whole)
			SFS_PUSH(&survey->found, found);
		if (whole || !looks_unfinished(line, piece))
			end = line->terminated ? line->end : found.offset + found.length;
		damaged |= whole ? pieces > 0 : line->terminated;
	}
	if (damaged)
		SFS_PUSH(&survey->damaged, number);
	if (end) {
		survey->end = end;
		survey->lines = number - !line->terminated;
		survey->needs_newline = !line->terminated;
	}
}

/* Checks every line from the last read on, without parsing any. */
static int take_survey(struct survey *survey, const struct sfs_journal *journal)
{
	struct sfs_lines lines = { .fd = journal->file->fd, .offset = journal->end };
	struct sfs_line line;
	uint64_t claimed = 0;
	int result;

	survey->end = journal->end;
	survey->lines = journal->lines;
	survey->needs_newline = journal->needs_newline;
	for (uint64_t number = journal->lines + 1; (result = sfs_lines_next(&lines, &line)) > 0;
	     number++) {
		if (!line.offset)
			claimed = sfs_entry_version(line.text);
		survey_line(survey, &line, number);
	}
	sfs_lines_release(&lines);
	if (result < 0)
		return sfs_fail_within(result, "%s", journal->path);
	SFS_EACH (found, &survey->found)
		if (found->frame.version > SFS_JOURNAL_VERSION)
			return refuse_version(journal, found->frame.version);

	/* A later version may frame its lines in another way; one changed digit is only damage. */
	if (claimed > SFS_JOURNAL_VERSION && !survey->found.count)
		return refuse_version(journal, claimed);
	return 0;
}

static int compare_frames(const struct sfs_frame *a, const struct sfs_frame *b)
{
	return a->clock != b->clock ? SFS_COMPARE(a->clock, b->clock) : SFS_COMPARE(a->sum, b->sum);
}

static int compare_found(const void *a, const void *b)
{
	return compare_frames(&((const struct found *)a)->frame, &((const struct found *)b)->frame);
}

static bool follows_damage(const struct survey *survey, uint64_t line)
{
	SFS_EACH (damaged, &survey->damaged)
		if (*damaged + 1 == line || *damaged == line)
			return true;
	return false;
}

static int deliver(struct sfs_journal *journal, const struct survey *survey,
		   const struct found *found)
{
	struct sfs_entry entry = { .frame = found->frame,
				   .offset = found->offset,
				   .length = found->length };

	if (sfs_map_find(&journal->sums, found->frame.sum))
		return 0;

	int err = journal->reader.entry ? sfs_journal_load(&entry.object, journal->file->fd,
							   found->offset, found->length)
					: 0;

	if (err && err != -EINVAL && err != -EFBIG)
		return sfs_fail_within(err, "%s", journal->path);
	if (found->frame.prev && !sfs_map_find(&journal->sums, found->frame.prev) &&
	    !sfs_map_find(&journal->lost, found->frame.prev) &&
	    !follows_damage(survey, found->line))
		sfs_problems_add(&journal->problems, journal->path, found->line,
				 "the entry before this one is missing");
	if (!err && journal->reader.entry)
		err = journal->reader.entry(journal->reader.context, &entry);
	if (err)
		sfs_problems_add(&journal->problems, journal->path, found->line,
				 sfs_error_text(err));
	sfs_map_mark(&journal->sums, found->frame.sum);
	journal->last = found->frame;
	journal->entries++;
	json_object_put(entry.object);
	return 0;
}

static bool comes_in_order(const struct sfs_journal *journal, const struct survey *survey)
{
	SFS_EACH (found, &survey->found)
		if (!sfs_map_find(&journal->sums, found->frame.sum))
			return compare_frames(&found->frame, &journal->last) > 0;
	return true;
}

static int read_on(struct sfs_journal *journal)
{
	struct survey survey = { 0 };
	int err = take_survey(&survey, journal);

	SFS_SORT(&survey.found, compare_found);
	if (!err && journal->entries && !comes_in_order(journal, &survey))
		err = -ESTALE;
	SFS_EACH (found, &survey.found)
		if (found->frame.lost)
			sfs_map_mark(&journal->lost, found->frame.lost);
	SFS_EACH (found, &survey.found)
		if (!err)
			err = deliver(journal, &survey, found);
	SFS_EACH (line, &survey.damaged)
		if (*line <= survey.lines + survey.needs_newline)
			sfs_problems_add(&journal->problems, journal->path, *line,
					 "the line is damaged: its checksum does not match");
	journal->end = survey.end;
	journal->lines = survey.lines;
	journal->needs_newline = survey.needs_newline;
	free(survey.found.items);
	free(survey.damaged.items);
	return err;
}

int sfs_journal_catch_up(struct sfs_journal *journal, const struct stat *st)
{
	if (stamp_of(st) == journal->stamp && (uint64_t)st->st_size == journal->size)
		return 0;
	if ((uint64_t)st->st_size <= journal->end)
		restart(journal); /* changed without growing */

	int err = read_on(journal);

	if (err == -ESTALE) {
		restart(journal);
		err = read_on(journal);
	}
	if (err) {
		restart(journal);
		return err;
	}
	journal->stamp = stamp_of(st);
	journal->size = (uint64_t)st->st_size;
	return 0;
}

int sfs_journal_read(struct sfs_journal *journal)
{
	struct stat st = { 0 };

	if (sfs_journal_stamp(journal->path) == journal->stamp)
		return 0;

	int err = sfs_journal_lock(journal, false, &st);

	if (err)
		return err == -ENOENT ? 0 : err;
	err = sfs_journal_catch_up(journal, &st);
	flock(journal->file->fd, LOCK_UN);
	return err;
}

int sfs_journal_load(json_object **out, int fd, uint64_t offset, size_t length)
{
	struct sfs_buf text = { 0 };
	struct sfs_frame frame;
	int err = sfs_read_exactly(&text, fd, offset, length);

	*out = NULL;
	if (!err && !sfs_entry_open(sfs_buf_str(&text), &frame))
		err = sfs_fail(EIO, "a journal entry has been damaged while in use");
	if (!err)
		err = sfs_json_parse_wrapped(out, sfs_buf_str(&text));
	sfs_buf_release(&text);
	return err;
}
