#include "fs/cli/cli.h"

enum {
	DATE_LEN = 10,
	COMPACT_DATE_LEN = 8,
	DAYS_MAX = 36500,
	WEEK_DAYS = 7
};

/* The local midnight that is `days` after the one before `time`. */
static sfs_time midnight(sfs_time time, int days)
{
	const time_t seconds = time / SFS_SECOND;
	struct tm parts;

	localtime_r(&seconds, &parts);
	parts = (struct tm){ .tm_year = parts.tm_year,
			     .tm_mon = parts.tm_mon,
			     .tm_mday = parts.tm_mday + days,
			     .tm_isdst = -1 };
	return mktime(&parts) * SFS_SECOND;
}

/* Some time on the day that `text` names, or 0 if it names no whole day. */
static sfs_time parse_day(struct sfs_str text)
{
	struct sfs_str unit = text;
	uint64_t count;

	if (sfs_str_is(text, "today") || sfs_str_is(text, "yesterday"))
		return midnight(sfs_now(), sfs_str_is(text, "today") ? 0 : -1);
	if (sfs_str_take_number(&unit, &count) && count <= DAYS_MAX &&
	    (sfs_str_is(unit, "d") || sfs_str_is(unit, "w")))
		return SFS_MAX(1, midnight(sfs_now(),
					   -(int)count * (sfs_str_is(unit, "w") ? WEEK_DAYS : 1)));
	if (unit.len)
		return text.len <= DATE_LEN ? sfs_time_parse(text) : 0;
	if (text.len != COMPACT_DATE_LEN)
		return 0;

	char *date = sfs_sprintf("%.4s-%.2s-%.2s", text.data, text.data + 4, text.data + 6);
	const sfs_time time = sfs_time_parse(sfs_str(date));

	free(date);
	return time;
}

static int parse_limit(sfs_time *out, const struct sfs_cli *cli, const char *name, int days_after)
{
	const struct sfs_str text = sfs_str(sfs_cli_option(cli, name));

	if (!text.data)
		return 0;

	const sfs_time day = parse_day(text);

	*out = day				 ? midnight(day, days_after)
	       : text.len > COMPACT_DATE_LEN + 1 ? sfs_time_parse(text)
						 : 0;
	return *out ? 0
		    : sfs_cli_misuse(cli,
				     "--%s takes a day or a time such as 2026-02-09, "
				     "2026-02-09T14:00, today or 7d, not \"%s\"",
				     name, text.data);
}

int sfs_cli_period(struct sfs_period *out, const struct sfs_cli *cli)
{
	tzset();

	const int status = parse_limit(&out->from, cli, "since", 0);

	return status ? status : parse_limit(&out->until, cli, "until", 1);
}

const char *sfs_cli_project(struct sfs_cli *cli)
{
	const char *given = sfs_cli_option(cli, "project");
	const bool is_relative = given && (sfs_same(given, ".") || sfs_same(given, "..") ||
					   sfs_str_starts(sfs_str(given), "./") ||
					   sfs_str_starts(sfs_str(given), "../"));

	return is_relative ? sfs_cli_path_option(cli, "project") : given;
}

const char *sfs_cli_agent(const struct sfs_cli *cli)
{
	const char *given = sfs_cli_option(cli, "agent");

	/* Not an error, since a synced store may hold sessions of an agent that a later sesfs
	 * reads. */
	if (given && !sfs_same(given, SFS_OWN_AGENT) && !sfs_agent_find(sfs_str(given)))
		sfs_say("no format is called \"%s\"; `sesfs stats --by agent` lists those in use",
			given);
	return given;
}
