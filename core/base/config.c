#include "core/base/config.h"

#include <fnmatch.h>

#include "core/base/error.h"
#include "core/base/file.h"
#include "core/base/limits.h"
#include "core/base/path.h"
#include "core/base/regex.h"

static bool is_flag(const json_object *value)
{
	return json_object_is_type(value, json_type_boolean);
}

static bool is_amount(const json_object *value)
{
	return (sfs_json_is_integer(value) || json_object_is_type(value, json_type_double)) &&
	       json_object_get_double(value) >= 0;
}

static bool is_strings(const json_object *value)
{
	for (size_t i = 0; i < sfs_json_count(value); i++)
		if (!sfs_json_is_string(sfs_json_at(value, i)))
			return false;
	return sfs_json_is_array(value);
}

static bool is_dirs_or_flag(const json_object *value)
{
	return is_strings(value) || sfs_json_is_string(value) || is_flag(value);
}

static bool is_absolute(const json_object *value)
{
	return sfs_str_span(sfs_json_as_str(value), "/~") > 0;
}

#define GROUP sfs_json_is_object, "an object"
#define FLAG is_flag, "true or false"
#define AMOUNT is_amount, "a number that is not negative"

/* Every setting, by its keys joined with slashes; `*` stands for any one key. */
static const struct setting {
	const char *pattern;
	bool (*fits)(const json_object *value);
	const char *expected;
} known_settings[] = {
	{ "cache", GROUP },
	{ "cache/max_mib", AMOUNT },
	{ "compaction", GROUP },
	{ "compaction/window", AMOUNT },
	{ "compaction/reserve", AMOUNT },
	{ "compaction/recent", AMOUNT },
	{ "history", GROUP },
	{ "history/follow", FLAG },
	{ "keep", FLAG },
	{ "moved", GROUP },
	{ "moved/*", is_absolute, "an absolute path" },
	{ "prices", GROUP },
	{ "prices/*", GROUP },
	{ "prices/*/input", AMOUNT },
	{ "prices/*/output", AMOUNT },
	{ "prices/*/cache_read", AMOUNT },
	{ "prices/*/cache_write", AMOUNT },
	{ "prices/*/cache_write_1h", AMOUNT },
	{ "retention", GROUP },
	{ "retention/max_age_days", AMOUNT },
	{ "retention/max_count", AMOUNT },
	{ "retention/max_mib", AMOUNT },
	{ "secrets", GROUP },
	{ "secrets/exceptions", is_strings, "a list of regular expressions" },
	{ "secrets/patterns", GROUP },
	{ "secrets/patterns/*", sfs_json_is_string, "a regular expression" },
	{ "sources", GROUP },
	{ "sources/*", is_dirs_or_flag, "a directory, a list of directories, or false" },
	{ "sync", GROUP },
	{ "sync/ssh_key", sfs_json_is_string, "a string" },
	{ "sync/timeout_seconds", AMOUNT },
};

static const struct setting *find_setting(const char *route)
{
	for (size_t i = 0; i < SFS_COUNT(known_settings); i++)
		if (!fnmatch(known_settings[i].pattern, route, FNM_PATHNAME))
			return &known_settings[i];
	return NULL;
}

/* `route` is what the table is matched against, and `label` the same as the user would write it. */
static int check_group(const json_object *group, const char *route, const char *label)
{
	int err = 0;

	SFS_JSON_MEMBERS (member, group) {
		char *key = sfs_path_safe_name(sfs_str(sfs_json_key(member)));
		char *inner_route = sfs_sprintf("%s%s%s", route, *route ? "/" : "", key);
		char *inner_label =
			sfs_sprintf("%s%s%s", label, *label ? "." : "", sfs_json_key(member));
		const struct setting *setting = find_setting(inner_route);

		if (!setting)
			err = sfs_fail(EINVAL, "there is no setting \"%s\"", inner_label);
		else if (!setting->fits(sfs_json_value(member)))
			err = sfs_fail(EINVAL, "\"%s\" must be %s", inner_label, setting->expected);
		else
			err = check_group(sfs_json_value(member), inner_route, inner_label);
		free(key);
		free(inner_route);
		free(inner_label);
		if (err)
			break;
	}
	return err;
}

