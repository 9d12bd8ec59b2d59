#include "core/changes/blame.h"

#include "core/base/path.h"
#include "core/changes/changed.h"
#include "core/changes/target.h"

enum {
	REFLOWED_MAX = 12,     /* lines that a formatter makes of one, or one of */
	REFLOWED_LEN_MIN = 30, /* of them together */
	SEED_LEN_ELSEWHERE = 16,
	SEED_COPIES_ELSEWHERE = 2,
	SEED_COPIES = 64, /* a stretch is looked for from no line that the file has more often */
	BRIDGE_LINES_MAX = 16,	/* that a stretch steps over, in the file and the trace together */
	BRIDGE_END_LEN_MIN = 8, /* of the line at which it goes on */
	BRIDGING_WEIGHT_MIN = 10,
	MOVED_WEIGHT_MIN = 40,
	HOMES_MAX = 2 /* such as a plan, and the file that it was written for */
};

/* What a stretch must weigh. */
static const double weights_min[] = {
	[SFS_ELSEWHERE] = 160, [SFS_NAMESAKE] = 40, [SFS_SAME_PLACE] = 20
};

struct claim {
	struct call *call; /* NULL if there is none */
	bool is_in_place, is_blind;
	double weight;
};

/* A line of the file and a print of the trace in hand, by their indexes. */
struct match {
	size_t line, print;
};

/* Some of the matches, by their indexes. */
struct stretch {
	size_t first, end;
	double weight;
};

/* The last stretch that a line was in, so that no other seed of it is followed. */
struct meeting {
	size_t trace, print;
};

/* A line of the file that is not blank. */
struct line {
	struct sfs_print print;
	size_t number;
	size_t next, copies; /* 1 + the index of the next line with this print; how many have it */
	struct meeting met;
	size_t claimer; /* the last trace that had it in a stretch that counted */
	struct claim best;

	/* Of the first line with this print: the names of files that edits brought it to. */
	uint64_t homes[HOMES_MAX];
	bool is_idiom; /* there were more */
};

/* One call, in the session that is most likely its origin. */
struct call {
	struct sfs_author author;
	struct sfs_row row;
	double telling; /* the weight of its lines that came from other files, less idioms */
};

struct sfs_blame {
	struct sfs_target target;
	SFS_ARRAY(struct line) lines;
	struct sfs_map firsts;	 /* by print: 1 + the index of the first line that has it */
	struct sfs_map reflowed; /* by the print of several lines: their index, and count */
	struct sfs_map calls;	 /* each is owned */
	size_t traces;		 /* weighed so far */

	/* Of the trace in hand. */
	SFS_ARRAY(struct match) matches;
	SFS_ARRAY(struct stretch) stretches;
	struct sfs_map spent; /* 1 + the index of each print that a stretch has used */
};

/* One trace against the file. */
struct weighing {
	struct sfs_blame *blame;
	const struct sfs_trace *trace;
	const struct sfs_row *row;
	struct sfs_author author;
	enum sfs_kinship kinship;
};

#define AMBIGUOUS UINT64_MAX

static void note_reflowed(struct sfs_blame *blame, size_t first)
{
	struct sfs_print joined = blame->lines.items[first].print;

	for (size_t count = 2; count <= REFLOWED_MAX && first + count <= blame->lines.count;
	     count++) {
		joined = sfs_print_join(joined, blame->lines.items[first + count - 1].print);
		if (joined.len >= REFLOWED_LEN_MIN) {
			struct sfs_map_slot *slot =
				sfs_map_insert(&blame->reflowed, sfs_print_key(joined));

			slot->number =
				slot->number ? AMBIGUOUS : first * (REFLOWED_MAX + 1) + count;
		}
	}
}

struct sfs_blame *sfs_blame_new(const char *path, struct sfs_str text)
{
	struct sfs_blame *blame = sfs_alloc(sizeof(*blame));
	size_t number = 0;

