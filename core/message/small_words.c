#include "core/message/small_words.h"

enum {
	LONGEST = 6
};

static const char words[] =
	" a about after again ah all also am an and any are as at be been being but by can cant "
	"could did didnt do does doesnt dont for from had has have hello here hey hi hmm how i id"
	" if im in into is isnt it its ive just let lets me my no nope not now of oh ok okay on "
	"one or our please s should so some sure t than thank thanks that thats the their them "
	"then there these they this those to up us very was we were what whats when where which "
	"who why will with would yeah yep yes you your ";

bool sfs_is_small_word(struct sfs_str word)
{
	char spaced[LONGEST + 2] = " ";

	if (!word.len || word.len > LONGEST)
		return false;
	memcpy(spaced + 1, word.data, word.len);
	spaced[word.len + 1] = ' ';
	return memmem(words, sizeof(words), spaced, word.len + 2) != NULL;
}
