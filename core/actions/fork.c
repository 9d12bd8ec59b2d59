#include "core/actions/fork.h"

#include "core/base/error.h"
#include "core/context/spawn.h"
#include "core/session/commands.h"

int sfs_fork_ref(struct sfs_card *card, const char *position, const char *name, bool bookmark)
{
	struct sfs_session *session;
	const int err = sfs_card_lock(&session, card);

	return err ? err
		   : sfs_card_finish(card, sfs_session_fork(session, position, name, bookmark));
}

int sfs_fork_session(struct sfs_card **out, struct sfs_card *card, const char *position,
		     const char *name, const char *reason)
{
	struct sfs_catalog *catalog = sfs_card_catalog(card);
	struct sfs_state *parent = NULL;
	struct sfs_session *session;
	struct sfs_position at;
	int err = sfs_card_state(&parent, card);

	if (!err)
		err = sfs_state_position(&at, parent, position);
	if (!err)
		err = sfs_check_new_session_name(name);
	if (!err && sfs_catalog_named(catalog, SFS_ALL, name))
		err = sfs_fail(EEXIST, "a session is already called \"%s\"", name);
	if (!err) {
		*out = sfs_catalog_card(catalog, sfs_uuid().text);
		err = sfs_card_lock(&session, *out);
	}
	if (!err)
		err = sfs_card_finish(*out,
				      sfs_session_spawn(session, parent, at.tip, name, reason));
	sfs_state_drop(parent);
	return err;
}
