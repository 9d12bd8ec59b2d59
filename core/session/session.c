#include "core/session/session.h"

#include "core/agents/calls.h"
#include "core/message/name.h"
#include "core/session/keep.h"
#include "core/session/kept.h"
#include "core/session/weave.h"

struct sfs_session *sfs_session_new(const struct sfs_config *config, const char *id,
				    sfs_measure_fn measure)
{
	struct sfs_session *session = sfs_alloc(sizeof(*session));
	char *path = sfs_session_path(config->store, id, SFS_JOURNAL_NAME);

	session->config = config;
	session->id = sfs_strdup(id);
	session->attachments = sfs_session_path(config->store, id, "attachments");
	session->kept_dir = sfs_session_path(config->store, id, SFS_KEPT_NAME);
	session->ledger.measure = measure;
	session->ledger.note_effects = sfs_note_effects;
	session->weave = sfs_alloc(sizeof(*session->weave));
	sfs_journal_init(&session->journal, path, sfs_ledger_reader(&session->ledger));
	free(path);
	return session;
}

void sfs_session_free(struct sfs_session *session)
{
	if (!session)
		return;
	sfs_state_drop(session->state);
	sfs_weave_release(session->weave);
	sfs_journal_release(&session->journal);
	sfs_ledger_release(&session->ledger);
	free(session->weave);
	free(session->attachments);
	free(session->kept_dir);
	free(session->id);
	free(session);
}

void sfs_session_follow(struct sfs_session *session, const struct sfs_conversation *conversation,
			const struct sfs_source *source)
{
	session->conversation = conversation;
	session->source = source;
	session->weave->source_changed = true;
}

void sfs_session_follow_parted(struct sfs_session *session, const struct sfs_conversation *parted)
{
	session->parted = parted;
	session->weave->source_changed = true;
}

/* A session comes back with any restoring, or with a message that no trasher of it had seen. */
static bool is_trashed(const struct sfs_ledger *ledger)
{
	const struct sfs_register *reg = sfs_ledger_register(ledger, "session", "trashed");
	bool saw_all = false;

	for (size_t i = 0; reg && i < reg->heads.count; i++) {
		const json_object *writes_seen = reg->heads.items[i].value;

		if (!writes_seen)
			return false;
		saw_all |= ledger->writes <= json_object_get_uint64(writes_seen);
	}
	return saw_all;
}

static void apply_journal(struct sfs_meta *meta, const struct sfs_ledger *ledger)
{
	SFS_EACH (reg, &ledger->meta_registers)
		sfs_meta_set(meta, (*reg)->key + strlen("meta/"), sfs_register_value(*reg));
	if (ledger->written.model && (!meta->model || ledger->written.updated >= meta->updated))
		sfs_set_string(&meta->model, ledger->written.model);
	/* A write must not rename an agent's session. */
	if (!meta->first_prompt && (!meta->agent || sfs_same(meta->agent, SFS_OWN_AGENT))) {
		sfs_set_string(&meta->first_prompt, ledger->written.first_prompt);
		sfs_set_string(&meta->topic, ledger->written.topic);
	}
	sfs_activity_add_all(&meta->activity, &ledger->written.activity);
	sfs_effects_add_all(&meta->effects, &ledger->written.effects);
	sfs_usage_add(&meta->usage, &ledger->written.usage);
	meta->updated = SFS_MAX(meta->updated, ledger->written.updated);

	meta->trashed = is_trashed(ledger);
	meta->purged = sfs_ledger_register(ledger, "session", "purged") != NULL;
}

static void find_meta(struct sfs_meta *meta, const struct sfs_session *session)
{
	const json_object *about = sfs_kept_about(&session->ledger);

	if (session->conversation)
		sfs_meta_copy(meta, &session->conversation->meta);
	if (!session->source)
		SFS_JSON_MEMBERS (member, about)
			sfs_meta_set(meta, sfs_json_key(member), sfs_json_value(member));
	if (!meta->topic &&
	    !sfs_same(meta->agent, SFS_OWN_AGENT)) { /* as the first release kept it */
		sfs_meta_note_words(meta, sfs_str(meta->first_prompt));
		sfs_meta_note_title(meta);
	}
	apply_journal(meta, &session->ledger);
	if (session->source && !sfs_same(meta->id, session->id))
		sfs_set_string(&meta->native_id, meta->id);
	sfs_set_string(&meta->id, session->id);
	if (!meta->agent)
		meta->agent = sfs_strdup(SFS_OWN_AGENT);
	sfs_kept_describe(meta, session);
	if (!meta->created && session->ledger.log.count)
		meta->created = session->ledger.log.items[0].time;
	if (!meta->name || sfs_check_name(meta->name)) {
		free(meta->name);
		meta->name = sfs_meta_default_name(meta);
	}
}

void sfs_session_restate(struct sfs_session *session)
{
	const struct sfs_state *previous = session->weave->source_changed ? NULL : session->state;

	if (!sfs_weave_update(session->weave, session))
		return;

	struct sfs_state *state = sfs_alloc(sizeof(*state));
	struct sfs_meta *meta = &state->meta;

	atomic_init(&state->owners, 1);
	state->made = sfs_now();
	state->graph = sfs_graph_hold(session->weave->graph);
	find_meta(meta, session);
	meta->journaled = session->ledger.changes > 0;
	sfs_resolve_refs(state, previous, session->weave, &session->ledger);
	SFS_EACH (ref, &state->refs)
		if (!ref->is_bookmark)
			meta->updated = SFS_MAX(meta->updated, ref->moved);
	meta->messages = sfs_path_length(state->current->tip);
	state->changed = SFS_MAX(meta->updated, session->ledger.last_change);
	sfs_state_drop(session->state);
	session->state = state;
}

int sfs_session_refresh(struct sfs_session *session)
{
	const int err = sfs_journal_read(&session->journal);

	if (!err)
		sfs_session_restate(session);
	return err;
}
