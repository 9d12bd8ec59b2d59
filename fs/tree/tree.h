/*
 * Every path of the mount, without FUSE. A struct sfs_file only says which path is meant; its
 * content is generated when it is read. Everything here is safe from any thread.
 */
#ifndef SFS_TREE_TREE_H
#define SFS_TREE_TREE_H

#include "core/catalog/catalog.h"
#include "core/views/text.h"

struct sfs_tree;
struct sfs_file;

/* `mount_point` may be NULL. The catalog must outlive the tree, and the tree its files. */
struct sfs_tree *sfs_tree_new(struct sfs_catalog *catalog, const char *mount_point);
void sfs_tree_free(struct sfs_tree *tree);
struct sfs_file *sfs_tree_root(const struct sfs_tree *tree);   /* borrowed */
struct sfs_index *sfs_tree_index(const struct sfs_tree *tree); /* borrowed; see search.h */

/* Adds a failure of work in the background to errors.log. `tree` is a struct sfs_tree. */
void sfs_tree_log_error(void *tree, const char *subject, int err);

/* Finds a path from the root, following symlinks, the last one only with `follow`. */
int sfs_tree_walk(struct sfs_file **out, struct sfs_tree *tree, const char *path, bool follow);

/* A file that comes through an `out` is the caller's to drop. */
struct sfs_file *sfs_file_hold(struct sfs_file *file);
void sfs_file_drop(struct sfs_file *file); /* accepts NULL */

uint64_t sfs_file_ino(const struct sfs_file *file); /* the same at every mount */
mode_t sfs_file_mode(const struct sfs_file *file);
const char *sfs_file_name(const struct sfs_file *file);		     /* as it was looked up */
const struct sfs_file *sfs_file_parent(const struct sfs_file *file); /* NULL for the root */
const char *sfs_file_target(const struct sfs_file *file);	     /* of a symlink, or NULL */
struct sfs_card *sfs_file_card(const struct sfs_file *file);	     /* NULL outside a session */
const char *sfs_file_position(const struct sfs_file *file);	     /* see state.h; or NULL */
char *sfs_file_path(const struct sfs_file *file); /* from the root; the caller frees it */

bool sfs_file_is_session(const struct sfs_file *file);	 /* a session's own directory */
bool sfs_file_is_followed(const struct sfs_file *file);	 /* an editor may be watching it */
bool sfs_file_is_scratch(const struct sfs_file *file);	 /* a real file, such as an editor's */
bool sfs_file_is_generated(const struct sfs_file *file); /* any other regular file */
bool sfs_file_is_composed(const struct sfs_file *file);	 /* its text holds no session in memory */

/* A fixture is a directory or symlink that is there, unchanged, as long as its session or the root.
 */
bool sfs_file_is_fixture(const struct sfs_file *file);

/*
 * A number that changes whenever a generated file may have, found without loading its session.
 * 0 if there is none for this file.
 */
uint64_t sfs_file_source_version(const struct sfs_file *file);

struct sfs_attr {
	mode_t mode;
	uint64_t size;
	struct timespec mtime; /* a directory's nanoseconds change whenever its listing does */
	bool is_steady;	       /* these change only when subscribers are told of the card */
};

/* Gives a generated file's content too, unless `text` is NULL; for any other, `*text` is NULL. */
int sfs_file_stat(struct sfs_attr *out, struct sfs_text **text, const struct sfs_file *file);

/* Reads `*text`, a version of `file`. A damaged cache is rebuilt, and `*text` then replaced. */
int sfs_file_pread(struct sfs_buf *out, const struct sfs_file *file, struct sfs_text **text,
		   uint64_t offset, size_t len);

int sfs_file_read_whole(struct sfs_buf *out, const struct sfs_file *file); /* up to SFS_DRAFT_MAX */

struct sfs_dirent {
	char *name;
	mode_t type;
	uint64_t ino;
	bool is_session;
};

SFS_NAMED_ARRAY(sfs_listing, struct sfs_dirent);

/* Whether tools look for `name` in every directory, as for .git. */
bool sfs_is_tool_marker(const char *name);

/* Whether the absence of `name` may be cached. A project's files can have a marker's name. */
bool sfs_stays_absent(const struct sfs_file *dir, const char *name);

int sfs_dir_lookup(struct sfs_file **out, struct sfs_file *dir, const char *name);
int sfs_dir_list(struct sfs_listing *out, struct sfs_file *dir);
void sfs_listing_release(struct sfs_listing *listing);

/* Who is making a session. `cwd` may be NULL. */
struct sfs_caller {
	uid_t uid;
	const char *cwd;
};

/* As the system calls. A refusal is also written to errors.log. */
int sfs_dir_mkdir(struct sfs_file **out, struct sfs_file *dir, const char *name,
		  const struct sfs_caller *caller);
int sfs_dir_rmdir(struct sfs_file *dir, const char *name);
int sfs_dir_create(struct sfs_file **out, struct sfs_file *dir, const char *name, mode_t mode);
int sfs_dir_symlink(struct sfs_file **out, struct sfs_file *dir, const char *name,
		    const char *target);
int sfs_dir_unlink(struct sfs_file *dir, const char *name);
int sfs_dir_rename(struct sfs_file *dir, const char *name, struct sfs_file *new_dir,
		   const char *new_name);

/* A descriptor of the real file behind a scratch one, and a path to it that outlasts renaming. */
int sfs_scratch_open(const struct sfs_file *file, int flags);
struct sfs_word sfs_scratch_path(const struct sfs_file *file);

bool sfs_scratch_is_removed(const struct sfs_file *file);

#endif
