/*
 * Copies of an agent's files, in STORE/sessions/ID/kept/. docs/journal.md has the format.
 *
 *   DIGEST.zst    a segment: one zstd frame, named by the sfs_digest() of the bytes it unpacks to
 *   DIGEST.json   a manifest, named by the sfs_digest() of itself: how one snapshot of the files
 *                 is made from the snapshot before it and from segments
 *
 * 1. No file is ever changed or removed, except by a purge, which removes the whole directory.
 * 2. Two files of one name mean the same, so two copies of the directory merge by plain union.
 *    Any other name, such as .sesfs-*.tmp, is unfinished and no part of it.
 * 3. A snapshot counts once the journal's register session/kept names its manifest. Files are
 *    written under the journal's lock and synced before that entry; whoever copies a session
 *    likewise copies this directory before the journal.
 */
#ifndef SFS_SESSION_KEPT_H
#define SFS_SESSION_KEPT_H

#include "core/agents/agent.h"

#define SFS_KEPT_NAME "kept"

/* A run of a file's bytes, and where they are. */
struct sfs_piece {
	struct sfs_word segment;
	uint64_t offset, length;
};

struct sfs_kept_file {
	char *path; /* from the agent's directory */
	uint64_t size;
	sfs_time modified;
	bool is_companion; /* some snapshot lists it as a side file, or as borrowed */
	SFS_ARRAY(struct sfs_piece) pieces;
};

/* The files at one moment. Set `dir`, which stays the caller's, and zero the rest. */
struct sfs_kept_copy {
	const char *dir;
	struct sfs_word name; /* of its manifest; empty if there is none */
	const struct sfs_agent *agent;
	char *path;	   /* of the main file */
	char *index_entry; /* the last that the source had, or NULL */
	struct sfs_strings side_files, borrowed;
	SFS_ARRAY(struct sfs_kept_file) files; /* those above, and any that were there earlier */
	struct sfs_map stamps;		       /* of this snapshot and all before it */
	struct sfs_strings rewritten; /* earlier manifests whose successor did not just grow */

	int err; /* the first failure to read a segment for a reader */
	char *cause;
};

/* The manifest that the one called `name` follows. Empty if it is the first. */
int sfs_kept_manifest_before(struct sfs_word *out, const char *dir, const char *name);

/* The newest before `name` that was taken before `segment` was stored. Empty if there is none. */
struct sfs_word sfs_kept_manifest_without(const char *dir, struct sfs_word name,
					  const char *segment);

int sfs_kept_copy_load(struct sfs_kept_copy *snapshot, const char *name);
void sfs_kept_copy_release(struct sfs_kept_copy *snapshot); /* leaves it empty, with its `dir` */
const struct sfs_kept_file *sfs_kept_copy_file(const struct sfs_kept_copy *snapshot,
					       const char *path);

/* Reads the session into the empty `out`, straight from the segments. */
int sfs_kept_copy_read(struct sfs_conversation *out, struct sfs_kept_copy *snapshot);

/*
 * Writes the files under `root`, byte for byte and never over others, and fills in the empty `out`
 * to say where they are.
 */
int sfs_kept_copy_unpack(struct sfs_source *out, const struct sfs_kept_copy *snapshot,
			 const char *root);

/*
 * Adds under `root` those of its companions that are not there, each as it last was. One that
 * is damaged does not hold back the rest.
 */
int sfs_kept_copy_unpack_companions(const struct sfs_kept_copy *snapshot, const char *root);

/* What taking a snapshot gave. */
struct sfs_taken {
	struct sfs_word name;
	uint64_t size;	    /* of the main file */
	bool was_rewritten; /* something in `previous` has changed or gone, not just grown */
};

/* Stores what `source`, whose stamp is `stamp`, has that `previous` lacks. That may be empty. */
int sfs_kept_copy_take(struct sfs_taken *out, const struct sfs_kept_copy *previous,
		       const struct sfs_source *source, const struct sfs_strings *borrowed,
		       uint64_t stamp);

/* The rest is shared by reading and taking. */

enum {
	SFS_KEPT_VERSION = 1,
	SFS_SEGMENT_MAX = 64 << 20
};

/* Adds to `file` the pieces that make up a range of `base`. */
void sfs_kept_file_add_range(struct sfs_kept_file *file, const struct sfs_kept_file *base,
			     uint64_t offset, uint64_t length);

/* Reads pieces, holding the segment last used. Set `dir` and zero the rest; release `bytes`. */
struct sfs_piece_reader {
	const char *dir;
	struct sfs_word segment;
	struct sfs_buf bytes;
};

/* The result is valid until the next call. */
int sfs_piece_read(struct sfs_str *out, struct sfs_piece_reader *reader,
		   const struct sfs_piece *piece);

int sfs_kept_file_read(struct sfs_buf *out, struct sfs_piece_reader *reader,
		       const struct sfs_kept_file *file); /* adds every piece */

/* Fills the empty `out` from the bytes of a segment's file. False if they are damaged. */
bool sfs_segment_decompress(struct sfs_buf *out, struct sfs_str frame);

#endif