	sfs_target_open(&blame->target, path);
	for (struct sfs_str line; sfs_str_split(&text, '\n', &line); number++) {
		const struct sfs_print print = sfs_print_of(line);

		if (print.len)
			SFS_PUSH(&blame->lines, ((struct line){ print, number }));
	}
	for (size_t i = blame->lines.count; i--;) {
		struct line *line = &blame->lines.items[i];
		struct sfs_map_slot *first =
			sfs_map_insert(&blame->firsts, sfs_print_key(line->print));

		line->next = first->number;
		line->copies = 1 + (line->next ? blame->lines.items[line->next - 1].copies : 0);
		first->number = i + 1;
		note_reflowed(blame, i);
	}
	SFS_EACH (line, &blame->lines)
		if (line->next)
			blame->lines.items[line->next - 1].copies = line->copies;
	return blame;
}

void sfs_blame_free(struct sfs_blame *blame)
{
	SFS_MAP_EACH (slot, &blame->calls)
		sfs_row_release(&((struct call *)slot->pointer)->row);
	sfs_map_release_owned(&blame->calls);
	sfs_map_release(&blame->reflowed);
	sfs_map_release(&blame->firsts);
	sfs_target_release(&blame->target);
	free(blame->matches.items);
	free(blame->stretches.items);
	free(blame->lines.items);
	free(blame);
}

static struct call *note_call(const struct weighing *self)
{
	struct sfs_map_slot *slot = sfs_map_insert(&self->blame->calls, self->trace->call);

	if (!slot->pointer)
		slot->pointer = sfs_alloc(sizeof(struct call));

	struct call *call = slot->pointer;

	if (!call->row.summary ||
	    (call->author.card != self->author.card &&
	     sfs_is_earlier_holder(&self->row->summary->meta, &call->row.summary->meta))) {
		sfs_row_release(&call->row);
		*call = (struct call){ self->author, sfs_card_row(self->author.card) };
	}
	return call;
}

/* Of whole files written without a look, the first brought the line; of edits, the last did. */
static bool is_better(const struct claim *a, const struct claim *b)
{
	if (!b->call || a->is_in_place != b->is_in_place)
		return !b->call || a->is_in_place;
	if (a->is_blind || b->is_blind) {
		const bool is_earlier = a->call->author.time < b->call->author.time;

		return !a->is_blind || (b->is_blind && is_earlier);
	}
	if (a->weight > b->weight || a->weight < b->weight)
		return a->weight > b->weight;
	return a->call->author.time >= b->call->author.time;
}

static void claim(const struct weighing *self, size_t line, double weight)
{
	const struct claim claim = { note_call(self), self->kinship != SFS_ELSEWHERE,
				     self->trace->is_blind, weight };

	if (is_better(&claim, &self->blame->lines.items[line].best))
		self->blame->lines.items[line].best = claim;
}

/* An index that has gone below 0 is past the end. */
static bool agree(const struct weighing *self, size_t line, size_t print)
{
	return line < self->blame->lines.count && print < self->trace->prints.count &&
	       sfs_print_key(self->blame->lines.items[line].print) ==
		       sfs_print_key(self->trace->prints.items[print]);
}

static bool is_seed(const struct weighing *self, size_t line)
{
	const struct line *seed = &self->blame->lines.items[line];

	if (self->kinship != SFS_ELSEWHERE)
		return seed->copies <= SEED_COPIES;
	return seed->copies <= SEED_COPIES_ELSEWHERE && seed->print.len >= SEED_LEN_ELSEWHERE;
}

static double weight_of(const struct weighing *self, struct match match)
{
	const struct sfs_print print = self->trace->prints.items[match.print];

	if (self->kinship == SFS_ELSEWHERE && !print.is_new)
		return 0;
	return print.len / (double)self->blame->lines.items[match.line].copies;
}

/* Adds the lines that agree from `*at` on, moves past them, and gives their weight. */
static double follow(const struct weighing *self, struct match *at, size_t step)
{
	double weight = 0;

	for (; agree(self, at->line, at->print); at->line += step, at->print += step) {
		SFS_PUSH(&self->blame->matches, *at);
		self->blame->lines.items[at->line].met =
			(struct meeting){ self->blame->traces, at->print };
		weight += weight_of(self, *at);
	}
	return weight;
}

