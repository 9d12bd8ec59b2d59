#include "core/search/query.h"

#include "core/message/name.h"
#include "core/search/words.h"

enum {
	ID_PREFIX_MIN = 4,
	DATE_MIN = 8,	/* characters; a bare number would pass for seconds */
	TERMS_MAX = 200 /* FTS5 refuses an expression much deeper */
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

static bool add_role(struct sfs_query *query, struct sfs_str value, bool excluded)
{
	enum sfs_role role;

	if (!sfs_role_parse(value, &role) || role == SFS_STATE)
		return false;
	*(excluded ? &query->excluded_roles : &query->wanted_roles) |= 1U << role;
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

static bool add_filter(struct sfs_query *query, struct sfs_str value, bool excluded)
{
	static const char *const facets[] = { [SFS_BY_AGENT] = "agent",
					      [SFS_BY_PROJECT] = "project",
					      [SFS_BY_TAG] = "tag",
					      [SFS_BY_SESSION] = "session",
					      [SFS_BY_FILE] = "file" };
	struct sfs_str key = { 0 };

	sfs_str_split(&value, ':', &key);
	if (sfs_str_take(&value, "\""))
		sfs_str_take_end(&value, "\"");
	if (!value.len)
		return false;
	if (sfs_str_is_nocase(key, "role"))
		return add_role(query, value, excluded);
	if (sfs_str_is_nocase(key, "in") && sfs_str_is_nocase(value, "chat")) {
		query->part = excluded ? SFS_OUTSIDE_CHAT : SFS_IN_CHAT;
		return true;
	}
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
	if (term.words.count) {
		term.written = sfs_strndup(words.text.data, end);
		SFS_PUSH(&query->terms, term);
	}
	return term.words.count > 0;
}

void sfs_query_parse(struct sfs_query *out, struct sfs_str text)
{
	*out = (struct sfs_query){ .until = INT64_MAX };

	struct sfs_buf taken = { 0 };

	for (; text.len; sfs_buf_clear(&taken)) {
		take_chunk(&taken, &text);

		struct sfs_str chunk = sfs_buf_str(&taken);
		/* Two dashes start an option, which is something to look for. */
		const bool excluded = !sfs_str_starts(chunk, "--") && sfs_str_take(&chunk, "-");

		if (add_filter(out, chunk, excluded) || add_term(out, chunk, excluded))
			out->asks_for_anything = true;
	}
	/* The rest of a result that holds typed words is the tool's. */
	if (out->wanted_roles == 1U << SFS_USER && out->part == SFS_IN_ALL)
		out->part = SFS_IN_CHAT;
	sfs_buf_release(&taken);
}

void sfs_query_release(struct sfs_query *query)
{
	SFS_EACH (term, &query->terms) {
		sfs_strings_release(&term->words);
		free(term->written);
	}
	free(query->terms.items);
	for (size_t i = 0; i < SFS_FACETS; i++) {
		sfs_strings_release(&query->facets[i].wanted);
		sfs_strings_release(&query->facets[i].excluded);
	}
}

static bool is_session(const struct sfs_meta *meta, struct sfs_str word)
{
	const struct sfs_word suffix = sfs_hex(sfs_name_suffix(meta->id), SFS_SUFFIX_DIGITS);

	if (sfs_str_is(word, meta->name) || sfs_str_is(word, meta->id) ||
	    (word.len >= ID_PREFIX_MIN && sfs_str_starts(sfs_str(meta->id), word.data)))
		return true;
	return sfs_str_take_end(&word, suffix.text) && (!word.len || sfs_str_ends(word, "-"));
}

static bool has_value(const char *value, enum sfs_facet facet, const struct sfs_meta *meta,
		      const struct sfs_projects *projects)
{
	if (facet == SFS_BY_AGENT)
		return meta->agent && sfs_str_is_nocase(sfs_str(value), meta->agent);
	if (facet == SFS_BY_PROJECT)
		return sfs_project_is(projects, meta->cwd, value);
	if (facet == SFS_BY_SESSION)
		return is_session(meta, sfs_str(value));
	SFS_EACH (tag, &meta->tags)
		if (sfs_str_is_nocase(sfs_str(value), *tag))
			return true;
	return false;
}

static bool fits(const struct sfs_strings *values, enum sfs_facet facet,
		 const struct sfs_meta *meta, const struct sfs_projects *projects)
{
	SFS_EACH (value, values)
		if (has_value(*value, facet, meta, projects))
			return true;
	return false;
}

bool sfs_query_allows(const struct sfs_query *query, const struct sfs_meta *meta,
		      const struct sfs_projects *projects)
{
	for (enum sfs_facet facet = 0; facet < SFS_BY_FILE; facet++) {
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
	static const char *const columns[] = {
		[SFS_IN_ALL] = "", [SFS_IN_CHAT] = "chat:", [SFS_OUTSIDE_CHAT] = "rest:"
	};
	const char *joint = "";

	SFS_EACH (term, &query->terms) {
		if (term->is_excluded != excluded)
			continue;
		sfs_buf_printf(out, "%s%s\"", joint, columns[query->part]);
		SFS_EACH (word, &term->words)
			sfs_buf_printf(out, "%s ", *word);
		sfs_buf_puts(out, term->is_prefix ? "\"*" : "\"");
		joint = excluded ? " OR " : " AND ";
	}
}
