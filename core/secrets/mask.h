/*
 * Masking, which is for display: what has been masked must never be written to a journal. A secret
 * becomes "[redacted:KIND]", and the home directory "~". Ids stay as they are, and JSON stays JSON.
 */
#ifndef SFS_SECRETS_MASK_H
#define SFS_SECRETS_MASK_H

#include "core/message/meta.h"

/* It never changes, and is safe from any thread. */
struct sfs_mask;

/*
 * `settings` are as for sfs_finder_new(). `cwd` is a session's, or NULL: the home directory that it
 * lies in counts as well as this user's, since the session may be from another machine.
 */
SFS_NONNULL struct sfs_mask *sfs_mask_new(const json_object *settings, const char *cwd);

/* The same with the rules of `base`, which saves compiling them. */
SFS_NONNULL struct sfs_mask *sfs_mask_for(struct sfs_mask *base, const char *cwd);
struct sfs_mask *sfs_mask_hold(struct sfs_mask *mask); /* these two accept NULL */
void sfs_mask_drop(struct sfs_mask *mask);

/* Changes with whatever decides how masks made from `settings` change a text. */
uint64_t sfs_masking_key(const json_object *settings);

/* A secret that was masked. */
struct sfs_finding {
	const char *kind;     /* lives as long as the settings */
	struct sfs_word hint; /* its first few characters, too few to use */
	uint64_t key;	      /* a hash of its value */
};

/* The holder frees `items`. */
SFS_NAMED_ARRAY(sfs_findings, struct sfs_finding);

/* Each says whether it changed anything, and adds to `found` unless that is NULL. */
bool sfs_mask_text(struct sfs_buf *text, const struct sfs_mask *mask, struct sfs_findings *found);
bool sfs_mask_string(char **text, const struct sfs_mask *mask, struct sfs_findings *found);
bool sfs_mask_json(char **text, const struct sfs_mask *mask, struct sfs_findings *found);

/* For a title, whose blanks may have been the ends of lines. */
void sfs_mask_joined(struct sfs_buf *line, const struct sfs_mask *mask, struct sfs_findings *found);

/* An attachment counts if its bytes are loaded, and are text. Its digest changes with them. */
bool sfs_mask_message(struct sfs_message *message, const struct sfs_mask *mask,
		      struct sfs_findings *found);

/* details.c. The name changes too, if it may have been made from a secret. */
void sfs_mask_meta(struct sfs_meta *meta, const struct sfs_mask *mask, struct sfs_findings *found);

/* details.c. For a name from sfs_place_name(). */
void sfs_mask_place_name(char **name, const struct sfs_mask *mask);

#endif
