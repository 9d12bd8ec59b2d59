/* The paths of the store and the cache, and the user's settings. */
#ifndef SFS_BASE_CONFIG_H
#define SFS_BASE_CONFIG_H

#include "core/base/json.h"

/* Owns all its fields. Read-only once in use, and then safe from any thread. */
struct sfs_config {
	char *store, *cache;
	char *path;	       /* of config.json, which need not exist */
	json_object *settings; /* its content, checked against the table in config.c; or NULL */
	struct sfs_strings sources; /* FORMAT=DIR, from the command line */
	bool no_discover;
	bool keep_all;
	bool is_live;	  /* changes on disk are to be followed, as by a mount */
	bool agents_only; /* the catalog need not know what is only in the store */
	bool read_only;	  /* nothing may be written to the store */
	bool redacts;	  /* the catalog gives out everything masked; it needs `read_only` */
};

char *sfs_usual_cache(void); /* the caller frees it */

/* Fills in whatever `config` still lacks, and reads the settings. The error names the bad key. */
int sfs_config_load(struct sfs_config *config);
void sfs_config_release(struct sfs_config *config);

/* Where `dir` is now, by the setting "moved". The caller frees it. */
char *sfs_config_follow_moves(const struct sfs_config *config, const char *dir);

#endif
