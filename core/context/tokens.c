#include "core/context/tokens.h"

#include "core/base/utf8.h"
#include "core/context/settings.h"
#include "core/context/todos.h"

enum {
	UNITS_PER_TOKEN = 4,
	WIDE_UNITS = 6
};

/* The scripts Han, Hangul, Hiragana and Katakana, in order. */
static const struct {
	int32_t first, last;
} wide[] = {
	{ 0x1100, 0x11ff },   { 0x2e80, 0x2fd5 },   { 0x3005, 0x3005 }, { 0x3007, 0x3007 },
	{ 0x3021, 0x3029 },   { 0x302e, 0x302f },   { 0x3038, 0x303b }, { 0x3041, 0x3096 },
	{ 0x309d, 0x309f },   { 0x30a1, 0x30fa },   { 0x30fd, 0x30ff }, { 0x3131, 0x318e },
	{ 0x31f0, 0x321e },   { 0x3260, 0x327e },   { 0x32d0, 0x32fe }, { 0x3300, 0x3357 },
	{ 0x3400, 0x4dbf },   { 0x4e00, 0x9fff },   { 0xa960, 0xa97c }, { 0xac00, 0xd7fb },
	{ 0xf900, 0xfad9 },   { 0xff66, 0xff6f },   { 0xff71, 0xff9d }, { 0xffa0, 0xffdc },
	{ 0x1aff0, 0x1b167 }, { 0x20000, 0x323af },
};

static bool is_wide(int32_t character)
{
	for (size_t i = 0; i < SFS_COUNT(wide) && character >= wide[i].first; i++)
		if (character <= wide[i].last)
			return true;
	return false;
}

/* A quarter of a token each: six for a Han, Hangul or kana character, one for any other. */
static uint64_t count_units(struct sfs_str text)
{
	uint64_t units = 0;

	for (;;) {
		const size_t ascii = sfs_ascii_len(text);

		units += ascii;
		if (ascii == text.len)
			return units;
		text = sfs_str_skip(text, ascii);
		units += is_wide(sfs_utf8_take(&text)) ? WIDE_UNITS : 1;
	}
}

uint64_t sfs_text_tokens(struct sfs_str text)
{
	return count_units(text) / UNITS_PER_TOKEN;
}

uint32_t sfs_message_tokens(const struct sfs_message *message)
{
	uint64_t units = count_units(sfs_message_seen(message));

	SFS_EACH (call, &message->calls)
		units += count_units(sfs_str(call->name)) + count_units(sfs_str(call->arguments));
	return (uint32_t)SFS_MAX(units / UNITS_PER_TOKEN, 1);
}

void sfs_context_measure(struct sfs_item *item, const struct sfs_message *message)
{
	item->extent.tokens = sfs_message_tokens(message);
	item->flags |= sfs_settings_flags(message);
	if (sfs_todos_effect(message) != SFS_TODO_NONE)
		item->flags |= SFS_ITEM_SETS_PLAN;
}
