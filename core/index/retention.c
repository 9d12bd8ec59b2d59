#include "core/index/retention.h"

static char *resumed_path(const struct sfs_config *config, const char *id)
{
	return sfs_format("%s/resumed/%s", config->store, id);
}

int sfs_note_resumed(const struct sfs_config *config, const char *id)
{
	char *path = resumed_path(config, id);
	const int err = sfs_file_write(path, sfs_str(sfs_time_text(sfs_now()).text), 0);

	free(path);
	return err;
}
