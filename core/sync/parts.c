/*
 * Common hosts refuse an object of more than 100 MB, so a longer file is sent as a tree of parts.
 * The parts are named BLOB.000, BLOB.001 and so on, after the id that the whole file has as a blob,
 * and they have the file's mode.
 */
#include "core/sync/private.h"

#include "core/base/limits.h"

#define PART_SIZE (16 * SFS_MIB)

static char *part_name(const git_oid *whole, size_t index)
{
	return sfs_sprintf("%s.%03zu", sfs_oid_text(whole).text, index);
}

static int hash_blob(git_oid *out, struct sfs_str bytes)
{
	return sfs_git_check(git_odb_hash(out, bytes.data, bytes.len, GIT_OBJECT_BLOB),
			     "cannot hash a file");
}

int sfs_git_entry_write(struct sfs_git_entry *entry, struct sfs_repo *repo, struct sfs_str bytes)
{
	if (bytes.len <= SFS_SENT_OBJECT_MAX)
		return sfs_repo_put(&entry->oid, repo, GIT_OBJECT_BLOB, bytes);

	struct sfs_git_entries parts = { 0 };
	git_oid whole;
	int err = hash_blob(&whole, bytes);

	for (; !err && bytes.len; bytes = sfs_str_skip(bytes, PART_SIZE)) {
		struct sfs_git_entry part = { part_name(&whole, parts.count), .mode = entry->mode };

		err = sfs_repo_put(&part.oid, repo, GIT_OBJECT_BLOB,
				   sfs_str_head(bytes, PART_SIZE));
		SFS_PUSH(&parts, part);
	}
	if (!err)
		err = sfs_git_entries_write(&entry->oid, repo, &parts);
	entry->mode = GIT_FILEMODE_TREE;
	sfs_git_entries_release(&parts);
	return err;
}

/* Whether `level` is the parts of a file, whose id as a blob is then `whole`. */
static bool are_parts(git_oid *whole, const struct sfs_git_entries *level)
{
	bool fit = level->count > 1 &&
		   sfs_oid_parse(whole, sfs_str_head(sfs_str(level->items[0].path), GIT_OID_HEXSZ));

	for (size_t i = 0; fit && i < level->count; i++) {
		char *name = part_name(whole, i);

		fit = sfs_same(level->items[i].path, name) &&
		      level->items[i].mode != GIT_FILEMODE_TREE;
		free(name);
	}
	return fit;
}

git_filemode_t sfs_git_entry_joined_mode(struct sfs_repo *repo, const struct sfs_git_entry *entry)
{
	struct sfs_git_entries level = { 0 };
	git_oid whole;
	const bool is_split = entry->mode == GIT_FILEMODE_TREE &&
			      !sfs_git_entries_read(&level, repo, &entry->oid) &&
			      are_parts(&whole, &level);
	const git_filemode_t mode = is_split ? level.items[0].mode : entry->mode;

	sfs_git_entries_release(&level);
	return mode;
}

static int add_blob(struct sfs_buf *out, struct sfs_repo *repo, const struct sfs_git_entry *entry)
{
	git_object_t type = GIT_OBJECT_INVALID;
	git_odb_object *blob = NULL;
	size_t size = 0;
	int err = sfs_git_check(git_odb_read_header(&size, &type, repo->odb, &entry->oid),
				entry->path);

	if (!err && (type != GIT_OBJECT_BLOB || size > SFS_DRAFT_MAX - out->len))
		err = sfs_fail(EBADMSG, "it is not a file of at most %zu MiB",
			       SFS_DRAFT_MAX / SFS_MIB);
	if (!err)
		err = sfs_git_check(git_odb_read(&blob, repo->odb, &entry->oid), entry->path);
	if (!err)
		sfs_buf_add_str(out, sfs_object_str(blob));
	git_odb_object_free(blob);
	return err;
}

int sfs_parts_join(struct sfs_buf *out, struct sfs_repo *repo, const git_oid *tree)
{
	struct sfs_git_entries parts = { 0 };
	git_oid named;
	git_oid found;
	int err = sfs_git_entries_read(&parts, repo, tree);

	SFS_EACH (part, &parts)
		if (!err)
			err = add_blob(out, repo, part);
	if (!err)
		err = hash_blob(&found, sfs_buf_str(out));
	if (!err && !(are_parts(&named, &parts) && git_oid_equal(&named, &found)))
		err = sfs_fail(EBADMSG, "its parts do not add up to the file that they name");
	sfs_git_entries_release(&parts);
	return err;
}

int sfs_git_entry_read(struct sfs_buf *out, struct sfs_repo *repo,
		       const struct sfs_git_entry *entry)
{
	if (sfs_git_entry_joined_mode(repo, entry) != GIT_FILEMODE_BLOB)
		return sfs_fail(EBADMSG, "it is not a regular file");
	return entry->mode == GIT_FILEMODE_TREE ? sfs_parts_join(out, repo, &entry->oid)
						: add_blob(out, repo, entry);
}
