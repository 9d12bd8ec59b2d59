#include "core/search/update.h"

#include <poll.h>

#include "core/base/error.h"
#include "core/base/limits.h"
#include "core/changes/traces.h"
#include "core/search/frontier.h"
#include "core/search/shown.h"
#include "core/search/stems.h"
#include "core/views/markdown.h"

enum {
	BATCH_MS = 500,
	HANDOVER_MS = 2, /* long enough for whoever waits for the lock to take it */
	REBUILDS_MAX = 2,
	REMOVED_SHARE = 3 /* the index starts anew when one message in so many has gone */
};

struct batch {
	struct sfs_db *db;
	sqlite3_stmt *select, *add_run, *add_message, *add_words, *add_stems, *remove_message,
		*add_trace, *remove_traces, *set_session, *select_last, *get_frontier,
		*set_frontier;
	uint64_t added, removed;
	uint64_t running; /* the session of the last run */
	int64_t duration, deadline;
	struct sfs_stemmer *stemmer;
	struct sfs_buf rest, stems;

	/* Of the session that is being added. */
	uint64_t session;
	struct sfs_frontier frontier;
	struct sfs_map met; /* the words outside its chat */
};

/* What a chat shows of the message. */
static struct sfs_str chat_text(const struct sfs_message *message, const struct sfs_item *item)
{
	if (!sfs_item_is_chat(item))
		return SFS_STR("");
	return sfs_buf_str(message->said.len ? &message->said : &message->content);
}

static void add_text(struct sfs_buf *out, const struct sfs_message *message, bool with_content)
{
	sfs_add_paragraph(out, sfs_buf_str(&message->reasoning));
	if (with_content)
		sfs_add_paragraph(out, sfs_buf_str(&message->content));
	SFS_EACH (call, &message->calls) {
		sfs_add_paragraph(out, sfs_str(call->name));
		sfs_buf_putc(out, '\n');
		sfs_markdown_add_arguments(out, call);
	}
}

int sfs_search_add_text(struct sfs_buf *out, const struct sfs_state *state,
			const struct sfs_node *node, bool chat_only)
{
	struct sfs_message message = { 0 };
	const int err = sfs_graph_load(&message, state->graph, node);

	if (chat_only)
		sfs_buf_add_str(out, chat_text(&message, &node->item));
	else
		add_text(out, &message, true);
	sfs_message_release(&message);
	return err;
}

static bool is_searched(const struct sfs_summary *summary)
{
	return !summary->meta.trashed;
}

void sfs_pass_begin(struct sfs_pass *out, struct sfs_index *index)
{
	*out = (struct sfs_pass){ .index = index };
	sfs_catalog_some_rows(&out->rows, index->catalog, is_searched);
}

void sfs_pass_release(struct sfs_pass *pass)
{
	sfs_rows_release(&pass->rows);
	sfs_map_release(&pass->tried);
	sfs_stemmer_release(&pass->stemmer);
	free(pass->waiting.items);
	free(pass->deleted.items);
}

static bool is_current(const struct sfs_pass *pass, const struct sfs_row *row, uint64_t version)
{
	if (!version)
		return false;
	if (version == row->version || sfs_map_find(&pass->tried, sfs_session_key(row->card)))
		return true;

	struct sfs_row now = sfs_card_row(row->card);
	const bool is_newer = version == now.version;

	sfs_row_release(&now);
	return is_newer;
}

