/*
 * A session's score has three parts: its best passage, where rare clues count most and more so side
 * by side; how often it comes back to each clue, for its size; and the clues in its name and title.
 * The first two are BM25, over messages and over sessions.
 */
#include "core/search/recall.h"

#include <math.h>

#include "core/search/select.h"
#include "core/search/stems.h"

#define PASSAGE_SATURATION 0.8
#define PASSAGE_LENGTH_SHARE 0.8
#define USUAL_PASSAGE 40.0 /* stems */
#define NEARNESS 0.8
#define SESSION_SATURATION 1.5
#define SESSION_LENGTH_SHARE 0.6
#define SESSION_WEIGHT 1.5
#define TITLE_WEIGHT 0.8
#define SUBAGENT_WEIGHT 0.6

/* People remember their own words best, and a model repeats itself. */
static const struct {
	double passage, mention;
} voice_weights[] = {
	[SFS_VOICE_PERSON] = { 1, 1 },
	[SFS_VOICE_MODEL] = { 0.7, 0.4 },
	[SFS_VOICE_OTHER] = { 0.25, 0.25 },
};

enum {
	FAR = 8, /* stems; clues so far apart are not near */
	TITLE_STEM_MIN = 3
};

struct candidate {
	const struct sfs_row *row;
	double chats;
	double mentions[SFS_CLUES_MAX]; /* messages that have each clue, weighted by their voices */
	double best_passage, score;
	size_t last; /* 1 + the index of its last passage */
};

struct passage {
	uint64_t id;
	struct candidate *candidate;
	size_t previous; /* 1 + the index of the candidate's passage before it */
	double score;
	uint8_t counts[SFS_CLUES_MAX];
	uint8_t distances[SFS_CLUES_MAX]; /* to the nearest other clue, or 0 if that is far */
};

struct run {
	uint64_t first;
	struct candidate *candidate; /* NULL if its session is none */
};

struct ranking {
	struct sfs_question *question;
	SFS_ARRAY(uint8_t) clues; /* of each phrase in the match */
	SFS_ARRAY(struct candidate) candidates;
	SFS_ARRAY(struct run) runs;
	size_t next_run; /* matches come in the order of the runs */
	SFS_ARRAY(struct passage) passages;
	double chats;
	double in_chats[SFS_CLUES_MAX]; /* how many messages of a chat have each clue */
};

static void find_candidates(struct ranking *ranking, struct sfs_db *db,
			    const struct sfs_map *allowed)
{
	sqlite3_stmt *select = sfs_db_prepare(db, "SELECT session, chats FROM sessions");
	sqlite3_stmt *runs = sfs_db_prepare(db, "SELECT first, session FROM runs ORDER BY first");
	struct sfs_map by_session = { 0 };

	while (sfs_db_step(db, select)) {
		const struct candidate candidate = { sfs_map_get(allowed, sfs_db_column(select, 0)),
						     (double)sfs_db_column(select, 1) };

		if (!candidate.row)
			continue;
		SFS_PUSH(&ranking->candidates, candidate);
		ranking->chats += candidate.chats;
	}
	SFS_EACH (candidate, &ranking->candidates)
		sfs_map_put(&by_session, sfs_session_key(candidate->row->card), candidate);
	while (sfs_db_step(db, runs))
		SFS_PUSH(&ranking->runs,
			 ((struct run){ sfs_db_column(runs, 0),
					sfs_map_get(&by_session, sfs_db_column(runs, 1)) }));
	sfs_map_release(&by_session);
}

static void note_distance(struct passage *passage, size_t clue, int distance)
{
	if (!passage->distances[clue] || distance < passage->distances[clue])
		passage->distances[clue] = (uint8_t)distance;
}

static void count_clues(struct passage *passage, const struct ranking *ranking,
			const Fts5ExtensionApi *api, Fts5Context *match)
{
	size_t last_clue = SFS_CLUES_MAX;
	int last_at = 0;
	int count = 0;

	api->xInstCount(match, &count);
	for (int i = 0, phrase, column, at;
	     i < count && api->xInst(match, i, &phrase, &column, &at) == SQLITE_OK; i++) {
		const size_t clue = ranking->clues.items[phrase];

		passage->counts[clue] += passage->counts[clue] < UINT8_MAX;
		if (last_clue != SFS_CLUES_MAX && last_clue != clue && at - last_at < FAR) {
			note_distance(passage, clue, SFS_MAX(at - last_at, 1));
			note_distance(passage, last_clue, SFS_MAX(at - last_at, 1));
		}
		last_clue = clue;
		last_at = at;
	}
}

