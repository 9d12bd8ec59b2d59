#include "core/git/checkpoint.h"

#include "core/base/path.h"

int sfs_checkpoints_open(struct sfs_repo **out, const char *store, enum sfs_repo_access access)
{
	char *path = sfs_path_join(store, SFS_CHECKPOINTS_NAME);
	const int err = sfs_repo_open(out, path, access);

	free(path);
	return err;
}

int sfs_checkpoints_remove(const char *store, const struct sfs_strings *ids)
{
	static const char *const roots[] = { SFS_CHECKPOINT_REFS, NULL };

	return sfs_repo_remove_sessions(store, SFS_CHECKPOINTS_NAME, roots, ids);
}
