/*
 * One session's append-only file. It knows lines, not what they mean.
 *
 * 1. A change is any number of lines that do nothing by themselves, then one line that makes them
 *    count. The former are synced before the latter is written, so a change is whole or absent.
 * 2. sfs_journal_commit() returns only when that last line is on disk.
 * 3. Writers hold an exclusive flock and readers a shared one, so no reader sees a line that a
 *    failed write then takes back.
 * 4. Only an unfinished end is ever cut off. A damaged line is reported, and stays until a repair.
 * 5. Entries are delivered in the order of (clock, sum), whatever their order in the file, so two
 *    journals with the same set of lines mean the same.
 *
 * Use a journal from one thread at a time.
 */
#ifndef SFS_JOURNAL_JOURNAL_H
#define SFS_JOURNAL_JOURNAL_H

#include "core/base/file.h"
#include "core/base/json.h"
#include "core/base/map.h"
#include "core/journal/entry.h"
#include "core/message/problem.h"

struct sfs_entry {
	struct sfs_frame frame;
	uint64_t offset;
	size_t length;
	json_object *object;
};

/* Receives the entries. With a zeroed reader, they are checked and counted but never parsed. */
struct sfs_journal_reader {
	/* The file has been replaced or merged into: forget every entry, since all come again. */
	void (*restart)(void *context);

	/* The entry is borrowed. A failure is listed in `problems`, and the entry is skipped. */
	int (*entry)(void *context, const struct sfs_entry *entry);
	void *context;
};

/* Set up by sfs_journal_init(). Callers may look at the first five fields. */
struct sfs_journal {
	char *path;
	struct sfs_shared_fd *file; /* NULL while there is none */
	struct sfs_problems problems;
	uint64_t stamp;	  /* sfs_journal_stamp() as of the last read */
	uint64_t entries; /* how many have been delivered */

	struct sfs_journal_reader reader;
	struct sfs_map sums;
	struct sfs_map lost;   /* sums that are known to be missing, and so no problem */
	struct sfs_frame last; /* the greatest entry delivered */
	uint64_t end, lines;   /* of what has been read, an unfinished end left out */
	uint64_t size;	       /* of the file at that time */
	bool needs_newline;    /* the last entry is whole but lacks its LF */
	bool writable, name_synced;
	bool is_unread; /* a commit could not be read back, so `end` is unknown */
	bool in_doubt;	/* a failed write could not be taken back */

	struct sfs_frame staged; /* the last line of the change being written */
	struct sfs_buf pending;
	uint64_t written; /* bytes of that change already in the file */
};

/* STORE/sessions/ID/NAME, or the directory for a NULL name. The caller frees it. */
char *sfs_session_path(const char *store, const char *id, const char *name);

#define SFS_JOURNAL_NAME "journal.jsonl"

/* Changes when the file does. 0 if there is none, or it is empty. */
uint64_t sfs_journal_stamp(const char *path);

void sfs_journal_init(struct sfs_journal *journal, const char *path,
		      struct sfs_journal_reader reader);
void sfs_journal_release(struct sfs_journal *journal);

/* Delivers new entries to the reader. A missing file has none. -EPROTONOSUPPORT: later format. */
int sfs_journal_read(struct sfs_journal *journal);

/* Creates and locks the file, and delivers new entries. On success, sfs_journal_end() is due. */
int sfs_journal_begin(struct sfs_journal *journal);

/* Each adds one line: `members` in a new frame, or an entry from another copy of this journal. */
int sfs_journal_stage(struct sfs_journal *journal, struct sfs_str members);
int sfs_journal_stage_foreign(struct sfs_journal *journal, struct sfs_str text);

/* Adds the change's last line, unless `members` is empty; syncs; and delivers the new entries. */
int sfs_journal_commit(struct sfs_journal *journal, struct sfs_str members);

/* Takes back whatever was not committed, and unlocks. */
void sfs_journal_end(struct sfs_journal *journal);

/* Reads one entry again, into a tree that the caller releases. Safe from any thread. */
int sfs_journal_load(json_object **out, int fd, uint64_t offset, size_t length);

#endif
