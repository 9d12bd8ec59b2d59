/*
 * Reading a session from its kept copy. The files are unpacked only for as long as parsing takes.
 */
#include "core/index/keeper.h"

#include "core/base/error.h"
#include "core/index/parsed.h"
#include "core/index/private.h"
#include "core/session/keep.h"

uint64_t sfs_kept_key(const struct sfs_record *record)
{
	return sfs_hash(sfs_key("kept"), sfs_str(record->id));
}

static int parse_kept(struct sfs_conversation **out, const struct sfs_record *record,
		      uint64_t stamp)
{
	const struct sfs_config *config = record->catalog->config;
	char *root = sfs_unpacking_dir(config);
	struct sfs_source source = { 0 };
	int err = sfs_kept_unpack(&source, record->session, root);

	if (!err)
		err = sfs_parsed_make(out, config, &source, sfs_kept_key(record), stamp);
	if (!err)
		sfs_cache_grew(record->catalog, (*out)->spool.written);
	if (*out)
		sfs_conversation_freeze(*out);
	sfs_source_release(&source);
	sfs_remove_tree(root);
	free(root);
	return err;
}

static bool has_all_of(const struct sfs_conversation *kept, const struct sfs_conversation *own)
{
	struct sfs_map ids = { 0 };
	bool has_all = true;

	SFS_EACH (item, &kept->items)
		sfs_map_mark(&ids, item->id);
	SFS_EACH (item, &own->items)
		has_all &= sfs_map_find(&ids, item->id) != NULL;
	sfs_map_release(&ids);
	return has_all;
}

/* The copy also stands in for a file that is here, if the session has gone on elsewhere. */
static bool is_worth_reading(const struct sfs_record *record, uint64_t stamp)
{
	if (!record->session->source)
		return !record->conversation || record->keeping.read != stamp;
	return record->keeping.compared != (stamp ^ record->source_stamp) &&
	       sfs_kept_may_be_ahead(record->session);
}

void sfs_record_follow_kept(struct sfs_record *record)
{
	struct sfs_session *session = record->session;
	const char *manifest = sfs_kept_manifest(&session->ledger);

	if (!manifest || session->state->meta.purged ||
	    !is_worth_reading(record, sfs_key(manifest)))
		return;

	const uint64_t stamp = sfs_key(manifest);
	struct sfs_conversation *conversation =
		sfs_parsed_load(record->catalog->config, sfs_kept_key(record), stamp);
	const int err = conversation ? 0 : parse_kept(&conversation, record, stamp);

	if (session->source && (err || !has_all_of(conversation, record->conversation))) {
		record->keeping.compared = stamp ^ record->source_stamp;
		sfs_conversation_free(conversation);
		return;
	}
	if (err) {
		sfs_problems_add(&session->journal.problems, record->id, 0, sfs_error_text(err));
		return;
	}
	sfs_conversation_free(record->conversation);
	record->conversation = conversation;
	record->keeping.read = stamp;
	sfs_session_follow(session, conversation, NULL);
	sfs_session_restate(session);
}
