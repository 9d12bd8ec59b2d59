#include "core/context/save.h"

#include "core/base/error.h"
#include "core/context/document.h"
#include "core/context/plan.h"
#include "core/context/settings.h"

#define SOURCE_KEY "saved_from" /* on the state: a digest of the text whose save made it */

struct save {
	struct sfs_change change;
	enum sfs_kind kind;
	struct sfs_word source;
	json_object *saved;
};

int sfs_document_read(json_object **out, const struct sfs_graph *graph, const struct sfs_node *tip,
		      enum sfs_kind kind)
{
	return (kind == SFS_PLAN ? sfs_plan_read : sfs_settings_read)(out, graph, tip);
}

static int parse(json_object **out, struct sfs_str text, enum sfs_kind kind)
{
	const int err = sfs_json_parse_file(out, text);

	if (err)
		return err;
	if (!sfs_json_is_object(*out))
		return sfs_fail(EINVAL, "line 1: %s.json must be a JSON object",
				sfs_kind_name(kind));
	return 0;
}

/* A save is normalised, so an editor's buffer differs from the file it has just made. */
static bool is_repeated(const struct save *save, const struct sfs_node *tip)
{
	const struct sfs_node *node = !tip		       ? NULL
				      : save->kind == SFS_PLAN ? tip->plan
							       : tip->settings;
	struct sfs_message message = { 0 };
	const bool is_same = node && node->item.role == SFS_STATE &&
			     !sfs_graph_load(&message, save->change.state->graph, node) &&
			     sfs_str_contains(sfs_str(message.extra), save->source.text);

	sfs_message_release(&message);
	return is_same;
}

static int append_state(struct save *save, const char *position, const json_object *content)
{
	struct sfs_messages messages = { 0 };
	struct sfs_message *state = sfs_messages_add(&messages);

	state->role = SFS_STATE;
	state->kind = save->kind;
	sfs_json_add(&state->content, content);
	sfs_message_set_extra(state, SOURCE_KEY, sfs_json_new_str(sfs_str(save->source.text)));

	const int err = sfs_change_append(&save->change, position, &messages);

	sfs_messages_release(&messages);
	return err;
}

/* The branch that takes it may be an edit-N that has moved on from `at`. */
static int store(struct save *save, const char *position, struct sfs_position at)
{
	const struct sfs_node *tip = sfs_append_tip(&save->change, at);
	json_object *present;
	int err = sfs_document_read(&present, save->change.state->graph, tip, save->kind);
	json_object *patch = sfs_settings_diff(present, save->saved);

	if (!err && sfs_json_first_member(patch) && !is_repeated(save, tip))
		err = append_state(save, position, save->kind == SFS_PLAN ? save->saved : patch);
	json_object_put(patch);
	json_object_put(present);
	return err;
}

/*
 * Each close of one open file is judged against what the first found, unless somebody has written
 * since.
 */
static int accept_and_store(struct save *save, const char *position, struct sfs_position at,
			    struct sfs_prior_write *prior)
{
	const bool is_first = !prior->undo || prior->digest != save->change.session->ledger.digest;
	int err = 0;

	if (is_first) {
		sfs_prior_write_release(prior);
		prior->time = save->change.now;
		err = sfs_document_read(&prior->undo, save->change.state->graph, at.tip,
					save->kind);
	}
	if (!err && !sfs_json_equal(save->saved, prior->undo))
		err = (save->kind == SFS_PLAN ? sfs_plan_accept : sfs_settings_accept)(
			save->saved, prior->undo, prior->time);
	if (err || (is_first && sfs_json_equal(save->saved, prior->undo)))
		return err;
	return store(save, position, at);
}

int sfs_document_save(struct sfs_session *session, const char *position, enum sfs_kind kind,
		      struct sfs_str text, struct sfs_prior_write *prior)
{
	struct save save = { .kind = kind, .source = sfs_digest(text) };
	struct sfs_position at = { 0 };

	if (!sfs_str_trim(text).len)
		return 0;

	int err = parse(&save.saved, text, kind);

	if (!err)
		err = sfs_change_begin(&save.change, session, sfs_kind_name(kind));
	if (!err)
		err = sfs_change_position(&at, &save.change, position);
	if (!err && !is_repeated(&save, at.tip))
		err = accept_and_store(&save, position, at, prior);
	if (save.change.session)
		err = sfs_change_end(&save.change, err);
	if (!err)
		prior->digest = session->ledger.digest;
	json_object_put(save.saved);
	return err;
}