void sfs_pass_survey(struct sfs_pass *pass, struct sfs_db *db)
{
	sqlite3_stmt *select = sfs_db_prepare(db, "SELECT session, version FROM sessions");
	struct sfs_map versions = { 0 };

	while (sfs_db_step(db, select))
		sfs_map_insert(&versions, sfs_db_column(select, 0))->number =
			sfs_db_column(select, 1);
	pass->unreadable = pass->waiting.count = pass->deleted.count = 0;
	pass->holds_purged = false;
	SFS_EACH (row, &pass->rows) {
		const uint64_t key = sfs_session_key(row->card);
		const struct sfs_map_slot *tried = sfs_map_find(&pass->tried, key);

		if (tried && !tried->number)
			pass->unreadable++;
		else if (!is_current(pass, row, sfs_map_number(&versions, key, 0)))
			SFS_PUSH(&pass->waiting, row);
		sfs_map_remove(&versions, key);
	}
	if (versions.count) /* those that are left are not listed, or are in the trash */
		sfs_catalog_fates(&versions, pass->index->catalog);
	SFS_MAP_EACH (slot, &versions) {
		pass->holds_purged |= slot->number == SFS_PURGED;
		if (slot->number == SFS_GONE)
			SFS_PUSH(&pass->deleted, slot->key);
	}
	sfs_map_release(&versions);
	pass->needs_writing = pass->waiting.count || pass->deleted.count || pass->holds_purged;
	if (db->err != -EWOULDBLOCK)
		atomic_store(&pass->index->indexed,
			     pass->rows.count - pass->waiting.count - pass->unreadable);
}

static void remove_message(struct batch *batch, uint64_t number)
{
	SFS_DB_RUN(batch->db, batch->remove_message, number);
	SFS_DB_RUN(batch->db, batch->remove_traces, number);
	batch->removed++;
}

/* Removes the session's messages that are not `wanted`, and takes the others out of `wanted`. */
static void remove_unwanted(struct batch *batch, uint64_t session, struct sfs_map *wanted)
{
	SFS_ARRAY(uint64_t) numbers = { 0 };

	SFS_DB_BIND(batch->select, session);
	while (sfs_db_step(batch->db, batch->select)) {
		if (sfs_map_find(wanted, sfs_db_column(batch->select, 1)))
			sfs_map_remove(wanted, sfs_db_column(batch->select, 1));
		else
			SFS_PUSH(&numbers, sfs_db_column(batch->select, 0));
	}
	SFS_EACH (number, &numbers)
		remove_message(batch, *number);
	free(numbers.items);
}

static uint64_t traits_of(const struct sfs_item *item)
{
	const uint64_t role = item->role == SFS_USER ? SFS_TRAIT_FOR_USER : 1U << item->role;

	if (!sfs_item_is_typed(item))
		return role | (sfs_item_is_chat(item) ? SFS_TRAIT_CHAT : 0);
	return (role & ~(uint64_t)SFS_TRAIT_FOR_USER) | 1U << SFS_USER | SFS_TRAIT_CHAT;
}

static void bind_text(sqlite3_stmt *statement, int parameter, struct sfs_str text)
{
	sqlite3_bind_text(statement, parameter, text.data, (int)SFS_MIN(text.len, SFS_RECORD_MAX),
			  SQLITE_STATIC);
}

static void add_stems(struct batch *batch, struct sfs_str text, enum sfs_voice voice)
{
	sfs_buf_clear(&batch->stems);
	sfs_add_stems(&batch->stems, batch->stemmer, text,
		      voice == SFS_VOICE_OTHER ? &batch->met : NULL);
	if (!batch->stems.len || batch->db->err)
		return;

	const struct sfs_str stems = sfs_buf_str(&batch->stems);

	SFS_DB_BIND(batch->add_stems,
		    sfs_stems_row_id((struct sfs_stems_row){ batch->added, voice,
							     (double)sfs_str_count(stems, ' ') }));
	bind_text(batch->add_stems, 2, stems);
	sfs_db_step(batch->db, batch->add_stems);
}

