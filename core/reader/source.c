#include "core/reader/source.h"

#include "core/base/hash.h"

uint64_t sfs_source_stamp(const struct sfs_source *source)
{
	struct stat st;

	if (source->version)
		return source->version;
	if (!sfs_files_stat(&st, source->files, source->path))
		return 0;

	const struct sfs_str entry = sfs_str(source->index_entry);
	uint64_t stamp = sfs_hash_stat(entry.len ? sfs_hash(0, entry) : 0, &st);

	SFS_EACH (path, &source->side_files)
		if (sfs_files_stat(&st, source->files, *path))
			stamp = sfs_hash_stat(stamp, &st);
	return stamp;
}

void sfs_source_copy(struct sfs_source *out, const struct sfs_source *source)
{
	*out = (struct sfs_source){ .agent = source->agent,
				    .files = sfs_files_hold(source->files),
				    .root = sfs_strdup(source->root),
				    .path = sfs_strdup(source->path),
				    .part = sfs_strdup(source->part),
				    .version = source->version,
				    .index_entry = sfs_strdup(source->index_entry),
				    .stretch = source->stretch,
				    .index = sfs_shared_fd_hold(source->index) };
	sfs_strings_add_all(&out->side_files, &source->side_files);
}

void sfs_source_release(struct sfs_source *source)
{
	sfs_files_drop(source->files);
	sfs_shared_fd_drop(source->index);
	free(source->root);
	free(source->path);
	free(source->part);
	free(source->index_entry);
	sfs_strings_release(&source->side_files);
	*source = (struct sfs_source){ 0 };
}
