#include "core/changes/deeds.h"

#include "core/agents/calls.h"
#include "core/session/foreign.h"
#include "core/session/keep.h"
#include "core/session/kept.h"

enum {
	GENERATIONS_MAX = 8
};

/* One session's part in the deeds. */
struct walk {
	struct sfs_deeds *out;
	struct sfs_card *card;
	const struct sfs_rows *family; /* the first session, and its subagents at any depth */
	int generation;
	sfs_time until;

	const struct sfs_state *state;
	const char *cwd;
	sfs_time time; /* never goes back, so that sorting keeps a session's order */
	bool has_edits;
};

static void release_deed(struct sfs_deed *deed)
{
	sfs_edits_release(&deed->edits);
	free(deed->read);
	sfs_buf_release(&deed->read_text);
}

void sfs_deeds_release(struct sfs_deeds *deeds)
{
	SFS_EACH (deed, deeds)
		release_deed(deed);
	SFS_EACH (dossier, &deeds->dossiers)
		sfs_dossier_release(dossier);
	free(deeds->items);
	free(deeds->dossiers.items);
	sfs_strings_release(&deeds->cwds);
}

static void describe_read(struct sfs_deed *deed, const struct walk *walk,
			  const struct sfs_call *call, const struct sfs_message *result)
{
	const struct sfs_agent *agent = sfs_agent_find(sfs_str(walk->state->meta.agent));
	json_object *arguments;
	const struct sfs_tool *tool = sfs_call_tool(&arguments, call);

	if (tool && tool->use == SFS_TOOL_READS) {
		deed->read = sfs_strdup(sfs_json_text(arguments, tool->path));
		if (agent && agent->reads_whole && !result->attachments.count &&
		    agent->reads_whole(arguments, sfs_buf_str(&result->content)))
			sfs_buf_add_str(&deed->read_text, sfs_buf_str(&result->content));
	}
	json_object_put(arguments);
}

static void add_deed(struct walk *walk, const struct sfs_call *call,
		     const struct sfs_message *result)
{
	struct sfs_deed deed = { .cwd = walk->cwd, .time = walk->time, .order = walk->out->count };

	sfs_call_edits(&deed.edits, call);
	if (result)
		deed.result = result->origin ? result->origin : result->id;
	if (result && !deed.edits.count && sfs_tool_has_use(call->name, SFS_TOOL_READS))
		describe_read(&deed, walk, call, result);
	walk->has_edits |= deed.edits.count > 0;
	if (deed.edits.count || deed.read)
		SFS_PUSH(walk->out, deed);
}

/* Calls that share an id are answered in order. */
struct open_call {
	struct sfs_call call;
	bool is_answered;
};

SFS_NAMED_ARRAY(open_calls, struct open_call);

static void close_calls(struct walk *walk, struct open_calls *open)
{
	SFS_EACH (one, open) {
		if (!one->is_answered)
			add_deed(walk, &one->call, NULL);
		free(one->call.id);
		free(one->call.name);
		free(one->call.arguments);
	}
	open->count = 0;
}

static void take_calls(struct open_calls *open, struct sfs_message *reply)
{
	SFS_EACH (call, &reply->calls) {
		if (sfs_tool_may_edit(call->name) || sfs_tool_has_use(call->name, SFS_TOOL_READS)) {
			SFS_PUSH(open, (struct open_call){ *call });
			*call = (struct sfs_call){ 0 };
		}
	}
}

static void take_result(struct walk *walk, struct open_calls *open,
			const struct sfs_message *result)
{
	SFS_EACH (one, open) {
		if (one->is_answered || !sfs_str_is(sfs_str(result->tool_call_id), one->call.id))
			continue;
		one->is_answered = true;
		if (!result->is_error)
			add_deed(walk, &one->call, result);
		return;
	}
}

static bool are_answered(const struct open_calls *open)
{
	for (size_t i = open->count; i--;)
		if (!open->items[i].is_answered)
			return false;
	return true;
}

static int walk_path(struct walk *walk, const struct sfs_node *tip)
{
	struct open_calls open = { 0 };
	struct sfs_nodes nodes = { 0 };
	int err = 0;

	sfs_path_messages(&nodes, NULL, tip);
	for (size_t i = 0; !err && i < nodes.count; i++) {
		const struct sfs_item *item = &nodes.items[i]->item;
		struct sfs_message message = { 0 };

		walk->time = SFS_MAX(walk->time, item->time);
		if (walk->time > walk->until)
			break;
		if (are_answered(&open))
			close_calls(walk, &open);
		if ((item->flags & SFS_ITEM_HAS_CALLS) || (item->role == SFS_TOOL && open.count))
			err = sfs_graph_load(&message, walk->state->graph, nodes.items[i]);
		if (message.role == SFS_TOOL)
			take_result(walk, &open, &message);
		take_calls(&open, &message);
		sfs_message_release(&message);
	}
	close_calls(walk, &open);
	free(open.items);
	free(nodes.items);
	return err;
}

