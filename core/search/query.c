#include "core/search/query.h"

#include "core/base/path.h"
#include "core/search/words.h"

enum {
	EVERY_ROLE = (1 << SFS_STATE) - 1,
	DATE_MIN = 8,	/* characters; a bare number would pass for seconds */
	TERMS_MAX = 200 /* FTS5 refuses an expression much deeper */
};

struct parser {
	struct sfs_query *query;
	unsigned wanted_roles;
};

static bool take_quote(struct sfs_str *text)
{
	return sfs_str_take(text, "\"") || sfs_str_take(text, "“") || sfs_str_take(text, "”");
}

static bool take_blank(struct sfs_str *text)
{
	const struct sfs_str first = sfs_str_head(*text, 1);

	if (!first.len || sfs_str_trim(first).len)
		return sfs_str_take(text, "\u3000") || sfs_str_take(text, "\u00a0");
	*text = sfs_str_skip(*text, 1);
	return true;
}

/* Takes all up to a blank that is outside quotes. A quote that is not closed runs to the end. */
static void take_chunk(struct sfs_buf *out, struct sfs_str *text)
{
	for (bool is_quoted = false; text->len && (is_quoted || !take_blank(text));) {
		if (take_quote(text)) {
			is_quoted = !is_quoted;
			sfs_buf_putc(out, '"');
		} else {
			sfs_buf_putc(out, text->data[0]);
			*text = sfs_str_skip(*text, 1);
		}
	}
}

static bool add_role(struct parser *parser, struct sfs_str value, bool excluded)
{
	enum sfs_role role;

	if (!sfs_role_parse(value, &role) || role == SFS_STATE)
		return false;
	if (excluded)
		parser->query->roles &= ~(1U << role);
	else
		parser->wanted_roles |= 1U << role;
	return true;
}

static bool add_time(struct sfs_query *query, struct sfs_str value, bool is_start)
{
	const sfs_time time = value.len >= DATE_MIN ? sfs_time_parse(value) : 0;

	if (time && is_start)
		query->from = SFS_MAX(query->from, time);
	else if (time)
		query->until = SFS_MIN(query->until, time);
	return time != 0;
}

static bool add_filter(struct parser *parser, struct sfs_str value, bool excluded)
{
	static const char *const facets[] = {
		[SFS_BY_AGENT] = "agent", [SFS_BY_PROJECT] = "project", [SFS_BY_TAG] = "tag"
	};
	struct sfs_query *query = parser->query;
	struct sfs_str key = { 0 };

	sfs_str_split(&value, ':', &key);
	if (sfs_str_take(&value, "\""))
		sfs_str_take_end(&value, "\"");
	if (!value.len)
		return false;
	if (sfs_str_is_nocase(key, "role"))
		return add_role(parser, value, excluded);
	if (sfs_str_is_nocase(key, "after") || sfs_str_is_nocase(key, "before"))
		return add_time(query, value, sfs_str_is_nocase(key, "after") != excluded);
	for (size_t i = 0; i < SFS_FACETS; i++) {
		if (sfs_str_is_nocase(key, facets[i])) {
			sfs_strings_adopt(excluded ? &query->facets[i].excluded
						   : &query->facets[i].wanted,
					  sfs_strndup(value.data, value.len));
			return true;
		}
	}
	return false;
}

static bool add_term(struct sfs_query *query, struct sfs_str text, bool excluded)
{
	struct sfs_term term = { .is_excluded = excluded };
	struct sfs_words words = { text };
	size_t end = 0;

	while (query->terms.count < TERMS_MAX && sfs_words_next(&words)) {
		sfs_strings_adopt(&term.words, sfs_strndup(words.word, words.len));
		end = words.end;
	}
	text = sfs_str_skip(text, end);
	term.is_prefix =
		sfs_str_is(text, "*") || sfs_str_is(text, "*\"") || sfs_str_is(text, "\"*");
	if (term.words.count)
		SFS_PUSH(&query->terms, term);
	return term.words.count > 0;
}

void sfs_query_parse(struct sfs_query *out, struct sfs_str text)
{
	*out = (struct sfs_query){ .roles = EVERY_ROLE, .until = INT64_MAX };

	struct parser parser = { out };
	struct sfs_buf taken = { 0 };

	for (; text.len; sfs_buf_clear(&taken)) {
		take_chunk(&taken, &text);

		struct sfs_str chunk = sfs_buf_str(&taken);
		/* Two dashes start an option, which is something to look for. */
		const bool excluded = !sfs_str_starts(chunk, "--") && sfs_str_take(&chunk, "-");

		if (add_filter(&parser, chunk, excluded) || add_term(out, chunk, excluded))
			out->asks_for_anything = true;
	}
	if (parser.wanted_roles)
		out->roles &= parser.wanted_roles;
	sfs_buf_release(&taken);
}

void sfs_query_release(struct sfs_query *query)
{
	SFS_EACH (term, &query->terms)
		sfs_strings_release(&term->words);
	free(query->terms.items);
	for (size_t i = 0; i < SFS_FACETS; i++) {
		sfs_strings_release(&query->facets[i].wanted);
		sfs_strings_release(&query->facets[i].excluded);
	}
}

static bool names(const struct sfs_strings *values, const char *text)
{
	SFS_EACH (value, values)
		if (text && sfs_str_is_nocase(sfs_str(*value), text))
			return true;
	return false;
}

static bool fits(const struct sfs_strings *values, enum sfs_facet facet,
		 const struct sfs_meta *meta, const struct sfs_projects *projects)
{
	if (facet == SFS_BY_AGENT)
		return names(values, meta->agent);
	if (facet == SFS_BY_PROJECT)
		return values->count && meta->cwd &&
		       (names(values, sfs_project_name(projects, meta->cwd)) ||
			names(values, meta->cwd) || names(values, sfs_path_name(meta->cwd)));
	SFS_EACH (tag, &meta->tags)
		if (names(values, *tag))
			return true;
	return false;
}

bool sfs_query_allows(const struct sfs_query *query, const struct sfs_meta *meta,
		      const struct sfs_projects *projects)
{
	for (enum sfs_facet facet = 0; facet < SFS_FACETS; facet++) {
		const struct sfs_strings *wanted = &query->facets[facet].wanted;

		if ((wanted->count && !fits(wanted, facet, meta, projects)) ||
		    fits(&query->facets[facet].excluded, facet, meta, projects))
			return false;
	}
	return true;
}

/* A word holds no quote, so inside quotes it is never syntax. */
void sfs_query_add_match(struct sfs_buf *out, const struct sfs_query *query, bool excluded)
{
	const char *joint = "";

	SFS_EACH (term, &query->terms) {
		if (term->is_excluded != excluded)
			continue;
		sfs_buf_printf(out, "%s\"", joint);
		SFS_EACH (word, &term->words)
			sfs_buf_printf(out, "%s ", *word);
		sfs_buf_puts(out, term->is_prefix ? "\"*" : "\"");
		joint = excluded ? " OR " : " AND ";
	}
}