/* An FTS5 function, which is called for each row that matches. */
static void gather(const Fts5ExtensionApi *api, Fts5Context *match,
		   SFS_UNUSED sqlite3_context *result, SFS_UNUSED int count,
		   SFS_UNUSED sqlite3_value **arguments)
{
	struct ranking *ranking = api->xUserData(match);
	struct passage passage = { (uint64_t)api->xRowid(match) };
	const struct sfs_stems_row row = sfs_stems_row_of(passage.id);

	while (ranking->next_run < ranking->runs.count &&
	       ranking->runs.items[ranking->next_run].first <= row.number)
		ranking->next_run++;
	passage.candidate =
		ranking->next_run ? ranking->runs.items[ranking->next_run - 1].candidate : NULL;
	if (!passage.candidate)
		return;
	passage.previous = passage.candidate->last;
	count_clues(&passage, ranking, api, match);
	for (size_t i = 0; i < ranking->question->count; i++) {
		passage.candidate->mentions[i] +=
			passage.counts[i] ? voice_weights[row.voice].mention : 0;
		ranking->in_chats[i] += passage.counts[i] && row.voice != SFS_VOICE_OTHER;
	}
	SFS_PUSH(&ranking->passages, passage);
	passage.candidate->last = ranking->passages.count;
}

/* Only a filter on messages costs a look at each one's row. */
static void add_statement(struct sfs_buf *sql, const struct sfs_query *query, bool excludes_words)
{
	const bool is_filtered = query->wanted_roles || query->excluded_roles || query->from ||
				 query->until != INT64_MAX;

	sfs_buf_puts(sql, "SELECT gather(stems) FROM stems WHERE stems MATCH ?6");
	if (query->part != SFS_IN_ALL)
		sfs_buf_printf(sql, " AND (rowid & %ju) %s 0",
			       (uintmax_t)sfs_stems_row_id((struct sfs_stems_row){
				       .voice = SFS_VOICE_MODEL | SFS_VOICE_PERSON }),
			       query->part == SFS_IN_CHAT ? "!=" : "=");
	if (is_filtered)
		sfs_buf_printf(sql,
			       " AND EXISTS (SELECT 1 FROM messages WHERE number = stems.rowid >> "
			       "%d AND " SFS_MESSAGE_FILTERS ")",
			       SFS_NUMBER_SHIFT);
	if (excludes_words)
		sfs_buf_printf(
			sql,
			" AND rowid >> %d NOT IN (SELECT rowid FROM words WHERE words MATCH ?7)",
			SFS_NUMBER_SHIFT);
}

static void find_passages(struct ranking *ranking, struct sfs_db *db, const struct sfs_query *query)
{
	struct sfs_buf match = { 0 };
	struct sfs_buf excluded = { 0 };
	struct sfs_buf sql = { 0 };

	for (size_t i = 0; i < ranking->question->count; i++) {
		SFS_EACH (stem, &ranking->question->clues[i].stems) {
			sfs_buf_printf(&match, "%s\"%s\"", match.len ? " OR " : "", *stem);
			SFS_PUSH(&ranking->clues, (uint8_t)i);
		}
	}
	sfs_query_add_match(&excluded, query, true);
	add_statement(&sql, query, excluded.len);
	if (db->fts->xCreateFunction(db->fts, "gather", ranking, gather, NULL) != SQLITE_OK)
		sfs_out_of_memory();

	sqlite3_stmt *select = sfs_db_prepare(db, sql.data);

	sfs_bind_message_filters(select, query);
	if (select)
		sqlite3_bind_text(select, 6, match.data, -1, SQLITE_TRANSIENT);
	if (select && excluded.len)
		sqlite3_bind_text(select, 7, excluded.data, -1, SQLITE_TRANSIENT);
	while (sfs_db_step(db, select))
		continue;
	sfs_buf_release(&match);
	sfs_buf_release(&excluded);
	sfs_buf_release(&sql);
}

static double rarity(double having, double all)
{
	return log(1 + (SFS_MAX(all, having) - having + 0.5) / (having + 0.5));
}

static double saturated(double count, double saturation, double length_share, double length)
{
	return count * (saturation + 1) /
	       (count + saturation * (1 - length_share + length_share * length));
}

static double score_passage(const struct passage *passage, const struct sfs_question *question)
{
	const struct sfs_stems_row row = sfs_stems_row_of(passage->id);
	double score = 0;

	for (size_t i = 0; i < question->count; i++) {
		/* Outside a chat only new words are indexed, so their distances mean nothing. */
		const bool is_near = passage->distances[i] && row.voice != SFS_VOICE_OTHER;

		if (passage->counts[i])
			score +=
				question->clues[i].weight *
				(saturated(passage->counts[i], PASSAGE_SATURATION,
					   PASSAGE_LENGTH_SHARE, sqrt(row.length / USUAL_PASSAGE)) +
				 (is_near ? NEARNESS / sqrt(passage->distances[i]) : 0));
	}
	return score * voice_weights[row.voice].passage;
}