/* The card's lock is not held while its files are read. */
static int read_dossier(struct sfs_dossier *out, struct sfs_card *card)
{
	struct sfs_conversation *conversation = NULL;
	struct sfs_source source = { 0 };
	struct sfs_session *session;
	int err = sfs_card_lock(&session, card);

	if (err)
		return err;

	char *manifest = sfs_strdup(sfs_kept_manifest(&session->ledger));
	char *dir = sfs_strdup(session->kept_dir);
	struct sfs_kept_copy copy = { .dir = dir };

	if (session->source)
		sfs_source_copy(&source, session->source);
	sfs_card_unlock(card);
	err = sfs_foreign_new(&conversation, NULL);
	if (conversation)
		conversation->dossier = out;
	if (!err && source.agent)
		err = sfs_agent_read(conversation, &source);
	else if (!err && manifest && *manifest && !(err = sfs_kept_copy_load(&copy, manifest)))
		err = sfs_kept_copy_read(conversation, &copy);
	sfs_conversation_free(conversation);
	sfs_kept_copy_release(&copy);
	sfs_source_release(&source);
	free(manifest);
	free(dir);
	return err;
}

static int add_evidence(const struct walk *walk, size_t first)
{
	struct sfs_deeds *deeds = walk->out;
	struct sfs_dossier dossier = { 0 };
	const int err = read_dossier(&dossier, walk->card);

	for (size_t i = first; i < deeds->count; i++)
		deeds->items[i].evidence = sfs_dossier_find(&dossier, deeds->items[i].result);
	SFS_PUSH(&deeds->dossiers, dossier);
	return err;
}

/* No agent records which call started a subagent in the same way, but each records when. */
static const struct sfs_node *last_call_by(const struct sfs_state *state, sfs_time time)
{
	const struct sfs_node *last = NULL;
	struct sfs_map visited = { 0 };

	SFS_EACH (ref, &state->refs) {
		const struct sfs_node *known = sfs_path_visit(&visited, NULL, ref->tip);

		for (const struct sfs_node *node = ref->tip; node != known; node = node->parent)
			if ((node->item.flags & SFS_ITEM_HAS_CALLS) && node->item.time <= time &&
			    (!last || node->item.time > last->item.time))
				last = node;
	}
	sfs_map_release(&visited);
	return last;
}

static bool has_started(const struct sfs_state *state, const struct sfs_node *tip, sfs_time time)
{
	const struct sfs_node *starter = last_call_by(state, time);

	while (starter && tip && sfs_node_identity(tip) != sfs_node_identity(starter))
		tip = tip->parent;
	return tip;
}

static int walk_session(struct walk *walk, const struct sfs_node *tip);

static int walk_subagent(void *context, const struct sfs_state *state)
{
	struct walk walk = *(const struct walk *)context;

	walk.state = state;
	return walk_session(&walk, state->current->tip);
}

static int walk_session(struct walk *walk, const struct sfs_node *tip)
{
	struct sfs_deeds *deeds = walk->out;
	const size_t first = deeds->count;

	if (walk->state->meta.cwd) {
		sfs_strings_add(&deeds->cwds, walk->state->meta.cwd);
		walk->cwd = deeds->cwds.items[deeds->cwds.count - 1];
	}

	int err = walk_path(walk, tip);

	if (!err && walk->has_edits)
		err = add_evidence(walk, first);
	SFS_EACH (row, walk->family) {
		const struct sfs_meta *meta = &row->summary->meta;
		struct walk inner = {
			deeds,	     row->card,	       walk->family,	     walk->generation + 1,
			walk->until, .cwd = walk->cwd, .time = meta->created
		};

		if (!err && walk->generation < GENERATIONS_MAX && row->card != walk->card &&
		    meta->subagent && sfs_same(meta->parent, sfs_card_id(walk->card)) &&
		    has_started(walk->state, tip, meta->created))
			err = sfs_card_read(row->card, walk_subagent, &inner);
	}
	return err;
}

static void find_family(struct sfs_rows *out, struct sfs_card *card)
{
	struct sfs_row row = sfs_card_row(card);
	struct sfs_strings ids = { 0 };

	sfs_strings_add(&ids, sfs_card_id(card));
	if (row.has_children)
		sfs_catalog_select(out, sfs_card_catalog(card),
				   &(struct sfs_selection){ .ids = &ids });
	sfs_strings_release(&ids);
	sfs_row_release(&row);
}

static int compare_deeds(const void *a, const void *b)
{
	const struct sfs_deed *first = a;
	const struct sfs_deed *second = b;

	return first->time != second->time ? SFS_COMPARE(first->time, second->time)
					   : SFS_COMPARE(first->order, second->order);
}

/* A subagent in the background can outlast its parent's last message. */
static sfs_time end_of(struct sfs_position at)
{
	const struct sfs_node *node =
		at.ref && at.ref->is_agents && !at.ref->is_bookmark ? NULL : at.tip;
	sfs_time end = 0;

	for (; node; node = node->parent)
		end = SFS_MAX(end, node->item.time);
	return end ? end : INT64_MAX;
}

int sfs_deeds_find(struct sfs_deeds *out, struct sfs_card *card, const struct sfs_state *state,
		   struct sfs_position at)
{
	struct sfs_rows family = { 0 };
	struct walk walk = { out, card, &family, .until = end_of(at), .state = state };

	find_family(&family, card);

	const int err = walk_session(&walk, at.tip);

	SFS_SORT(out, compare_deeds);
	sfs_rows_release(&family);
	return err;
}

uint64_t sfs_deeds_stamp(struct sfs_card *card)
{
	struct sfs_row own = sfs_card_row(card);
	struct sfs_rows family = { 0 };
	uint64_t stamp = own.version;

	find_family(&family, card);
	SFS_EACH (row, &family)
		stamp += sfs_hash_number(0, row->version);
	sfs_rows_release(&family);
	sfs_row_release(&own);
	return stamp;
}