static void add_trace(const struct batch *batch, const struct sfs_trace *trace, uint64_t message,
		      sfs_time time)
{
	enum {
		PATH = 7,
		PRINTS
	};
	const struct sfs_str prints = sfs_prints_bytes(&trace->prints);

	SFS_DB_BIND(batch->add_trace, batch->added, batch->session, message, (uint64_t)time,
		    trace->call, trace->is_blind);
	bind_text(batch->add_trace, PATH, sfs_str(trace->path));
	sqlite3_bind_blob64(batch->add_trace, PRINTS, prints.data, prints.len, SQLITE_STATIC);
	sfs_db_step(batch->db, batch->add_trace);
}

static int add_message(struct batch *batch, const struct sfs_state *state,
		       const struct sfs_node *node)
{
	const struct sfs_item *item = &node->item;
	struct sfs_message message = { 0 };
	struct sfs_traces traces = { 0 };
	int err = sfs_graph_load(&message, state->graph, node);
	const struct sfs_str chat = chat_text(&message, item);
	const sfs_time time = item->time ? item->time : state->meta.created;

	if (!err)
		err = sfs_traces_find(&traces, state->graph, node, &message);
	if (!err && !batch->db->err) {
		sfs_buf_clear(&batch->rest);
		add_text(&batch->rest, &message, !chat.len || message.said.len);
		batch->added++;
		if (batch->running != batch->session)
			SFS_DB_RUN(batch->db, batch->add_run, batch->added, batch->session);
		batch->running = batch->session;
		SFS_DB_RUN(batch->db, batch->add_message, batch->added, batch->session,
			   sfs_node_wording(node), traits_of(item), (uint64_t)time);
		SFS_DB_BIND(batch->add_words, batch->added);
		bind_text(batch->add_words, 2, sfs_buf_str(&batch->rest));
		bind_text(batch->add_words, 3, chat);
		sfs_db_step(batch->db, batch->add_words);
		add_stems(batch, sfs_buf_str(&batch->rest), SFS_VOICE_OTHER);
		add_stems(batch, chat,
			  sfs_item_is_typed(item) ? SFS_VOICE_PERSON : SFS_VOICE_MODEL);
		SFS_EACH (trace, &traces)
			add_trace(batch, trace, sfs_node_wording(node), time);
	}
	sfs_traces_release(&traces);
	sfs_message_release(&message);
	return err;
}

/* Gives the messages that the index lacks, and takes out of it those that are gone. */
static void compare_all(struct sfs_nodes *out, struct batch *batch, const struct sfs_state *state)
{
	struct sfs_map wanted = { 0 };
	size_t count = 0;

	sfs_shown_messages(out, state);
	batch->frontier.chats = 0;
	SFS_EACH (node, out) {
		sfs_map_mark(&wanted, sfs_node_wording(*node));
		batch->frontier.chats += sfs_item_is_chat(&(*node)->item);
	}
	remove_unwanted(batch, batch->session, &wanted);
	SFS_EACH (node, out)
		if (sfs_map_find(&wanted, sfs_node_wording(*node)))
			out->items[count++] = *node;
	out->count = count;
	sfs_map_release(&wanted);
}

/* The same, if the session has only grown. */
static bool compare_end(struct sfs_nodes *out, struct batch *batch, const struct sfs_state *state)
{
	struct sfs_frontier old = { 0 };

	if (SFS_DB_RUN(batch->db, batch->get_frontier, batch->session) &&
	    sqlite3_column_bytes(batch->get_frontier, 0) == sizeof(old))
		memcpy(&old, sqlite3_column_blob(batch->get_frontier, 0), sizeof(old));
	sqlite3_reset(batch->get_frontier);

	const int revised = sfs_frontier_advance(out, &old, state);

	if (revised < 0) {
		out->count = 0;
		return false;
	}
	for (int i = 0; i < revised; i++) {
		if (SFS_DB_RUN(batch->db, batch->select_last, batch->session, old.last[i].wording))
			remove_message(batch, sfs_db_column(batch->select_last, 0));
		sqlite3_reset(batch->select_last);
		old.chats -= old.last[i].is_chat;
	}
	batch->frontier.chats = old.chats;
	SFS_EACH (node, out)
		batch->frontier.chats += sfs_item_is_chat(&(*node)->item);
	return true;
}

