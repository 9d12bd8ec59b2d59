#include "core/base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum {
	SENTENCE_MAX = 2048
};

static _Thread_local char last_sentence[SENTENCE_MAX];
static _Thread_local int last_code;

SFS_PRINTF(3, 0)
static void set_sentence(int code, const char *cause, const char *format, va_list args)
{
	char sentence[SENTENCE_MAX];
	int len = vsnprintf(sentence, sizeof(sentence), format, args);

	if (cause && len >= 0 && len < SENTENCE_MAX)
		snprintf(sentence + len, sizeof(sentence) - (size_t)len, ": %s", cause);
	memcpy(last_sentence, sentence, strlen(sentence) + 1);
	last_code = code;
}

void sfs_error_set(int code, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	set_sentence(code, NULL, format, args);
	va_end(args);
}

int sfs_fail_errno(const char *format, ...)
{
	const int code = errno > 0 ? errno : EIO;
	va_list args;

	va_start(args, format);
	set_sentence(code, strerror(code), format, args);
	va_end(args);
	return -code;
}

int sfs_fail_within(int err, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	set_sentence(-err, sfs_error_text(err), format, args);
	va_end(args);
	return err;
}

const char *sfs_error_text(int err)
{
	return last_code == -err ? last_sentence : strerror(-err);
}

void sfs_error_clear(void)
{
	last_code = 0;
}
