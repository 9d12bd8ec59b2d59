/*
 * One pass over the text looks each three bytes up in a table of the rules' triggers. A pattern
 * runs only at a trigger, and is compiled when it is first needed.
 */
#include "core/secrets/find.h"

#include <pthread.h>
#include <stdatomic.h>
#include <strings.h>

#include "core/base/utf8.h"
#include "core/secrets/rules.h"

enum {
	GRAM_LEN = 3,
	BYTE_BITS = 5, /* which leaves out a letter's case */
	GRAMS = 1 << (GRAM_LEN * BYTE_BITS),
	TRIGGERS_MAX = UINT8_MAX,
	JOINED_MAX = 512 /* bytes of a joined line, over which the work is quadratic */
};

struct trigger {
	struct sfs_str word;
	uint8_t rule;
	uint8_t next; /* another that starts with the same gram, or 0 */
};

/* These two are written once. Trigger 0 is none. */
static struct trigger triggers[TRIGGERS_MAX];
static uint8_t first_trigger[GRAMS];

static struct sfs_regex *_Atomic patterns[SFS_RULES_MAX];
static struct sfs_regex *_Atomic harmless[SFS_RULES_MAX];

struct own_rule {
	const char *kind;
	struct sfs_regex *regex;
	bool may_be_anchored;
};

struct sfs_finder {
	SFS_ARRAY(struct own_rule) rules;
	SFS_ARRAY(struct sfs_regex *) exceptions;
};

static uint32_t roll(uint32_t gram, char byte)
{
	return (gram << BYTE_BITS) + ((uint32_t)byte & ((1U << BYTE_BITS) - 1));
}

static void index_triggers(void)
{
	uint8_t count = 0;

	for (size_t rule = 0; rule < sfs_secret_rule_count; rule++) {
		struct sfs_str words = sfs_str(sfs_secret_rules[rule].triggers);

		for (struct sfs_str word; sfs_str_split(&words, ' ', &word);) {
			const uint32_t gram =
				roll(roll(roll(0, word.data[0]), word.data[1]), word.data[2]);

			if (++count == TRIGGERS_MAX)
				abort();
			triggers[count] =
				(struct trigger){ word, (uint8_t)rule, first_trigger[gram] };
			first_trigger[gram] = count;
		}
	}
}

/* The tests compile the built-in patterns, and loading the settings the user's. */
static struct sfs_regex *compile(struct sfs_str pattern, enum sfs_regex_flags flags)
{
	struct sfs_regex *regex;

	if (sfs_regex_compile(&regex, pattern, flags))
		sfs_out_of_memory();
	return regex;
}

static const struct sfs_regex *compiled(struct sfs_regex *_Atomic *slot, const char *pattern)
{
	struct sfs_regex *known = *slot;

	if (known)
		return known;

	struct sfs_regex *regex = compile(sfs_str(pattern), SFS_REGEX_HERE);

	if (atomic_compare_exchange_strong(slot, &known, regex))
		return regex;
	sfs_regex_free(regex);
	return known;
}

struct sfs_finder *sfs_finder_new(const json_object *settings)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	const json_object *own = sfs_json_get(settings, "secrets");
	struct sfs_finder *finder = sfs_alloc(sizeof(*finder));

	pthread_once(&once, index_triggers);
	SFS_JSON_MEMBERS (member, sfs_json_get(own, "patterns")) {
		const struct sfs_str pattern = sfs_json_as_str(sfs_json_value(member));

		SFS_PUSH(&finder->rules,
			 ((struct own_rule){ sfs_json_key(member), compile(pattern, SFS_REGEX_UTF8),
					     strpbrk(pattern.data, "^$") != NULL }));
	}
	SFS_JSON_EACH (pattern, sfs_json_get(own, "exceptions"))
		SFS_PUSH(&finder->exceptions,
			 compile(sfs_json_as_str(pattern), SFS_REGEX_UTF8 | SFS_REGEX_WHOLE));
	return finder;
}

void sfs_finder_free(struct sfs_finder *finder)
{
	SFS_EACH (rule, &finder->rules)
		sfs_regex_free(rule->regex);
	SFS_EACH (exception, &finder->exceptions)
		sfs_regex_free(*exception);
	free(finder->rules.items);
	free(finder->exceptions.items);
	free(finder);
}

struct search {
	const struct sfs_finder *finder;
	struct sfs_str text;
	struct sfs_matches *matches;
	size_t resume[SFS_RULES_MAX]; /* where each rule's last match ended */
};