static void set_frontier(const struct batch *batch, bool is_reached)
{
	SFS_DB_BIND(batch->set_frontier, batch->session);
	sqlite3_bind_blob(batch->set_frontier, 2, &batch->frontier,
			  is_reached ? sizeof(batch->frontier) : 0, SQLITE_STATIC);
	sfs_db_step(batch->db, batch->set_frontier);
}

/* -ETIME if the batch ends first. However long it takes to load, a session gets a batch's time. */
static int add_state(void *context, const struct sfs_state *state)
{
	struct batch *batch = context;
	struct sfs_nodes nodes = { 0 };
	int err = 0;

	batch->frontier = sfs_frontier_of(state);
	if (!compare_end(&nodes, batch, state))
		compare_all(&nodes, batch, state);

	const int64_t deadline = sfs_ticks() + batch->duration;

	for (size_t i = 0; !err && !batch->db->err && i < nodes.count; i++) {
		err = add_message(batch, state, nodes.items[i]);
		if (!err && i + 1 < nodes.count && sfs_ticks() > deadline)
			err = -ETIME;
	}
	set_frontier(batch, !err);
	free(nodes.items);
	return err;
}

/* The row is older than what is read, so a change in between only makes it be read again. */
static void add_session(struct batch *batch, struct sfs_pass *pass, const struct sfs_row *row)
{
	batch->session = sfs_session_key(row->card);
	batch->frontier.chats = 0;

	const int err = sfs_card_read(row->card, add_state, batch);

	SFS_DB_RUN(batch->db, batch->set_session, batch->session, err ? 0 : row->version,
		   batch->frontier.chats);
	sfs_map_release(&batch->met);
	if (err != -ETIME && !batch->db->err)
		sfs_map_insert(&pass->tried, batch->session)->number = err ? 0 : row->version;
}

static void begin_batch(struct batch *out, struct sfs_db *db, int64_t duration)
{
	*out = (struct batch){ .db = db, .duration = duration, .deadline = sfs_ticks() + duration };
	sfs_db_run(db, "BEGIN");
	out->added = (uint64_t)sfs_db_number(db, "SELECT added FROM counts");
	out->removed = (uint64_t)sfs_db_number(db, "SELECT removed FROM counts");
	out->running = (uint64_t)sfs_db_number(db, "SELECT session FROM runs ORDER BY first DESC");
	out->add_run = sfs_db_prepare(db, "INSERT INTO runs VALUES (?, ?)");
	out->select = sfs_db_prepare(db, "SELECT number, message FROM messages WHERE session = ?");
	out->add_message = sfs_db_prepare(db, "INSERT INTO messages VALUES (?, ?, ?, ?, ?)");
	out->add_words =
		sfs_db_prepare(db, "INSERT INTO words(rowid, rest, chat) VALUES (?, ?, ?)");
	out->add_stems = sfs_db_prepare(db, "INSERT INTO stems(rowid, text) VALUES (?, ?)");
	out->remove_message = sfs_db_prepare(db, "DELETE FROM messages WHERE number = ?");
	out->add_trace = sfs_db_prepare(db, "INSERT INTO traces VALUES (?, ?, ?, ?, ?, ?, ?, ?)");
	out->remove_traces = sfs_db_prepare(db, "DELETE FROM traces WHERE number = ?");
	out->select_last = sfs_db_prepare(db, "SELECT number FROM messages WHERE session = ? AND "
					      "message = ? ORDER BY number DESC");
	out->get_frontier = sfs_db_prepare(db, "SELECT frontier FROM frontiers WHERE session = ?");
	out->set_frontier = sfs_db_prepare(db, "REPLACE INTO frontiers VALUES (?, ?)");
	out->set_session = sfs_db_prepare(db, "REPLACE INTO sessions VALUES (?, ?, ?)");
}

