/*
 * A *download* is a web service's export of an account's data: JSON lists of conversations, each
 * list too long to parse at once, with *assets* such as images beside them, zipped or not. No other
 * file in it is ever opened. Each conversation is a `part`, named by the hash of its bytes.
 */
#ifndef SFS_READER_DOWNLOAD_H
#define SFS_READER_DOWNLOAD_H

#include "core/reader/conversation.h"
#include "core/reader/scan.h"

struct sfs_download {
	const char *lists;  /* a pattern for the names of the lists */
	const char *member; /* that each conversation has, and nothing inside one does */

	/* Optional: a pattern for assets' names, and what takes the next asset's id off a text. */
	const char *assets;
	bool (*take_asset_id)(struct sfs_str *text, struct sfs_str *id);
};

/*
 * Adds the conversations of every list under `scan->root`, in zips or not, or of the list that the
 * root is. A conversation's side files are the assets that it mentions.
 */
void sfs_download_scan(const struct sfs_download *download, struct sfs_scan *scan);

/* Parses the conversation that `source` stands for. The caller releases it. */
int sfs_download_load(json_object **out, struct sfs_conversation *conversation,
		      const struct sfs_source *source);

/* The path of an asset that the conversation mentions, or NULL if the download lacks it. */
const char *sfs_download_asset(const struct sfs_download *download, const struct sfs_source *source,
			       struct sfs_str id);

#endif