/* Moves to the nearest lines that agree again, after a few that were changed since. */
static bool bridge(const struct weighing *self, struct match *at, size_t step)
{
	for (size_t distance = 1; distance <= BRIDGE_LINES_MAX; distance++) {
		for (size_t lines = 0; lines <= distance; lines++) {
			const struct match next = { at->line + lines * step,
						    at->print + (distance - lines) * step };

			if (agree(self, next.line, next.print) &&
			    self->trace->prints.items[next.print].len >= BRIDGE_END_LEN_MIN) {
				*at = next;
				return true;
			}
		}
	}
	return false;
}

static void add_stretch(const struct weighing *self, struct match seed)
{
	const size_t first = self->blame->matches.count;
	const size_t steps[] = { 1, SIZE_MAX };
	struct match ends[] = { seed, { seed.line - 1, seed.print - 1 } };
	double weight = follow(self, &ends[0], steps[0]) + follow(self, &ends[1], steps[1]);
	const double needed =
		self->kinship == SFS_ELSEWHERE ? weights_min[SFS_ELSEWHERE] : BRIDGING_WEIGHT_MIN;

	for (size_t side = 0; side < SFS_COUNT(ends) && weight >= needed; side++)
		while (bridge(self, &ends[side], steps[side]))
			weight += follow(self, &ends[side], steps[side]);
	SFS_PUSH(&self->blame->stretches,
		 ((struct stretch){ first, self->blame->matches.count, weight }));
}

static bool is_spent(const struct sfs_blame *blame, struct match match)
{
	return blame->lines.items[match.line].claimer == blame->traces ||
	       sfs_map_find(&blame->spent, match.print + 1);
}

/* Code that was moved is gone from the file that the call edited; code that was copied is not. */
static bool is_moved(const struct weighing *self, const struct stretch *stretch)
{
	const struct sfs_map *there =
		sfs_target_lines_of(&self->blame->target, self->row, self->trace->path);
	double gone = 0;

	for (size_t i = stretch->first; i < stretch->end; i++) {
		const struct match match = self->blame->matches.items[i];

		if (!sfs_map_find(there, sfs_print_key(self->trace->prints.items[match.print])))
			gone += weight_of(self, match);
	}
	return gone >= MOVED_WEIGHT_MIN;
}

static void claim_stretch(const struct weighing *self, const struct stretch *stretch)
{
	struct sfs_blame *blame = self->blame;
	const bool is_whole_file = self->kinship == SFS_SAME_PLACE &&
				   stretch->end - stretch->first == blame->lines.count;
	double weight = 0;

	for (size_t i = stretch->first; i < stretch->end; i++)
		if (!is_spent(blame, blame->matches.items[i]))
			weight += weight_of(self, blame->matches.items[i]);
	if ((weight < weights_min[self->kinship] && !is_whole_file) ||
	    (self->kinship == SFS_ELSEWHERE && !is_moved(self, stretch)))
		return;
	for (size_t i = stretch->first; i < stretch->end; i++) {
		const struct match match = blame->matches.items[i];

		if (is_spent(blame, match))
			continue;
		sfs_map_mark(&blame->spent, match.print + 1);
		blame->lines.items[match.line].claimer = blame->traces;
		if (self->trace->prints.items[match.print].is_new)
			claim(self, match.line, weight);
	}
}

static int compare_stretches(const void *a, const void *b)
{
	const struct stretch *first = a;
	const struct stretch *second = b;
	const int order = SFS_COMPARE(second->weight, first->weight);

	return order ? order : SFS_COMPARE(first->first, second->first);
}

/* A line that was written once is in the file once: where most of its neighbours are. */
static void claim_stretches(const struct weighing *self)
{
	struct sfs_blame *blame = self->blame;

	SFS_SORT(&blame->stretches, compare_stretches);
	SFS_EACH (stretch, &blame->stretches)
		claim_stretch(self, stretch);
	blame->stretches.count = blame->matches.count = 0;
	sfs_map_release(&blame->spent);
}