static void end_batch(struct batch *batch)
{
	sqlite3_stmt *count = sfs_db_prepare(batch->db, "UPDATE counts SET added = ?, removed = ?");

	SFS_DB_RUN(batch->db, count, batch->added, batch->removed);
	sfs_db_run(batch->db, "COMMIT");
	sfs_buf_release(&batch->rest);
	sfs_buf_release(&batch->stems);
}

static void remove_deleted(struct batch *batch, const struct sfs_pass *pass)
{
	sqlite3_stmt *remove = sfs_db_prepare(batch->db, "DELETE FROM sessions WHERE session = ?");
	struct sfs_map none = { 0 };

	SFS_EACH (session, &pass->deleted) {
		remove_unwanted(batch, *session, &none);
		SFS_DB_RUN(batch->db, remove, *session);
		batch->session = *session;
		set_frontier(batch, false);
	}
}

static int compare_activity(const void *a, const void *b)
{
	return SFS_COMPARE((*(const struct sfs_row *const *)b)->summary->meta.updated,
			   (*(const struct sfs_row *const *)a)->summary->meta.updated);
}

void sfs_pass_work(struct sfs_pass *pass, struct sfs_db *db, int64_t duration)
{
	struct batch batch;

	sfs_pass_survey(pass, db);
	SFS_SORT(&pass->waiting, compare_activity);
	begin_batch(&batch, db, duration);
	batch.stemmer = &pass->stemmer;
	remove_deleted(&batch, pass);
	SFS_EACH (row, &pass->waiting) {
		add_session(&batch, pass, *row);
		if (db->err || sfs_ticks() > batch.deadline)
			break;
	}
	end_batch(&batch);
	if (!db->err && (pass->holds_purged || batch.removed * REMOVED_SHARE > batch.added))
		sfs_db_clear(db);
	sfs_pass_survey(pass, db);
}

int sfs_pass_finish(struct sfs_pass *pass, const struct sfs_indexing *indexing)
{
	const int64_t start = sfs_ticks();
	unsigned rebuilds = 0;

	for (;;) {
		struct sfs_db db;

		sfs_db_open(&db, pass->index->config, SFS_DB_WRITE);
		sfs_pass_work(pass, &db, SFS_MIN(indexing->patience, BATCH_MS));

		const int err = sfs_db_close(&db);

		if (indexing->progress)
			indexing->progress(indexing->context,
					   pass->rows.count - (err ? 0 : pass->waiting.count),
					   pass->rows.count);
		if (err && (err != -EBADMSG || ++rebuilds > REBUILDS_MAX))
			return err;
		if (!err && (!pass->needs_writing || sfs_ticks() - start >= indexing->patience))
			return 0;
		poll(NULL, 0, HANDOVER_MS);
	}
}

int sfs_index_update(struct sfs_index_progress *out, struct sfs_index *index,
		     const struct sfs_indexing *indexing)
{
	struct sfs_pass pass;

	sfs_pass_begin(&pass, index);

	const int err = sfs_pass_finish(&pass, indexing);

	*out = (struct sfs_index_progress){ pass.rows.count - pass.waiting.count - pass.unreadable,
					    pass.rows.count };
	sfs_pass_release(&pass);
	return err;
}

struct sfs_index_progress sfs_index_progress(struct sfs_index *index)
{
	struct sfs_pass pass;
	struct sfs_db db;

	sfs_pass_begin(&pass, index);
	sfs_db_open(&db, index->config, SFS_DB_GLANCE);
	sfs_pass_survey(&pass, &db);
	sfs_db_close(&db);

	const size_t total = pass.rows.count;
	const size_t indexed = atomic_load(&index->indexed);

	sfs_pass_release(&pass);
	return (struct sfs_index_progress){ SFS_MIN(indexed, total), total };
}
