#include "core/message/renaming.h"

#include <fnmatch.h>

void sfs_meta_forget_topic(struct sfs_meta *meta)
{
	sfs_set_string(&meta->topic, NULL);
	meta->topic_rank = SFS_TOPIC_NONE;
	sfs_meta_note_title(meta);
}

/* By its shape, since an imported session may have the name that was made for another id. */
static bool is_default_name(const char *name)
{
	return !fnmatch("[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9]-*-????????", name, 0) &&
	       strspn(name + strlen(name) - SFS_SUFFIX_DIGITS, SFS_DIGITS "abcdef") ==
		       SFS_SUFFIX_DIGITS;
}

void sfs_meta_renew_name(struct sfs_meta *meta)
{
	if (meta->name && !is_default_name(meta->name))
		return;
	free(meta->name);
	meta->name = sfs_meta_default_name(meta);
}