static bool is_met(const struct sfs_blame *blame, struct match match)
{
	const struct meeting met = blame->lines.items[match.line].met;

	return met.trace == blame->traces && met.print == match.print;
}

static void weigh_split(const struct weighing *self, struct sfs_print print)
{
	const uint64_t found =
		sfs_map_number(&self->blame->reflowed, sfs_print_key(print), AMBIGUOUS);

	for (size_t i = 0; found != AMBIGUOUS && i < found % (REFLOWED_MAX + 1); i++)
		claim(self, found / (REFLOWED_MAX + 1) + i, print.len);
}

/* 1 + the index of the first line that has it, or 0. */
static size_t first_with(const struct sfs_blame *blame, struct sfs_print print)
{
	return sfs_map_number(&blame->firsts, sfs_print_key(print), 0);
}

static void weigh_joined(const struct weighing *self, size_t first)
{
	const struct sfs_prints *prints = &self->trace->prints;
	struct sfs_print joined = prints->items[first];

	for (size_t i = first + 1;
	     i < SFS_MIN(first + REFLOWED_MAX, prints->count) && prints->items[i].is_new; i++) {
		joined = sfs_print_join(joined, prints->items[i]);

		const size_t line = first_with(self->blame, joined);

		if (line && joined.len >= REFLOWED_LEN_MIN &&
		    self->blame->lines.items[line - 1].copies == 1)
			claim(self, line - 1, joined.len);
	}
}

static void note_home(struct line *line, const char *path)
{
	const uint64_t name = sfs_key(sfs_path_name(path));
	size_t at = 0;

	while (at < HOMES_MAX && line->homes[at] && line->homes[at] != name)
		at++;
	if (at < HOMES_MAX)
		line->homes[at] = name;
	else
		line->is_idiom = true;
}

void sfs_blame_weigh(struct sfs_blame *blame, const struct sfs_trace *trace,
		     const struct sfs_row *row, struct sfs_author author)
{
	const struct weighing self = { blame, trace, row, author,
				       sfs_target_kinship(&blame->target, row, trace->path) };

	blame->traces++;
	for (size_t print = 0; print < trace->prints.count; print++) {
		const struct sfs_print one = trace->prints.items[print];

		if (!one.is_new)
			continue;

		const size_t first = first_with(blame, one);

		if (first)
			note_home(&blame->lines.items[first - 1], trace->path);
		for (size_t line = first; line && is_seed(&self, line - 1);
		     line = blame->lines.items[line - 1].next)
			if (!is_met(blame, (struct match){ line - 1, print }))
				add_stretch(&self, (struct match){ line - 1, print });
		if (self.kinship != SFS_ELSEWHERE) {
			weigh_split(&self, one);
			weigh_joined(&self, print);
		}
	}
	claim_stretches(&self);
}

/* Imports and the opening of a test look like code that was moved from some file that is gone. */
void sfs_blame_conclude(struct sfs_blame *blame)
{
	SFS_EACH (line, &blame->lines)
		if (line->best.call && !line->best.is_in_place &&
		    !blame->lines.items[first_with(blame, line->print) - 1].is_idiom)
			line->best.call->telling += line->print.len / (double)line->copies;
	SFS_EACH (line, &blame->lines)
		if (line->best.call && !line->best.is_in_place &&
		    line->best.call->telling < weights_min[SFS_ELSEWHERE])
			line->best.call = NULL;
}

/* A blank line is the author's of both its neighbours. */
const struct sfs_author *sfs_blame_author(const struct sfs_blame *blame, size_t line)
{
	const struct line *lines = blame->lines.items;
	size_t low = 0;

	for (size_t high = blame->lines.count; low < high;) {
		const size_t middle = low + (high - low) / 2;

		if (lines[middle].number < line)
			low = middle + 1;
		else
			high = middle;
	}
	if (low == blame->lines.count || !lines[low].best.call ||
	    (lines[low].number != line &&
	     (!low || lines[low - 1].best.call != lines[low].best.call)))
		return NULL;
	return &lines[low].best.call->author;
}
