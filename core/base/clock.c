#include "core/base/clock.h"

#include <stdio.h>

#define YEAR_10000 INT64_C(253402300800000)

sfs_time sfs_time_from_timespec(struct timespec time)
{
	return time.tv_sec > 0 && time.tv_sec < YEAR_10000 / SFS_SECOND
		       ? (sfs_time)time.tv_sec * SFS_SECOND + time.tv_nsec / 1000000
		       : 0;
}

static int64_t read_clock(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (int64_t)now.tv_sec * SFS_SECOND + now.tv_nsec / 1000000;
}

sfs_time sfs_now(void)
{
	return read_clock(CLOCK_REALTIME);
}

int64_t sfs_ticks(void)
{
	return read_clock(CLOCK_MONOTONIC);
}

struct timespec sfs_ticks_ahead(int64_t millis)
{
	const int64_t then = sfs_ticks() + millis;

	return (struct timespec){ then / SFS_SECOND, then % SFS_SECOND * 1000000 };
}

sfs_time sfs_time_from_number(double number)
{
	if (!(number > 0 && number < 1e20))
		return 0;
	if (number < 1e11)
		return (sfs_time)(number * 1000 + 0.5);
	while (number >= 1e14)
		number /= 1000;
	return (sfs_time)number;
}

static bool take_digits(struct sfs_str *text, size_t least, size_t most, int max, int *out)
{
	struct sfs_str digits = sfs_str_head(*text, most);
	const size_t offered = digits.len;
	uint64_t value;

	if (!sfs_str_take_number(&digits, &value) || offered - digits.len < least ||
	    value > (uint64_t)max)
		return false;
	*text = sfs_str_skip(*text, offered - digits.len);
	*out = (int)value;
	return true;
}

static bool take_one_of(struct sfs_str *text, const char *choices)
{
	if (!sfs_str_span(sfs_str_head(*text, 1), choices))
		return false;
	*text = sfs_str_skip(*text, 1);
	return true;
}

static bool take_numeric_date(struct sfs_str *text, struct tm *tm)
{
	if (!take_digits(text, 4, 4, 9999, &tm->tm_year))
		return false;

	const size_t least = take_one_of(text, "-/.") ? 1 : 2;

	return take_digits(text, least, 2, 12, &tm->tm_mon) &&
	       (least == 2 || take_one_of(text, "-/.")) &&
	       take_digits(text, least, 2, 31, &tm->tm_mday);
}

/* "Fri, 25 Dec 2026" */
static bool take_mail_date(struct sfs_str *text, struct tm *tm)
{
	static const char *const months[] = {
		" Jan ", " Feb ", " Mar ", " Apr ", " May ", " Jun ",
		" Jul ", " Aug ", " Sep ", " Oct ", " Nov ", " Dec "
	};

	if (sfs_str_starts(sfs_str_skip(*text, 3), ", "))
		*text = sfs_str_skip(*text, 5);
	if (!take_digits(text, 1, 2, 31, &tm->tm_mday))
		return false;
	for (tm->tm_mon = 1; tm->tm_mon <= 12; tm->tm_mon++)
		if (sfs_str_take(text, months[tm->tm_mon - 1]))
			return take_digits(text, 4, 4, 9999, &tm->tm_year);
	return false;
}

static bool take_time_of_day(struct sfs_str *text, struct tm *tm, int *millis)
{
	if (!take_digits(text, 1, 2, 23, &tm->tm_hour))
		return false;
	take_one_of(text, ":");
	if (!take_digits(text, 2, 2, 59, &tm->tm_min))
		return false;
	take_one_of(text, ":");
	if (take_digits(text, 2, 2, 60, &tm->tm_sec) && take_one_of(text, ".,"))
		for (int digit, weight = 100; take_digits(text, 1, 1, 9, &digit); weight /= 10)
			*millis += digit * weight;
	*text = sfs_str_trim(*text);
	if (sfs_str_take(text, "AM"))
		tm->tm_hour %= 12;
	else if (sfs_str_take(text, "PM"))
		tm->tm_hour = tm->tm_hour % 12 + 12;
	return true;
}

