#include "core/actions/export_note.h"

#include <limits.h>

#include "core/base/file.h"
#include "core/base/mounts.h"
#include "core/base/path.h"

/* A note is the path_hash() of the session's `main` in hex, and then the session's id. */
enum {
	HASH_DIGITS = 16
};

#define NOTES "exports"
#define LIFETIME (30 * SFS_DAY)

static uint64_t path_hash(const struct sfs_node *tip)
{
	return tip ? sfs_hash_number(tip->text_hash, tip->details_hash) : 0;
}

uint64_t sfs_export_note_key(const struct sfs_outgoing *from, const struct sfs_agent *agent,
			     const char *root, const char *cwd)
{
	char *real = sfs_path_resolve(cwd);
	const char *const texts[] = { from->state->meta.id, agent->name, root, real };
	uint64_t key = sfs_hash_number(path_hash(from->tip), sfs_node_id(from->tip));

	for (size_t i = 0; i < SFS_COUNT(texts); i++)
		key = sfs_hash(key, sfs_str(texts[i]));
	free(real);
	return key;
}

static char *note_path(const struct sfs_catalog *catalog, uint64_t key)
{
	return sfs_sprintf("%s/" NOTES "/%s", sfs_catalog_config(catalog)->cache,
			   sfs_hex(key, HASH_DIGITS).text);
}

/* An agent may add its settings and its opening text to a session that it only opens. */
static const struct sfs_node *last_said(const struct sfs_node *tip)
{
	while (tip && (tip->item.role == SFS_STATE || tip->item.kind == SFS_INJECTED))
		tip = tip->parent;
	return tip;
}

/* Gives what a note of the session would start with, or "" if it is not one to go on in. */
static struct sfs_word open_session(struct sfs_outgoing *out, struct sfs_catalog *catalog,
				    const char *id)
{
	struct sfs_card *card = sfs_catalog_by_id(catalog, id);

	if (!card || sfs_outgoing_open(out, card, SFS_MAIN) || !out->source.agent ||
	    out->state->meta.trashed)
		return (struct sfs_word){ "" };
	return sfs_hex(path_hash(last_said(out->tip)), HASH_DIGITS);
}

static void remove_old_notes(const struct sfs_catalog *catalog)
{
	char *dir = sfs_path_join(sfs_catalog_config(catalog)->cache, NOTES);
	struct sfs_strings paths = { 0 };
	struct stat st;

	sfs_list_matching(&paths, dir, "*");
	SFS_EACH (path, &paths)
		if (!lstat(*path, &st) && sfs_now() - sfs_time_from_timespec(st.st_mtim) > LIFETIME)
			sfs_remove_tree(*path);
	sfs_strings_release(&paths);
	free(dir);
}

int sfs_export_notes_remove(const struct sfs_config *config)
{
	return sfs_remove_matching(config->cache, NOTES);
}

void sfs_export_note_write(struct sfs_catalog *catalog, uint64_t key, const char *id)
{
	struct sfs_outgoing written = { 0 };

	remove_old_notes(catalog);
	sfs_catalog_rescan(catalog);

	const struct sfs_word hash = open_session(&written, catalog, id);
	char *note = sfs_sprintf("%s%s", hash.text, id);
	char *path = note_path(catalog, key);

	if (*hash.text)
		sfs_file_write(path, sfs_str(note), 0);
	free(path);
	free(note);
	sfs_outgoing_release(&written);
}

bool sfs_export_note_open(struct sfs_outgoing *out, struct sfs_catalog *catalog, uint64_t key)
{
	char *path = note_path(catalog, key);
	struct sfs_buf note = { 0 };
	const bool is_untouched =
		!sfs_file_read(&note, path, HASH_DIGITS + NAME_MAX) && note.len > HASH_DIGITS &&
		sfs_str_is(sfs_str_head(sfs_buf_str(&note), HASH_DIGITS),
			   open_session(out, catalog, note.data + HASH_DIGITS).text);

	sfs_buf_release(&note);
	free(path);
	return is_untouched;
}
