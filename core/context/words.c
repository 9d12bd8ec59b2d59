#include "core/context/words.h"

#include <utf8proc.h>

#include "core/base/utf8.h"

static bool is_blank(int32_t character)
{
	return character == ' ' || (character >= '\t' && character <= '\r') || character == 0xa0 ||
	       character == 0x2028 || character == 0x2029 || character == 0x3000;
}

void sfs_add_collapsed(struct sfs_buf *out, struct sfs_str text, size_t enough)
{
	const size_t start = out->len;

	for (bool after_blank = false; text.len && out->len - start <= enough;) {
		const int32_t character = sfs_utf8_take(&text);

		if (character >= 0 && !is_blank(character)) {
			if (after_blank && out->len > start)
				sfs_buf_putc(out, ' ');
			sfs_utf8_add(out, character);
		}
		after_blank = is_blank(character);
	}
}

void sfs_add_lower(struct sfs_buf *out, struct sfs_str text)
{
	while (text.len) {
		const int32_t character = sfs_utf8_take(&text);

		if (character >= 0)
			sfs_utf8_add(out, utf8proc_tolower(character));
	}
}

bool sfs_mentions(struct sfs_str text, const char *words)
{
	for (struct sfs_str rest = sfs_str(words), word;
	     text.len && sfs_str_split(&rest, '|', &word);)
		if (memmem(text.data, text.len, word.data, word.len))
			return true;
	return false;
}
