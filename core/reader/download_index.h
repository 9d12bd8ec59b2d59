/*
 * Where each conversation is in one of a download's lists. Making the index takes one pass over the
 * list. That of a long list is saved in CACHE/indexes, named by the sfs_key() of the list's path:
 * first any waypoints, then the table, then a footer. It holds no text.
 */
#ifndef SFS_READER_DOWNLOAD_INDEX_H
#define SFS_READER_DOWNLOAD_INDEX_H

#include "core/reader/download.h"

#define SFS_INDEXES "indexes"

struct sfs_indexed {
	struct sfs_stretch stretch;
	size_t assets_end; /* its own in `assets` start where those of the one before end */
};

/* Empty when zeroed. */
struct sfs_download_index {
	struct sfs_shared_fd *file; /* held */
	SFS_ARRAY(struct sfs_indexed) conversations;
	SFS_ARRAY(uint64_t) assets; /* the hashes of their ids */
	struct sfs_strings damage;
};

/* Loads the saved index, or else makes it. Release `out` after a failure too. */
int sfs_download_index_get(struct sfs_download_index *out, const struct sfs_download *download,
			   const struct sfs_files *files, const char *path);
void sfs_download_index_release(struct sfs_download_index *index);

#endif
