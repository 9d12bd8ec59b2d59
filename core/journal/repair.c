#include "core/journal/repair.h"

#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

#include "core/base/error.h"
#include "core/base/lines.h"
#include "core/base/os.h"
#include "core/base/path.h"
#include "core/journal/journal.h"

#define SEARCH_MAX ((uint64_t)16 << 30) /* bytes hashed for one journal: a few seconds */

struct rewrite {
	struct sfs_repair *report;
	struct sfs_journal copy;
	SFS_ARRAY(uint64_t) prevs;
	uint64_t searched;
	bool had_joined_lines;
};

/* Tries each byte with one kind of change, and leaves the one that makes the checksum match. */
static bool try_change(struct sfs_buf *text, unsigned bits, struct sfs_frame *frame)
{
	unsigned char *bytes = (unsigned char *)text->data;

	for (size_t i = 0; i < text->len; i++) {
		bytes[i] ^= bits;
		if (sfs_entry_open(sfs_buf_str(text), frame))
			return true;
		bytes[i] ^= bits;
	}
	return false;
}

/* Single bits come first, since they are the likeliest and a long line allows no more. */
static bool restore(struct rewrite *rewrite, struct sfs_buf *text, struct sfs_frame *frame)
{
	const uint64_t cost = (uint64_t)text->len * text->len;

	for (int flipped = 1; flipped <= CHAR_BIT; flipped++) {
		for (unsigned bits = 1; bits <= UCHAR_MAX; bits++) {
			if (__builtin_popcount(bits) != flipped)
				continue;
			if (cost > SEARCH_MAX - rewrite->searched)
				return false;
			rewrite->searched += cost;
			if (try_change(text, bits, frame))
				return frame->version <= SFS_JOURNAL_VERSION;
		}
	}
	return false;
}

static int copy_piece(struct rewrite *rewrite, struct sfs_str piece, const struct sfs_frame *frame)
{
	if (frame->prev)
		SFS_PUSH(&rewrite->prevs, frame->prev);
	return sfs_journal_stage_foreign(&rewrite->copy, piece);
}

static int copy_damaged(struct rewrite *rewrite, struct sfs_str piece)
{
	struct sfs_buf text = { 0 };
	struct sfs_frame frame;

	sfs_buf_add_str(&text, piece);

	const bool restored = restore(rewrite, &text, &frame);
	const int err = restored ? copy_piece(rewrite, sfs_buf_str(&text), &frame) : 0;

	rewrite->report->restored += restored;
	rewrite->report->dropped += !restored;
	sfs_buf_release(&text);
	return err;
}

static int copy_line(struct rewrite *rewrite, const struct sfs_line *line)
{
	struct sfs_str rest = line->text;
	int err = 0;

	rewrite->report->dropped += line->too_long;
	for (size_t pieces = 0; !err && sfs_str_trim(rest).len; pieces++) {
		struct sfs_frame frame;
		struct sfs_str piece;

		rewrite->had_joined_lines |= pieces > 0;
		if (sfs_entry_take(&rest, &piece, &frame))
			err = copy_piece(rewrite, piece, &frame);
		else if (line->terminated)
			err = copy_damaged(rewrite, piece);
	}
	return err;
}

static int copy_lines(struct rewrite *rewrite, const struct sfs_journal *journal)
{
	struct sfs_lines lines = { .fd = journal->file->fd };
	struct sfs_line line;
	int result = 0;

	while (!result && lines.offset < journal->end &&
	       (result = sfs_lines_next(&lines, &line)) > 0)
		result = copy_line(rewrite, &line);
	sfs_lines_release(&lines);
	return result ? result : sfs_journal_commit(&rewrite->copy, SFS_STR(""));
}

/* A sum is an entry's identity, so a link to a lost one cannot be rewritten, only excused. */
static int excuse_losses(struct rewrite *rewrite)
{
	struct sfs_journal *copy = &rewrite->copy;
	struct sfs_buf members = { 0 };
	int err = 0;

	copy->staged = copy->last;
	SFS_EACH (prev, &rewrite->prevs) {
		if (err || sfs_map_find(&copy->sums, *prev) || !sfs_map_mark(&copy->lost, *prev))
			continue;
		sfs_json_put_text(&members, "lost", sfs_hex(*prev, SFS_SUM_DIGITS).text);
		err = sfs_journal_stage(copy, sfs_buf_str(&members));
		sfs_buf_clear(&members);
		rewrite->report->lost++;
	}
	sfs_json_put_text(&members, "repaired", sfs_time_millis(sfs_now()).text);
	if (!err)
		err = sfs_journal_commit(copy, sfs_buf_str(&members));
	sfs_buf_release(&members);
	return err;
}

static int replace(struct sfs_repair *report, const char *path, const char *copy)
{
	char *original = sfs_sprintf("%s.damaged-%s-%s", path, sfs_time_date(sfs_now()).text,
				     sfs_hex(sfs_random(), 8).text);
	int err = link(path, original) < 0 ? sfs_fail_errno("cannot keep %s", original)
					   : sfs_sync_parent(original);

	if (!err && sfs_os.renameat2(AT_FDCWD, copy, AT_FDCWD, path, 0) < 0)
		err = sfs_fail_errno("cannot replace %s", path);
	if (err) {
		sfs_os.unlink(original);
		free(original);
		return err;
	}
	report->original = original;
	return sfs_sync_parent(path);
}

static int rewrite_locked(struct sfs_repair *out, const struct sfs_journal *journal)
{
	char *dir = sfs_path_parent(journal->path);
	char *temporary = sfs_temporary_path(dir);
	struct rewrite rewrite = { .report = out };

	sfs_journal_init(&rewrite.copy, temporary, (struct sfs_journal_reader){ 0 });

	int err = sfs_journal_begin(&rewrite.copy);

	if (!err)
		err = copy_lines(&rewrite, journal);
	if (!err)
		err = excuse_losses(&rewrite);
	if (!err && (out->restored || out->dropped || out->lost || rewrite.had_joined_lines))
		err = replace(out, journal->path, temporary);
	sfs_os.unlink(temporary);
	sfs_journal_release(&rewrite.copy);
	free(rewrite.prevs.items);
	free(temporary);
	free(dir);
	return err;
}

int sfs_journal_repair(struct sfs_repair *out, const char *path)
{
	struct sfs_journal journal;

	*out = (struct sfs_repair){ 0 };
	sfs_journal_init(&journal, path, (struct sfs_journal_reader){ 0 });

	int err = sfs_journal_begin(&journal);

	if (!err) {
		if (journal.problems.count)
			err = rewrite_locked(out, &journal);
		sfs_journal_end(&journal);
	}
	sfs_journal_release(&journal);
	return err;
}