/* Gives the zone's seconds east of UTC. */
static bool parse_zone(struct sfs_str text, int *out)
{
	int hours = 0;
	int minutes = 0;

	if (!sfs_str_take(&text, "UTC") && !sfs_str_take(&text, "GMT"))
		take_one_of(&text, "Zz");

	const int sign = sfs_str_starts(text, "-") ? -1 : 1;

	if (take_one_of(&text, "+-") && take_digits(&text, 1, 2, 23, &hours)) {
		take_one_of(&text, ":");
		take_digits(&text, 2, 2, 59, &minutes);
	}
	*out = sign * (hours * 3600 + minutes * 60);
	text = sfs_str_trim(text);
	return !text.len || sfs_str_is(text, "UTC");
}

static sfs_time parse_count(struct sfs_str text)
{
	uint64_t whole;
	double fraction = 0;
	double weight = 0.1;

	if (!sfs_str_take_number(&text, &whole) || whole < 100000000)
		return 0;
	if (take_one_of(&text, "."))
		for (int digit; take_digits(&text, 1, 1, 9, &digit); weight /= 10)
			fraction += digit * weight;
	return text.len ? 0 : sfs_time_from_number((double)whole + fraction);
}

sfs_time sfs_time_parse(struct sfs_str text)
{
	struct tm tm = { .tm_isdst = -1 };
	int millis = 0;
	int zone = 0;

	text = sfs_str_trim(text);

	const sfs_time count = parse_count(text);
	struct sfs_str rest = text;

	if (count)
		return count;
	if (!take_numeric_date(&rest, &tm)) {
		rest = text;
		if (!take_mail_date(&rest, &tm))
			return 0;
	}
	if (!tm.tm_mon || !tm.tm_mday ||
	    (take_one_of(&rest, "Tt _") && !take_time_of_day(&rest, &tm, &millis)))
		return 0;
	rest = sfs_str_trim(rest);
	if (!parse_zone(rest, &zone))
		return 0;
	tm.tm_year -= 1900;
	tm.tm_mon--;

	const int day = tm.tm_mday;
	const bool leap_second = tm.tm_sec == 60;
	const sfs_time seconds = rest.len ? timegm(&tm) - zone : mktime(&tm);
	const sfs_time time = seconds * SFS_SECOND + millis;

	/* A day that its month does not have was carried into the next. */
	return (tm.tm_mday == day || leap_second) && time > 0 && time < YEAR_10000 ? time : 0;
}

struct sfs_word sfs_time_millis(sfs_time time)
{
	const sfs_time known = time > 0 && time < YEAR_10000 ? time : 0;
	const time_t seconds = known / SFS_SECOND;
	struct sfs_word word;
	struct tm tm;
	const size_t len = strftime(word.text, sizeof(word.text), "%FT%T", gmtime_r(&seconds, &tm));

	snprintf(word.text + len, sizeof(word.text) - len, ".%03dZ", (int)(known % SFS_SECOND));
	return word;
}

struct sfs_word sfs_time_seconds(sfs_time time)
{
	struct sfs_word word = sfs_time_millis(time);

	memcpy(word.text + strlen("2026-12-25T14:03:11"), "Z", 2);
	return word;
}

struct sfs_word sfs_time_text(sfs_time time)
{
	return time % SFS_SECOND ? sfs_time_millis(time) : sfs_time_seconds(time);
}

struct sfs_word sfs_time_date(sfs_time time)
{
	struct sfs_word word = sfs_time_millis(time);

	word.text[strlen("2026-12-25")] = '\0';
	return word;
}

struct sfs_word sfs_time_local(sfs_time time, enum sfs_calendar_unit unit)
{
	const time_t seconds = time / SFS_SECOND;
	struct sfs_word word = { "" };
	struct tm parts;

	if (localtime_r(&seconds, &parts))
		strftime(word.text, sizeof(word.text),
			 unit == SFS_LOCAL_DAY	  ? "%Y-%m-%d"
			 : unit == SFS_LOCAL_WEEK ? "%G-W%V"
						  : "%Y-%m",
			 &parts);
	return word;
}