static int check_compaction(const json_object *group)
{
	if (sfs_json_first_member(group) &&
	    sfs_json_number(group, "window") <=
		    sfs_json_number(group, "reserve") + sfs_json_number(group, "recent"))
		return sfs_fail(EINVAL, "\"compaction.window\" must be given, and be more than "
					"\"reserve\" and \"recent\" together");
	return 0;
}

static int check_regex(const json_object *pattern, const char *group, const char *key)
{
	struct sfs_regex *regex;
	const int err = sfs_regex_compile(&regex, sfs_json_as_str(pattern), SFS_REGEX_UTF8);

	sfs_regex_free(regex);
	return err ? sfs_fail_within(err, "\"secrets.%s%s\"", group, key) : 0;
}

static int check_secrets(const json_object *group)
{
	int err = 0;

	SFS_JSON_MEMBERS (member, sfs_json_get(group, "patterns")) {
		const char *kind = sfs_json_key(member);

		/* It stands in the place of a secret, in any text. */
		if (!*kind || kind[strspn(kind, SFS_LETTERS SFS_DIGITS "-_")])
			return sfs_fail(EINVAL,
					"\"secrets.patterns.%s\" needs a name of letters, digits "
					"and dashes",
					kind);
		err = err ? err : check_regex(sfs_json_value(member), "patterns.", kind);
	}
	SFS_JSON_EACH (pattern, sfs_json_get(group, "exceptions"))
		err = err ? err : check_regex(pattern, "exceptions", "");
	return err;
}

char *sfs_usual_cache(void)
{
	return sfs_path_in_xdg("XDG_CACHE_HOME", ".cache", "sesfs");
}

int sfs_config_load(struct sfs_config *config)
{
	if (!config->store)
		config->store = sfs_path_in_xdg("XDG_DATA_HOME", ".local/share", "sesfs");
	if (!config->cache)
		config->cache = sfs_usual_cache();
	if (!config->path)
		config->path = sfs_path_in_xdg("XDG_CONFIG_HOME", ".config", "sesfs/config.json");

	struct sfs_buf bytes = { 0 };
	int err = sfs_file_read(&bytes, config->path, SFS_RECORD_MAX);

	if (!err && (err = sfs_json_parse_file(&config->settings, sfs_buf_str(&bytes))))
		sfs_fail_within(err, "%s", config->path);
	sfs_buf_release(&bytes);
	if (err)
		return err == -ENOENT || err == -ENOTDIR ? 0 : err;
	if (!sfs_json_is_object(config->settings))
		err = sfs_fail(EINVAL, "the settings must be an object");
	else
		err = check_group(config->settings, "", "");
	if (!err)
		err = check_compaction(sfs_json_get(config->settings, "compaction"));
	if (!err)
		err = check_secrets(sfs_json_get(config->settings, "secrets"));
	return err ? sfs_fail_within(err, "%s", config->path) : 0;
}

/* The longest old directory that holds `dir` counts. */
static char *move_once(const json_object *moves, const char *dir)
{
	char *moved = NULL;
	size_t shortest = SIZE_MAX;

	SFS_JSON_MEMBERS (move, moves) {
		const char *key = sfs_json_key(move);
		char *old = *key == '/' || *key == '~' ? sfs_path_absolute(key) : sfs_strdup(key);
		const char *inside = *old ? sfs_path_within(dir, old) : NULL;

		if (inside && strlen(inside) < shortest) {
			char *rough = sfs_path_join(sfs_json_as_text(sfs_json_value(move)), inside);

			shortest = strlen(inside);
			free(moved);
			moved = sfs_path_absolute(rough);
			free(rough);
		}
		free(old);
	}
	return moved;
}

char *sfs_config_follow_moves(const struct sfs_config *config, const char *dir)
{
	const json_object *moves = sfs_json_get(config->settings, "moved");
	char *now = sfs_strdup(dir);

	/* A chain of moves is no longer than their list, and one into itself is made only once. */
	SFS_JSON_MEMBERS (move, moves) {
		char *next = move_once(moves, now);
		const bool ends = !next || sfs_path_within(next, now);

		if (next) {
			free(now);
			now = next;
		}
		if (ends)
			break;
	}
	return now;
}

void sfs_config_release(struct sfs_config *config)
{
	free(config->store);
	free(config->cache);
	free(config->path);
	json_object_put(config->settings);
	sfs_strings_release(&config->sources);
	*config = (struct sfs_config){ 0 };
}
