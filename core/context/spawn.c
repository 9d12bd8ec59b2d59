#include "core/context/spawn.h"

#include "core/context/settings.h"
#include "core/session/land.h"

static void describe(struct sfs_meta *about, const struct sfs_meta *parent,
		     const struct sfs_node *tip)
{
	const struct sfs_node *last = sfs_path_last(tip);

	sfs_set_string(&about->parent, parent->id);
	sfs_set_string(&about->root, parent->root ? parent->root : parent->id);
	sfs_set_string(&about->forked_from, last ? sfs_id_text(last->item.id).text : NULL);
	sfs_set_string(&about->cwd, parent->cwd);
	sfs_set_string(&about->git_branch, parent->git_branch);
	sfs_set_string(&about->git_commit, parent->git_commit);
	sfs_set_string(&about->user, parent->user);
	sfs_set_string(&about->model, parent->model);
	sfs_set_string(&about->provider, parent->provider);
}

/* From every patch, so that no rewind brings it back. */
static void drop_consent(struct sfs_message *settings)
{
	json_object *patch;

	if (!sfs_json_parse(&patch, sfs_buf_str(&settings->content)) && sfs_json_is_object(patch)) {
		json_object_object_del(patch, SFS_CONSENT);
		sfs_buf_clear(&settings->content);
		sfs_json_add(&settings->content, patch);
	}
	json_object_put(patch);
	sfs_set_string(&settings->extra, NULL);
}

static int copy_node(sfs_id *tip, struct sfs_change *change, const struct sfs_graph *graph,
		     const struct sfs_node *node)
{
	struct sfs_message message = { 0 };
	const int err = sfs_graph_load_whole(&message, graph, node);

	if (err)
		return err;
	message.parent = *tip;
	message.origin = 0;
	if (message.kind == SFS_SETTINGS)
		drop_consent(&message);
	if (!message.usage_key && !sfs_usage_is_empty(&message.usage))
		message.usage_key = sfs_node_identity(node);
	*tip = sfs_change_add(change, &message, 0);
	sfs_message_release(&message);
	return change->err;
}

int sfs_session_spawn(struct sfs_session *session, const struct sfs_state *parent,
		      const struct sfs_node *tip, const char *name, const char *reason)
{
	char main_key[] = SFS_MAIN;
	struct sfs_meta about = { 0 };
	struct sfs_nodes path = { 0 };
	struct sfs_change change;
	sfs_id copied = 0;
	int err = sfs_change_begin(&change, session, "create");

	describe(&about, &parent->meta, tip);
	sfs_set_string(&about.name, name);
	sfs_set_string(&about.fork_reason, reason);
	sfs_change_create(&change, &about);
	sfs_path_nodes(&path, NULL, tip);
	for (size_t i = 0; !err && i < path.count; i++)
		err = copy_node(&copied, &change, parent->graph, path.items[i]);
	sfs_change_set_tip(&change, &(struct sfs_ref){ .key = main_key }, copied);
	free(path.items);
	sfs_meta_release(&about);
	return sfs_change_end(&change, err);
}
