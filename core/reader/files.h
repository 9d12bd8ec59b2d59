/*
 * Where a reader's bytes come from. Readers list, stat and open through these functions alone, so
 * that one reader serves a directory, a zip, a kept copy and text in memory. A NULL `files` is the
 * disk. Any other is a bundle: a fixed list of files, whose paths start with the bundle's own.
 */
#ifndef SFS_READER_FILES_H
#define SFS_READER_FILES_H

#include "core/base/file.h"
#include "core/base/json.h"

/* An open file. */
struct sfs_input {
	struct stat st; /* of a bundle's file, only the size and the times */

	/* Adds up to `len` bytes from `offset` to `out`; fewer only at the end of the file. */
	int (*read)(void *state, struct sfs_buf *out, uint64_t offset, size_t len);
	void (*close)(void *state);
	void *state;
};

struct sfs_member {
	char *path;
	struct stat st;
	uint64_t index; /* for the bundle's own use */
};

/* A bundle. It never changes once it is sealed, and is then safe from any thread. */
struct sfs_files {
	atomic_uint owners;
	char *root;
	SFS_ARRAY(struct sfs_member) members;

	/* Sets all of `out` but `st`. */
	void (*open)(struct sfs_input *out, const struct sfs_files *files,
		     const struct sfs_member *member);
	void *context;
	void (*release)(void *context); /* optional */
};

/* Making a bundle. The caller drops it. A name that leads out of `root` is not added. */
struct sfs_files *sfs_bundle_new(const char *root);
void sfs_bundle_add(struct sfs_files *files, const char *name, struct stat st, uint64_t index);
void sfs_bundle_seal(struct sfs_files *files);

/* A bundle of one file, at `name` under `root`. `*bytes` must outlive it. */
struct sfs_files *sfs_bundle_of_bytes(const char *root, const char *name, struct sfs_str *bytes);

struct sfs_files *sfs_files_hold(struct sfs_files *files); /* accepts NULL */
void sfs_files_drop(struct sfs_files *files);		   /* accepts NULL */

struct sfs_dir_entry {
	char *name;
	unsigned char type; /* as in struct dirent, so it may be DT_LNK or DT_UNKNOWN */
};

SFS_NAMED_ARRAY(sfs_dir_entries, struct sfs_dir_entry);

/* Fills the empty `out`, in order of name. The caller frees each name, and the array. */
int sfs_files_list(struct sfs_dir_entries *out, const struct sfs_files *files, const char *dir);

/* Follows links. False if there is nothing at `path`; a bundle has only its files. */
bool sfs_files_stat(struct stat *out, const struct sfs_files *files, const char *path);
bool sfs_files_have(const struct sfs_files *files, const char *path); /* a regular file */

/* Opens a regular file. The error names it. Closing does no harm after a failure. */
int sfs_files_open(struct sfs_input *out, const struct sfs_files *files, const char *path);
int sfs_input_read_exactly(struct sfs_buf *out, const struct sfs_input *input, uint64_t offset,
			   size_t len);
void sfs_input_close(struct sfs_input *input);

/* Adds a whole file to `out`, or fails with -EFBIG past SFS_RECORD_MAX. */
int sfs_files_read(struct sfs_buf *out, const struct sfs_files *files, const char *path);

/* Parses a whole file. The error names it, and `*out` is then NULL. */
int sfs_files_load(json_object **out, const struct sfs_files *files, const char *path);

/* The same for the file `name` in `dir`, where a failure is only NULL. The caller releases it. */
json_object *sfs_files_json(const struct sfs_files *files, const char *dir, const char *name);

/* sfs_files_read() for a path from a record: -EPERM if it, or a link in it, leads out of `dir`. */
int sfs_files_read_within(struct sfs_buf *out, const struct sfs_files *files, const char *dir,
			  const char *path);

#endif
