#include "core/git/ignore.h"

#include <fnmatch.h>

#include "core/base/path.h"
#include "core/base/utf8.h"

static struct sfs_str trim_spaces(struct sfs_str line)
{
	size_t len = 0;

	for (size_t i = 0; i < line.len; i++) {
		if (line.data[i] == '\\')
			len = ++i + 1;
		else if (line.data[i] != ' ')
			len = i + 1;
	}
	return sfs_str_head(line, len);
}

static void add_rule(struct sfs_ignore *rules, struct sfs_str line, size_t base)
{
	struct sfs_ignore_rule rule = { .base = base };

	sfs_str_take_end(&line, "\r");
	line = trim_spaces(line);
	if (sfs_str_starts(line, "#"))
		return;
	rule.is_negated = sfs_str_take(&line, "!");
	rule.only_dirs = sfs_str_take_end(&line, "/");
	rule.anchored = sfs_str_count(line, '/') > 0;
	sfs_str_take(&line, "/");
	if (!line.len)
		return;
	rule.pattern = sfs_strndup(line.data, line.len);
	SFS_PUSH(rules, rule);
}

void sfs_ignore_add(struct sfs_ignore *rules, struct sfs_str bytes, size_t base)
{
	sfs_str_take(&bytes, SFS_UTF8_BOM);
	for (struct sfs_str line; sfs_str_split(&bytes, '\n', &line);)
		add_rule(rules, line, base);
}

void sfs_ignore_truncate(struct sfs_ignore *rules, size_t count)
{
	while (rules->count > count)
		free(rules->items[--rules->count].pattern);
	if (!count) {
		free(rules->items);
		*rules = (struct sfs_ignore){ .ignores_case = rules->ignores_case };
	}
}

static bool name_matches(struct sfs_str pattern, struct sfs_str name, int flags)
{
	char *wanted = sfs_strndup(pattern.data, pattern.len);
	char *found = sfs_strndup(name.data, name.len);
	const bool matches = !fnmatch(wanted, found, flags);

	free(wanted);
	free(found);
	return matches;
}

/* Name by name. On a mismatch, the latest "**" takes one more name; an earlier one never has to. */
static bool path_matches(struct sfs_str pattern, struct sfs_str path, int flags)
{
	struct sfs_str after_stars = { 0 };
	struct sfs_str not_taken = { 0 };
	struct sfs_str part;
	struct sfs_str name;

	while (path.len) {
		const bool has_part = sfs_str_split(&pattern, '/', &part);

		if (has_part && sfs_str_is(part, "**")) {
			if (!pattern.len)
				return true;
			after_stars = pattern;
			not_taken = path;
			continue;
		}
		sfs_str_split(&path, '/', &name);
		if (has_part && name_matches(part, name, flags))
			continue;
		if (!sfs_str_split(&not_taken, '/', &name))
			return false;
		pattern = after_stars;
		path = not_taken;
	}
	return !pattern.len;
}

bool sfs_is_ignored(const struct sfs_ignore *rules, const char *path, bool is_dir)
{
	const int flags = rules->ignores_case ? FNM_CASEFOLD : 0;
	const size_t len = strlen(path);

	for (size_t i = rules->count; i--;) {
		const struct sfs_ignore_rule *rule = &rules->items[i];

		if ((rule->only_dirs && !is_dir) || rule->base > len)
			continue;
		if (rule->anchored ? path_matches(sfs_str(rule->pattern),
						  sfs_str(path + rule->base), flags)
				   : !fnmatch(rule->pattern, sfs_path_name(path), flags))
			return !rule->is_negated;
	}
	return false;
}

void sfs_ignore_drop_catch_alls(struct sfs_ignore *rules, const char *dir,
				struct sfs_strings *dropped)
{
	char *any_entry = sfs_sprintf("%s*", dir);
	size_t count = 0;

	SFS_EACH (rule, rules) {
		const struct sfs_ignore alone = { rule, 1, 1, rules->ignores_case };
		const char *name = sfs_path_name(rule->pattern);

		if (!name[strspn(name, "*")] && sfs_is_ignored(&alone, any_entry, true))
			sfs_strings_adopt(dropped, rule->pattern);
		else
			rules->items[count++] = *rule;
	}
	rules->count = count;
	free(any_entry);
}
