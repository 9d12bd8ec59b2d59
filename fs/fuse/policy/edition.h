/*
 * What the kernel may be told about a generated file. Nothing here knows FUSE, and
 * tests/unit/editions.c runs it against a model of the kernel's caches.
 *
 * The kernel has one size and one set of pages for an inode. Seeks, page faults and sendfile use
 * that size however the file was opened. When the size rises, the old last page stays for a moment,
 * and whoever reads it then gets NULs. So each inode is an "edition" of its file, under two rules:
 *
 * - An edition is one version of the file, for one reader at a time. When the file changes or
 *   anyone else opens it, the edition is withdrawn, and the name passes to a new inode with the
 *   same st_ino. An open that came too late is refused, and the kernel tries it once more.
 * - An edition grows only while its reader is waiting for the size, and so is not reading.
 *
 * Writers bypass the pages and disturb the size. They share an edition with each other, so that
 * their locks meet, and never with a reader.
 * Use an edition from one thread at a time. It is blank when zeroed.
 */
#ifndef SFS_FUSE_POLICY_EDITION_H
#define SFS_FUSE_POLICY_EDITION_H

#include "fs/fuse/policy/retries.h"
#include "fs/tree/tree.h"

enum {
	SFS_WALK_MS = 1000, /* from finding a name to using its inode, at the very most */
	SFS_WALKERS_MAX = 8
};

struct sfs_edition {
	struct sfs_text *text; /* owned; what its reader has, or NULL */
	struct sfs_attr attr;
	uint64_t version;
	uint64_t kernel_size;
	bool is_issued, is_withdrawn;
	bool is_uncached; /* its size and pages cannot be trusted, so opens bypass them */
	unsigned readers;
	pid_t reader; /* the thread that opened it */

	/* Walkers: threads that have looked the name up lately. Past the maximum, any thread. */
	pid_t walkers[SFS_WALKERS_MAX];
	unsigned walker_count;
	int64_t walkers_until;
};

/* The file as it is now. The text is borrowed. */
struct sfs_content {
	struct sfs_attr attr;
	struct sfs_text *text;
};

/* Who a request is from. */
struct sfs_visit {
	pid_t thread;
	int64_t now;		/* in ticks */
	enum sfs_purpose retry; /* what the thread was refused, and is trying again */
	bool has_descriptor;	/* the request names an open file, which fstat does not */
};

void sfs_edition_release(struct sfs_edition *edition);

/*
 * For a lookup: whether the name may lead here, with `edition->attr`, and be remembered for
 * `name_ms`. `content` may be NULL if the file has not changed since the last offer.
 *
 * When a file with a remembered name changes, invalidate its attributes as if it were open. Then
 * invalidate the name, which nothing has to wait for, and withdraw the edition.
 */
bool sfs_edition_offer(struct sfs_edition *edition, const struct sfs_visit *visit,
		       const struct sfs_content *content, int64_t name_ms);
void sfs_edition_withdraw(struct sfs_edition *edition, int64_t now);

/*
 * Instead of an offer, for the lookup of a retry to read, which must not be refused again. It takes
 * a blank edition. The kernel must remember neither its name nor its attributes.
 */
void sfs_edition_reserve(struct sfs_edition *edition, const struct sfs_visit *visit,
			 const struct sfs_content *content);

enum sfs_access {
	SFS_REFUSED, /* with ESTALE */
	SFS_CACHED,  /* reads come from `edition->text`, and the pages stay valid */
	SFS_UNCACHED
};

enum sfs_access sfs_edition_open(struct sfs_edition *edition, const struct sfs_visit *visit,
				 const struct sfs_content *content, bool for_writing);
void sfs_edition_close(struct sfs_edition *edition, enum sfs_access access);

/* Whether attributes may be set, or else ESTALE. The kernel takes the size from the reply. */
bool sfs_edition_may_set(struct sfs_edition *edition, const struct sfs_visit *visit);

/*
 * The answer to a request for attributes. `content` is NULL if the file is gone.
 *
 * The kernel shows an answer that an invalidation has overtaken, but does not take its size. So if
 * sfs_edition_must_grow(), first drop the pages from `kernel_size` on, then raise the size by
 * storing the last byte, then call sfs_edition_grown(), and only then answer.
 */
struct sfs_attr sfs_edition_stat(struct sfs_edition *edition, const struct sfs_visit *visit,
				 const struct sfs_content *content);
bool sfs_edition_must_grow(const struct sfs_edition *edition);
void sfs_edition_grown(struct sfs_edition *edition, uint64_t size);

#endif
