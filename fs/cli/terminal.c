#include "fs/cli/cli.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "core/base/path.h"
#include "core/base/utf8.h"

#define PLAIN_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./:,+@"

enum {
	DEFAULT_COLUMNS = 80,
	BAR_COLUMNS = 30,
	REDRAW_MS = 100
};

const char *sfs_colour(enum sfs_colour colour)
{
	static const char *const codes[] = {
		[SFS_NORMAL] = "\033[0m", [SFS_BOLD] = "\033[1m",   [SFS_DIM] = "\033[2m",
		[SFS_RED] = "\033[31m",	  [SFS_GREEN] = "\033[32m", [SFS_YELLOW] = "\033[33m",
		[SFS_CYAN] = "\033[36m",
	};

	return !sfs_env("NO_COLOR") && !sfs_same(sfs_env("TERM"), "dumb") && isatty(STDOUT_FILENO)
		       ? codes[colour]
		       : "";
}

size_t sfs_terminal_columns(void)
{
	return sfs_columns_of(STDOUT_FILENO);
}

size_t sfs_columns_of(int fd)
{
	struct winsize size;

	if (ioctl(fd, TIOCGWINSZ, &size) < 0)
		return 0;
	return size.ws_col ? size.ws_col : DEFAULT_COLUMNS;
}

static int output_errno; /* of the first write to stdout that failed */

static int output_error(void)
{
	errno = output_errno;
	return output_errno ? sfs_fail_errno("cannot write the result") : 0;
}

int sfs_print(struct sfs_str text)
{
	if (!output_errno && text.len && fwrite(text.data, 1, text.len, stdout) != text.len)
		output_errno = errno;
	return output_error();
}

int sfs_printf(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	if (!output_errno && vprintf(format, args) < 0)
		output_errno = errno;
	va_end(args);
	return output_error();
}

int sfs_flush(void)
{
	if (!output_errno && fflush(stdout) == EOF)
		output_errno = errno;
	return output_error();
}

int sfs_print_buf(struct sfs_buf *text)
{
	const int err = sfs_print(sfs_buf_str(text));

	sfs_buf_release(text);
	return err;
}

int sfs_print_path(const char *path)
{
	struct sfs_buf out = { 0 };

	if (isatty(STDOUT_FILENO))
		sfs_utf8_add_visible(&out, sfs_str(path));
	else
		sfs_buf_puts(&out, path);
	sfs_buf_putc(&out, '\n');
	return sfs_print_buf(&out);
}

void sfs_print_place(struct sfs_card *card, const char *branch)
{
	struct sfs_row row = sfs_card_row(card);

	sfs_printf("%s/%s%s%s\n", sfs_collection_name(row.collection), row.name,
		   branch ? "/branches/" : "", branch ? branch : "");
	sfs_row_release(&row);
}

static bool could_drive_terminal(struct sfs_str word)
{
	while (word.len) {
		const int32_t character = sfs_utf8_take(&word);

		if (character < ' ' || (character >= 0x7f && character < 0xa0))
			return true;
	}
	return false;
}

void sfs_add_quoted(struct sfs_buf *out, const char *word)
{
	const bool escapes = could_drive_terminal(sfs_str(word));

	if (*word && !word[strspn(word, PLAIN_CHARACTERS)]) {
		sfs_buf_puts(out, word);
		return;
	}
	sfs_buf_puts(out, escapes ? "$'" : "'");
	for (; *word; word++) {
		if (escapes && *word != ' ' && !strchr(PLAIN_CHARACTERS, *word))
			sfs_buf_printf(out, "\\%03o", (unsigned char)*word);
		else if (*word == '\'')
			sfs_buf_puts(out, "'\\''");
		else
			sfs_buf_putc(out, *word);
	}
	sfs_buf_putc(out, '\'');
}

int sfs_confirm(const char *question)
{
	char line[DEFAULT_COLUMNS];

	sfs_flush();
	fprintf(stderr, "%s [y/N] ", question);

	const bool has_answer = fgets(line, sizeof(line), stdin);
	const struct sfs_str answer = sfs_str_trim(sfs_str(has_answer ? line : ""));

	if (!has_answer || !isatty(STDIN_FILENO))
		fputc('\n', stderr);
	if (sfs_str_is_nocase(answer, "y") || sfs_str_is_nocase(answer, "yes"))
		return 0;
	return sfs_fail(ECANCELED, "nothing was changed%s", has_answer ? "" : "; --yes goes ahead");
}

void sfs_say(const char *format, ...)
{
	struct sfs_buf text = { 0 };
	struct sfs_buf shown = { 0 };
	va_list args;

	va_start(args, format);
	sfs_buf_vprintf(&text, format, args);
	va_end(args);
	sfs_utf8_add_visible(&shown, sfs_buf_str(&text));
	fprintf(stderr, "sesfs: %s\n", sfs_buf_str(&shown).data);
	sfs_buf_release(&shown);
	sfs_buf_release(&text);
}

void sfs_say_each(const char *prefix, const struct sfs_strings *sentences)
{
	SFS_EACH (sentence, sentences)
		sfs_say("%s%s", prefix, *sentence);
}

void sfs_say_waiting(const char *holder)
{
	sfs_say("waiting for %s", holder);
}

void sfs_add_cell(struct sfs_buf *out, const char *text, size_t columns)
{
	const size_t used = sfs_utf8_add_line(out, sfs_str(text), columns);

	sfs_buf_printf(out, "%*s", (int)(columns - used), "");
}

struct sfs_word sfs_age(sfs_time time)
{
	static const struct {
		const char *name;
		int64_t seconds;
	} units[] = { { "year", 365 * 86400 }, { "month", 30 * 86400 }, { "week", 7 * 86400 },
		      { "day", 86400 },	       { "hour", 3600 },	{ "minute", 60 } };
	const int64_t seconds = (sfs_now() - time) / SFS_SECOND;
	struct sfs_word age = { "just now" };

	for (size_t i = 0; i < SFS_COUNT(units); i++) {
		const int64_t count = seconds / units[i].seconds;

		if (count > 0) {
			snprintf(age.text, sizeof(age.text), "%" PRId64 " %s%s ago", count,
				 units[i].name, sfs_plural((uint64_t)count));
			break;
		}
	}
	return age;
}

void sfs_show_progress(void *label, size_t done, size_t total)
{
	static int64_t last_drawn; /* guarded by stderr's lock */
	static bool is_shown;
	const int64_t now = sfs_ticks();

	flockfile(stderr);
	if (!last_drawn)
		last_drawn = now; /* quick work shows nothing */
	if (done >= total) {
		fputs(is_shown ? "\r\033[K" : "", stderr);
		is_shown = false;
	} else if (now - last_drawn >= REDRAW_MS && isatty(STDERR_FILENO)) {
		const int filled = (int)(done * BAR_COLUMNS / total);

		fprintf(stderr, "\r%s [%.*s%*s] %zu/%zu\033[K", (const char *)label, filled,
			"##############################", BAR_COLUMNS - filled, "", done, total);
		last_drawn = now;
		is_shown = true;
	}
	funlockfile(stderr);
}
