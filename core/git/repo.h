/*
 * A bare repository in the store. It is private to the user, reads none of the user's git
 * settings, and has one writer at a time, which clears away whatever a killed one left.
 * Use one from one thread at a time.
 */
#ifndef SFS_GIT_REPO_H
#define SFS_GIT_REPO_H

#include "core/base/buf.h"
#include "core/base/clock.h"
#include "core/base/git.h"
#include "core/base/map.h"

enum sfs_repo_access {
	SFS_REPO_READ,	 /* takes no lock; -ENOENT if there is no repository, like the next */
	SFS_REPO_WRITE,	 /* waits for other writers, and shuts them out until it is closed */
	SFS_REPO_CREATE, /* the same, and makes it if need be */
};

extern const git_oid sfs_no_oid; /* all zeros */

SFS_NAMED_ARRAY(sfs_oids, git_oid);

/* All that a commit's id depends on. */
struct sfs_commit_text {
	const git_oid *tree, *parent; /* no parent if zero */
	const char *author;
	sfs_time time;
	const char *headers; /* whole lines of sesfs's own, or NULL */
	const char *message;
};

/* Callers may use the first three fields. */
struct sfs_repo {
	char *path;
	git_repository *git;
	git_odb *odb;

	int lock;
	git_odb_backend *memory; /* holds `pending` */
	struct sfs_oids pending;
	size_t pending_bytes;
};

bool sfs_is_bare_repository(const char *path); /* it has a HEAD */
int sfs_repo_open(struct sfs_repo **out, const char *path, enum sfs_repo_access access);
void sfs_repo_close(struct sfs_repo *repo); /* drops what was not flushed; accepts NULL */

/* Waits for any writer, then removes all that is in STORE/NAME, however damaged, if it is there. */
int sfs_repo_clear(const char *store, const char *name);

/*
 * Adds an object, unless it is there already. It can be read at once, and is on disk after the next
 * flush, which comes by itself when much has gathered. Add what an object names before the object.
 */
int sfs_repo_put(git_oid *out, struct sfs_repo *repo, git_object_t type, struct sfs_str data);
int sfs_repo_put_commit(git_oid *out, struct sfs_repo *repo, const struct sfs_commit_text *commit);

/* Writes the pending objects, and no others, as one pack, and syncs it. */
int sfs_repo_flush(struct sfs_repo *repo);

/*
 * Flushes, then points the ref `name` at `target`, or deletes it if that is zero. The writer's lock
 * stands in for compare-and-swap.
 */
int sfs_repo_set_ref(struct sfs_repo *repo, const char *name, const git_oid *target);

/* Adds the names of the refs below `prefix`, which ends with a slash. */
int sfs_repo_list_refs(struct sfs_strings *out, struct sfs_repo *repo, const char *prefix);
int sfs_repo_delete_refs(struct sfs_repo *repo, const char *prefix);

/* Joins small packs once there are many. Over time, an object is rewritten only a few times. */
int sfs_repo_tidy(struct sfs_repo *repo);

/* Removes what a `git fetch` that was cut off has left among the packs. */
int sfs_repo_remove_unfinished_fetch(struct sfs_repo *repo);

/* Removes from the disk every object that no ref reaches. Close the repository next. */
int sfs_repo_prune(struct sfs_repo *repo);

/*
 * Opens STORE/NAME if it is there, deletes the refs of these sessions below each of `roots`, which
 * ends with NULL, and prunes.
 */
int sfs_repo_remove_sessions(const char *store, const char *name, const char *const *roots,
			     const struct sfs_strings *ids);

/* Adds any text as one part of a ref's name, with %XX for each byte that git would refuse there. */
void sfs_add_ref_part(struct sfs_buf *out, const char *text);

/* Turns each %XX back into its byte. The caller frees it. */
char *sfs_percent_decoded(struct sfs_str text);

/* ROOT, a session's id and a slash, such as refs/heads/ID/. The caller frees it. */
char *sfs_ref_prefix(const char *root, const char *id);

/* Reads exactly one id in hex. */
bool sfs_oid_parse(git_oid *out, struct sfs_str text);
struct sfs_word sfs_oid_text(const git_oid *oid);

static inline struct sfs_str sfs_object_str(git_odb_object *object)
{
	return (struct sfs_str){ git_odb_object_data(object), git_odb_object_size(object) };
}

/* For a sfs_map. */
static inline uint64_t sfs_oid_key(const git_oid *oid)
{
	return sfs_hash(0, (struct sfs_str){ (const char *)oid->id, GIT_OID_RAWSZ });
}

#endif
