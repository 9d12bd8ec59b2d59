#include "core/base/json_template.h"

#include <stdarg.h>

/* Takes one conversion off `*rest` and adds its value. False if there is none to add. */
static bool add_value(struct sfs_buf *out, struct sfs_str *rest, va_list *args)
{
	if (sfs_str_take(rest, "%.*s")) {
		const size_t len = (size_t)va_arg(*args, int);

		sfs_json_add_str(out, (struct sfs_str){ va_arg(*args, const char *), len });
	} else if (sfs_str_take(rest, "%d")) {
		sfs_buf_puts(out, va_arg(*args, int) ? "true" : "false");
	} else if (sfs_str_take(rest, "%jd")) {
		sfs_buf_printf(out, "%jd", va_arg(*args, intmax_t));
	} else if (sfs_str_take(rest, "%ju")) {
		sfs_buf_printf(out, "%ju", va_arg(*args, uintmax_t));
	} else {
		const bool is_raw = sfs_str_take(rest, "%-s");

		if (!is_raw && !sfs_str_take(rest, "%s"))
			abort();

		const bool is_nullable = sfs_str_take(rest, "|null");
		const char *text = va_arg(*args, const char *);

		if (!text && !is_nullable)
			return false;
		if (text && !is_raw)
			sfs_json_add_str(out, sfs_str(text));
		else
			sfs_buf_puts(out, text ? text : "null");
	}
	return true;
}

void sfs_json_printf(struct sfs_buf *out, const char *template, ...)
{
	size_t member = out->len; /* where the one being written starts, with its comma */
	va_list args;

	va_start(args, template);
	if (*template != '}' && *template != ']')
		sfs_json_add_comma(out);
	for (struct sfs_str rest = sfs_str(template); rest.len;) {
		const char c = rest.data[0];

		if (c == '%') {
			if (!add_value(out, &rest, &args))
				sfs_buf_set_len(out, member);
			continue;
		}
		if (c == ',') {
			member = out->len;
			sfs_json_add_comma(out);
		} else {
			sfs_buf_add(out, c == '\'' ? "\"" : &c, 1);
		}
		if (c == '{' || c == '[')
			member = out->len;
		rest = sfs_str_skip(rest, 1);
	}
	va_end(args);
}
