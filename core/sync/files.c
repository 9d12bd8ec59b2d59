#include "core/sync/private.h"

#include "core/base/path.h"
#include "core/session/kept.h"

static const char *const folders[] = { "attachments", SFS_KEPT_NAME };

static const struct form {
	const char *folder, *ending;
	bool is_compressed;
} forms[] = {
	{ "attachments/", "" },
	{ SFS_KEPT_NAME "/", ".json" },
	{ SFS_KEPT_NAME "/", ".zst", true },
};

static const struct form *form_of(const char *path)
{
	for (size_t i = 0; i < SFS_COUNT(forms); i++) {
		struct sfs_str name = sfs_str(path);

		if (sfs_str_take(&name, forms[i].folder) &&
		    sfs_str_take_end(&name, forms[i].ending) &&
		    sfs_digest_parse(&(struct sfs_word){ 0 }, name))
			return &forms[i];
	}
	return NULL;
}

bool sfs_is_synced_file(const char *path)
{
	return form_of(path) != NULL;
}

int sfs_list_synced_files(struct sfs_strings *out, const char *session_dir)
{
	int err = 0;

	for (size_t i = 0; !err && i < SFS_COUNT(folders); i++) {
		char *dir = sfs_path_join(session_dir, folders[i]);
		struct sfs_strings paths = { 0 };

		err = sfs_list_matching(&paths, dir, "*");
		SFS_EACH (path, &paths)
			if (form_of(sfs_path_within(*path, session_dir)))
				sfs_strings_add(out, sfs_path_within(*path, session_dir));
		sfs_strings_release(&paths);
		free(dir);
	}
	return err;
}

uint64_t sfs_stamp_synced_files(uint64_t stamp, const char *session_dir)
{
	for (size_t i = 0; stamp && i < SFS_COUNT(folders); i++) {
		char *dir = sfs_path_join(session_dir, folders[i]);
		struct stat st;

		if (!stat(dir, &st))
			stamp = sfs_hash_stat(stamp, &st);
		free(dir);
	}
	return stamp;
}

int sfs_check_synced_file(const char *path, struct sfs_str bytes)
{
	const struct form *form = form_of(path);
	struct sfs_buf plain = { 0 };
	const bool is_sound =
		form && (!form->is_compressed || sfs_segment_decompress(&plain, bytes)) &&
		sfs_str_starts(sfs_str(sfs_path_name(path)),
			       sfs_digest(form->is_compressed ? sfs_buf_str(&plain) : bytes).text);

	sfs_buf_release(&plain);
	return is_sound ? 0 : sfs_fail(EBADMSG, "it does not match the digest that names it");
}