/* A stem is the start of its word, but perhaps for its last letter. */
static bool has_stem(const char *text, const char *stem)
{
	const size_t whole = strlen(stem);
	const size_t len = whole - (whole > TITLE_STEM_MIN && stem[whole - 1] == 'i');

	for (struct sfs_words words = { sfs_str(text) }; sfs_words_next(&words);)
		if (words.len >= len && (len >= TITLE_STEM_MIN || words.len == len) &&
		    memcmp(words.word, stem, len) == 0)
			return true;
	return false;
}

static bool is_in_title(const struct sfs_row *row, const struct sfs_clue *clue)
{
	SFS_EACH (stem, &clue->stems)
		if (has_stem(row->name, *stem) || has_stem(row->summary->meta.title, *stem))
			return true;
	return false;
}

static void score_sessions(struct ranking *ranking)
{
	const struct sfs_question *question = ranking->question;
	const double sessions = (double)ranking->candidates.count;
	const double usual_chats = SFS_MAX(ranking->chats / sessions, 1);

	for (size_t i = 0; i < question->count; i++) {
		double having = 0;

		SFS_EACH (candidate, &ranking->candidates)
			having += SFS_MIN(candidate->mentions[i], 1);

		const double weight = sqrt(rarity(having, sessions) * question->clues[i].weight);

		SFS_EACH (candidate, &ranking->candidates)
			if (candidate->mentions[i] > 0)
				candidate->score +=
					weight *
					(SESSION_WEIGHT *
						 saturated(candidate->mentions[i],
							   SESSION_SATURATION, SESSION_LENGTH_SHARE,
							   candidate->chats / usual_chats) +
					 TITLE_WEIGHT *
						 is_in_title(candidate->row, &question->clues[i]));
	}
	SFS_EACH (candidate, &ranking->candidates)
		candidate->score =
			(candidate->score + candidate->best_passage) *
			(candidate->row->collection == SFS_SUBAGENTS ? SUBAGENT_WEIGHT : 1);
}

static void score(struct ranking *ranking)
{
	for (size_t i = 0; i < ranking->question->count; i++)
		ranking->question->clues[i].weight = rarity(ranking->in_chats[i], ranking->chats);
	SFS_EACH (passage, &ranking->passages) {
		passage->score = score_passage(passage, ranking->question);
		passage->candidate->best_passage =
			SFS_MAX(passage->candidate->best_passage, passage->score);
	}
	score_sessions(ranking);
}

static int compare_candidates(const void *first, const void *second)
{
	const struct candidate *a = first;
	const struct candidate *b = second;
	const struct sfs_meta *metas[] = { &a->row->summary->meta, &b->row->summary->meta };

	if (a->score != b->score)
		return SFS_COMPARE(b->score, a->score);
	return metas[0]->updated != metas[1]->updated
		       ? SFS_COMPARE(metas[1]->updated, metas[0]->updated)
		       : strcmp(metas[0]->id, metas[1]->id);
}

/* The best passage whose message has not gone since it was indexed, if any. */
static void add_hit(struct sfs_hits *out, struct sfs_db *db, sqlite3_stmt *select,
		    const struct ranking *ranking, const struct candidate *candidate)
{
	for (;;) {
		struct passage *best = NULL;

		for (size_t at = candidate->last; at; at = ranking->passages.items[at - 1].previous)
			if (ranking->passages.items[at - 1].score >= (best ? best->score : 0))
				best = &ranking->passages.items[at - 1];
		if (!best || db->err)
			return;

		const struct sfs_stems_row row = sfs_stems_row_of(best->id);

		SFS_DB_BIND(select, row.number);
		if (sfs_db_step(db, select)) {
			SFS_PUSH(out,
				 ((struct sfs_hit){ candidate->row->card, sfs_db_column(select, 0),
						    row.voice != SFS_VOICE_OTHER, true }));
			return;
		}
		best->score = -1;
	}
}

static void select_sessions(struct sfs_hits *out, struct sfs_db *db, const struct sfs_map *allowed,
			    const struct sfs_selector *selector)
{
	struct ranking ranking = { selector->context };
	sqlite3_stmt *select = sfs_db_prepare(db, "SELECT message FROM messages WHERE number = ?");

	sfs_question_find(ranking.question, db, selector->query);
	find_candidates(&ranking, db, allowed);
	if (ranking.question->count && ranking.candidates.count) {
		find_passages(&ranking, db, selector->query);
		score(&ranking);
		SFS_SORT(&ranking.candidates, compare_candidates);
	}
	for (size_t i = 0; i < ranking.candidates.count && out->count <= selector->limit; i++)
		add_hit(out, db, select, &ranking, &ranking.candidates.items[i]);
	sqlite3_reset(select);
	free(ranking.runs.items);
	free(ranking.clues.items);
	free(ranking.candidates.items);
	free(ranking.passages.items);
}

int sfs_recall(struct sfs_hits *out, struct sfs_question *question, struct sfs_index *index,
	       const struct sfs_query *query, size_t limit, const struct sfs_indexing *indexing)
{
	return sfs_index_select(out, index,
				&(struct sfs_selector){ query, limit, select_sessions, question },
				indexing);
}