static bool fits(const struct sfs_regex *regex, struct sfs_str value)
{
	struct sfs_span ignored;

	return sfs_regex_find(&ignored, regex, value, 0) > 0;
}

static bool next_match(struct sfs_span *out, const struct search *search,
		       const struct sfs_regex *regex, size_t from)
{
	const struct sfs_str text = search->text;
	const int result = sfs_regex_find(out, regex, text, from);

	if (result < 0)
		*out = (struct sfs_span){ from, text.len };
	/* A pattern that counts bytes may have stopped inside a character. */
	while (result && out->end < text.len && (text.data[out->end] & 0xc0) == 0x80)
		out->end++;
	return result != 0;
}

static struct sfs_str value_at(const struct search *search, struct sfs_span span)
{
	return sfs_str_skip(sfs_str_head(search->text, span.end), span.start);
}

static void add_match(struct search *search, struct sfs_match match)
{
	SFS_EACH (exception, &search->finder->exceptions)
		if (fits(*exception, value_at(search, match.span)))
			return;
	SFS_PUSH(search->matches, match);
}

static void try_rule(struct search *search, size_t index, size_t at)
{
	const struct sfs_secret_rule *rule = &sfs_secret_rules[index];
	struct sfs_span span;

	if (at < search->resume[index] ||
	    !next_match(&span, search, compiled(&patterns[index], rule->pattern), at))
		return;
	search->resume[index] = span.end;
	if (!rule->harmless ||
	    !fits(compiled(&harmless[index], rule->harmless), value_at(search, span)))
		add_match(search, (struct sfs_match){ span, rule->kind, index + 1 });
}

static void try_triggers(struct search *search, uint8_t first, size_t at)
{
	const struct sfs_str rest = sfs_str_skip(search->text, at);

	for (const struct trigger *each = &triggers[first]; each != triggers;
	     each = &triggers[each->next])
		if (each->word.len <= rest.len &&
		    !strncasecmp(rest.data, each->word.data, each->word.len))
			try_rule(search, each->rule, at);
}

static int compare_starts(const void *a, const void *b)
{
	return SFS_COMPARE(((const struct sfs_match *)a)->span.start,
			   ((const struct sfs_match *)b)->span.start);
}

static void join_overlaps(struct sfs_matches *matches)
{
	size_t count = 0;

	SFS_SORT(matches, compare_starts);
	SFS_EACH (match, matches) {
		struct sfs_match *last = count ? &matches->items[count - 1] : NULL;

		if (!last || match->span.start >= last->span.end) {
			matches->items[count++] = *match;
			continue;
		}
		last->span.end = SFS_MAX(last->span.end, match->span.end);
		if (match->rank < last->rank)
			*last = (struct sfs_match){ last->span, match->kind, match->rank };
	}
	matches->count = count;
}

void sfs_find_secrets(struct sfs_matches *out, const struct sfs_finder *finder, struct sfs_str text)
{
	struct search search = { finder, text, out };
	uint32_t gram = 0;

	for (size_t i = 0; i < text.len; i++) {
		gram = roll(gram, text.data[i]);
		if (first_trigger[gram % GRAMS] && i + 1 >= GRAM_LEN)
			try_triggers(&search, first_trigger[gram % GRAMS], i + 1 - GRAM_LEN);
	}
	SFS_EACH (rule, &finder->rules)
		for (struct sfs_span span = { 0 };
		     span.end < text.len && next_match(&span, &search, rule->regex, span.end);)
			add_match(&search, (struct sfs_match){ span, rule->kind });
	join_overlaps(out);
}

/* Tries `rule` on each run of words that starts at `from`, as if that were a line. */
static void try_runs(struct search *search, const struct own_rule *rule, size_t from)
{
	const struct sfs_str text = search->text;

	for (size_t to = from + 1; to <= text.len; to++) {
		const struct search run = { .text = sfs_str_skip(sfs_str_head(text, to), from) };
		struct sfs_span span;

		if ((to == text.len || text.data[to] == ' ') &&
		    next_match(&span, &run, rule->regex, 0))
			add_match(search,
				  (struct sfs_match){ { from + span.start, from + span.end },
						      rule->kind });
	}
}

void sfs_find_secrets_in_joined(struct sfs_matches *out, const struct sfs_finder *finder,
				struct sfs_str line)
{
	struct search search = { finder, sfs_utf8_clip(line, JOINED_MAX), out };

	SFS_EACH (rule, &finder->rules)
		for (size_t from = 0; rule->may_be_anchored && from < search.text.len; from++)
			if (!from || line.data[from - 1] == ' ')
				try_runs(&search, rule, from);
	sfs_find_secrets(out, finder, line);
}
