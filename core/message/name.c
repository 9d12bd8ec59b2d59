#include "core/message/name.h"

#include <utf8proc.h>

#include "core/base/utf8.h"
#include "core/message/small_words.h"

enum {
	PROMPT_COLUMNS = 120,
	PROMPT_BYTES = 1024,
	HEADING_LINES = 4, /* a pasted plan has its heading among so many */
	NAME_WORDS = 6,
	NAME_CHARACTERS = 40,
	TELLING_WORDS = 2, /* fewer say nothing */
	UUID_LEN = 36,
	UUID_VERSION_AT = 14,
};

/* How people open a request, as add_words() spells it. */
static const char *const fillers[] = {
	"-hi",
	"-hey",
	"-hello",
	"-ok",
	"-okay",
	"-so",
	"-now",
	"-well",
	"-right-now",
	"-alright",
	"-hmm",
	"-oh",
	"-yes",
	"-yeah",
	"-thanks",
	"-and",
	"-also",
	"-claude",
	"-please",
	"-just",
	"-quickly",
	"-can-you",
	"-can-we",
	"-could-you",
	"-could-we",
	"-would-you",
	"-will-you",
	"-shall-we",
	"-lets",
	"-let-us",
	"-help-me",
	"-i-want-you-to",
	"-i-want-to",
	"-i-want",
	"-i-need-you-to",
	"-i-need-to",
	"-i-need",
	"-we-need-to",
	"-we-want-to",
	"-id-like-you-to",
	"-id-like-to",
	"-i-would-like-you-to",
	"-i-would-like-to",
	"-i-think",
	"-i-wonder-if",
	"-i-noticed",
	"-i-feel-like",
	"-it-looks-like",
	"-looks-like",
	"-it-seems",
	"-take-a-look-at",
	"-take-a-look",
	"-have-a-look-at",
	"-look-at",
	"-look-into",
	"-tell-me",
	"-we-have",
	"-i-have",
	"-there-is",
	"-theres",
	"-that",
	"-the",
	"-a",
	"-an",
	"-implement-the-following-plan",
	"-implementation-plan",
	"-again",
	"-this-is",
	"-need-to",
	"-need",
	"-i-just",
	"-i-am",
	"-im",
	"-i",
	"-give-me",
	"-we-were",
	"-we-are",
	"-plan",
};

static bool is_word_character(int32_t character)
{
	const utf8proc_category_t category = utf8proc_category(character);

	/* Letters, marks and numbers are adjacent in the enumeration. */
	return category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_NO;
}

/* Adds "-word" for each word. */
static void add_words(struct sfs_buf *out, struct sfs_str text)
{
	for (bool in_word = false; text.len;) {
		const int32_t character = sfs_utf8_take(&text);
		const bool goes_on = character >= 0 && is_word_character(character);

		if (character == '\'' || character == 0x2019)
			continue;
		if (goes_on && !in_word)
			sfs_buf_putc(out, '-');
		if (goes_on)
			sfs_utf8_add(out, utf8proc_tolower(character));
		in_word = goes_on;
	}
}

/* Takes one "-word" off `*words`, and gives it without its dash. */
static struct sfs_str take_word(struct sfs_str *words)
{
	const struct sfs_str rest = sfs_str_skip(*words, 1);
	const char *dash = rest.len ? memchr(rest.data, '-', rest.len) : NULL;
	const struct sfs_str word =
		sfs_str_head(rest, dash ? (size_t)(dash - rest.data) : rest.len);

	*words = sfs_str_skip(rest, word.len);
	return word;
}

/* As many of `words` as a name has room for. A first word that is too long is cut. */
static struct sfs_str first_words(struct sfs_str words)
{
	struct sfs_str rest = words;
	size_t word_start = 0;

	for (size_t count = 0, characters = 0; rest.len; characters++) {
		const size_t at = words.len - rest.len;

		if (sfs_utf8_take(&rest) == '-') {
			word_start = at;
			count++;
		}
		if (count > NAME_WORDS || characters == NAME_CHARACTERS)
			return sfs_str_head(words, word_start ? word_start : at);
	}
	return words;
}

/* Of a link or a path only the end tells anything: "pull 255", "main.c". */
static struct sfs_str telling_end(struct sfs_str chunk)
{
	if (sfs_str_count(chunk, '/') < 2)
		return chunk;

	const char *mark =
		sfs_str_contains(chunk, "://") ? memchr(chunk.data, '#', chunk.len) : NULL;

	chunk = mark ? sfs_str_head(chunk, (size_t)(mark - chunk.data)) : chunk;
	sfs_str_take_end(&chunk, "/");

	const char *slash = memrchr(chunk.data, '/', chunk.len);
	const size_t last = slash ? (size_t)(slash - chunk.data) : 0;

	if (sfs_str_span(sfs_str_skip(chunk, last + 1), SFS_DIGITS))
		slash = memrchr(chunk.data, '/', last);
	return slash ? sfs_str_skip(chunk, (size_t)(slash - chunk.data)) : chunk;
}

static void add_telling_words(struct sfs_buf *out, struct sfs_str text)
{
	for (struct sfs_str line; sfs_str_split(&text, '\n', &line);)
		for (struct sfs_str chunk; sfs_str_split(&line, ' ', &chunk);)
			if (!sfs_str_starts(chunk, "```"))
				add_words(out, telling_end(chunk));
}

static struct sfs_str without_filler(struct sfs_str words)
{
	for (size_t i = 0; i < SFS_COUNT(fillers); i++) {
		struct sfs_str rest = words;

		if (sfs_str_take(&rest, fillers[i]) && (!rest.len || rest.data[0] == '-'))
			return without_filler(rest);
	}
	return words;
}

/* Where a name is cut short, it does not end on a word that leads nowhere. */
static struct sfs_str without_loose_end(struct sfs_str words)
{
	size_t end = 0;

	for (struct sfs_str rest = words; rest.len;)
		if (!sfs_is_small_word(take_word(&rest)))
			end = words.len - rest.len;
	return end ? sfs_str_head(words, end) : words;
}

/* Words with which people lead up to their subject. */
static bool is_vague(struct sfs_str word)
{
	static const char *const words[] = { "additional", "confirm",  "currently", "during",
					     "error",	   "fairly",   "feedback",  "few",
					     "following",  "get",      "getting",   "got",
					     "having",	   "issue",    "make",	    "more",
					     "problem",	   "problems", "question",  "something",
					     "start",	   "thing",    "things",    "through",
					     "tried",	   "trying",   "use",	    "want",
					     "way",	   "working",  NULL };

	return sfs_str_is_any(word, words) || sfs_is_small_word(word);
}

/* Scripts without blanks between their words count by the character. */
static size_t count_telling(struct sfs_str words)
{
	size_t count = 0;

	while (words.len) {
		struct sfs_str word = take_word(&words);
		size_t wide = 0;

		count += !is_vague(word);
		while (word.len)
			count += utf8proc_charwidth(sfs_utf8_take(&word)) > 1 && ++wide > 2;
	}
	return count;
}

/* Passes over a start that says nothing, as "got this error", if what follows says more. */
static struct sfs_str from_subject(struct sfs_str words)
{
	if (count_telling(first_words(words)) >= TELLING_WORDS)
		return words;
	for (struct sfs_str rest = words; rest.len;) {
		const struct sfs_str from = rest;

		if (!is_vague(take_word(&rest)) &&
		    count_telling(first_words(from)) >= TELLING_WORDS)
			return from;
	}
	return words;
}

/* The heading of a pasted plan, or else nothing. */
static struct sfs_str heading_of(struct sfs_str text)
{
	struct sfs_str line;

	for (int left = HEADING_LINES; left && sfs_str_split(&text, '\n', &line);) {
		if (sfs_str_starts(line, "```"))
			break;
		if (sfs_str_take(&line, "# ") ||
		    (left == HEADING_LINES - 1 && sfs_str_take(&line, "## "))) {
			line = sfs_str_trim(line);
			if (!sfs_str_take_end(&line, " Implementation Plan"))
				sfs_str_take_end(&line, " Plan");
			return line;
		}
		left -= sfs_str_trim(line).len > 0;
	}
	return SFS_STR("");
}

/* Makes `text` the topic if it is a better one, and says whether it has reached `rank`. */
static bool offer_topic(struct sfs_meta *meta, struct sfs_str text, enum sfs_topic_rank rank)
{
	struct sfs_buf all = { 0 };

	add_telling_words(&all, sfs_utf8_clip(text, PROMPT_BYTES));

	const struct sfs_str words = from_subject(without_filler(sfs_buf_str(&all)));
	struct sfs_str topic = first_words(words.len ? words : sfs_buf_str(&all));
	const size_t telling = count_telling(words.len ? topic : words);

	if (topic.len < words.len)
		topic = without_loose_end(topic);
	if (telling < (rank == SFS_TOPIC_TITLE ? 1 : TELLING_WORDS))
		rank = SFS_MIN(rank, telling ? SFS_TOPIC_WORD : SFS_TOPIC_FILLER);
	if (topic.len && rank > meta->topic_rank) {
		free(meta->topic);
		meta->topic = sfs_strndup(topic.data + 1, topic.len - 1);
		meta->topic_rank = (uint8_t)rank;
	}
	sfs_buf_release(&all);
	return rank >= SFS_TOPIC_PROMPT;
}

/* The length of "/model" in "/model opus" or of "!" in "!ls"; 0 for "/usr/bin/cc fails". */
static size_t command_len(struct sfs_str text)
{
	size_t len = 1;

	if (!sfs_str_starts(text, "/"))
		return sfs_str_starts(text, "!") && !sfs_str_starts(text, "![");
	for (; len < text.len && text.data[len] != ' ' && text.data[len] != '\n'; len++)
		if (text.data[len] == '/')
			return 0;
	return len;
}

/* These only steer the agent's program. */
static bool is_housekeeping(struct sfs_str command)
{
	static const char *const commands[] = {
		"!",	   "/clear",  "/compact",     "/config", "/context", "/cost",
		"/effort", "/exit",   "/help",	      "/ide",	 "/login",   "/mcp",
		"/model",  "/new",    "/permissions", "/plugin", "/quit",    "/rename",
		"/resume", "/skills", "/status",      "/usage",	 NULL
	};

	return sfs_str_is_any(command, commands);
}

void sfs_meta_note_words(struct sfs_meta *meta, struct sfs_str words)
{
	if (meta->first_prompt && meta->topic_rank >= SFS_TOPIC_PROMPT)
		return;
	words = sfs_utf8_clip(sfs_str_trim(words), PROMPT_BYTES);

	const struct sfs_str command = sfs_str_head(words, command_len(words));
	const struct sfs_str arguments = sfs_str_skip(words, command.len);
	struct sfs_buf line = { 0 };

	if (is_housekeeping(command))
		return;
	if (!meta->first_prompt && arguments.len) {
		sfs_utf8_add_line(&line, words, PROMPT_COLUMNS);
		meta->first_prompt = sfs_buf_detach(&line);
	}
	if (!offer_topic(meta, heading_of(words), SFS_TOPIC_PROMPT) &&
	    !offer_topic(meta, arguments, SFS_TOPIC_PROMPT))
		offer_topic(meta, words, arguments.len ? SFS_TOPIC_PROMPT : SFS_TOPIC_COMMAND);
}

/* Words with which people answer a proposal. */
static bool is_assent(struct sfs_str word)
{
	static const char *const words[] = {
		"agree",   "agreed", "ahead",	"alright",   "apply",  "approach", "approved",
		"awesome", "carry",  "change",	"changes",   "commit", "continue", "cool",
		"correct", "done",   "exactly", "execute",   "fine",   "first",	   "fix",
		"go",	   "good",   "great",	"implement", "keep",   "going",	   "lets",
		"lgtm",	   "looks",  "makes",	"next",	     "nice",   "ok",	   "okay",
		"one",	   "option", "perfect", "plan",	     "please", "proceed",  "push",
		"right",   "second", "sense",	"sounds",    "step",   "sure",	   "thank",
		"thanks",  "try",    "yea",	"yeah",	     "yep",    "yes",	   "yup",
		NULL
	};

	return word.len < 2 || sfs_str_span(word, SFS_DIGITS) == word.len ||
	       sfs_str_is_any(word, words);
}

bool sfs_words_ask(struct sfs_str words)
{
	struct sfs_buf all = { 0 };
	struct sfs_buf rest = { 0 };

	words = sfs_utf8_clip(sfs_str_trim(words), PROMPT_BYTES);
	if (!is_housekeeping(sfs_str_head(words, command_len(words))))
		add_words(&all, words);
	for (struct sfs_str left = sfs_buf_str(&all); left.len;) {
		const struct sfs_str word = take_word(&left);

		if (!is_assent(word))
			sfs_buf_printf(&rest, "-%.*s", SFS_STR_ARG(word));
	}

	const bool asks = count_telling(sfs_buf_str(&rest)) >= TELLING_WORDS;

	sfs_buf_release(&all);
	sfs_buf_release(&rest);
	return asks;
}

void sfs_meta_note_title(struct sfs_meta *meta)
{
	if (meta->title && meta->topic_rank < SFS_TOPIC_TITLE)
		offer_topic(meta, sfs_str(meta->title), SFS_TOPIC_TITLE);
}

/* Part of the id where a part is random, so that people can match the two; else a hash of it. */
uint64_t sfs_name_suffix(const char *id)
{
	const struct sfs_str text = sfs_str(id);
	const bool is_uuid = text.len == UUID_LEN && id[SFS_SUFFIX_DIGITS] == '-';
	const bool starts_with_time = is_uuid && id[UUID_VERSION_AT] == '7' && id[0] == '0';
	const struct sfs_str part = starts_with_time
					    ? sfs_str_skip(text, text.len - SFS_SUFFIX_DIGITS)
					    : sfs_str_head(text, SFS_SUFFIX_DIGITS);
	uint64_t digits;

	return is_uuid && sfs_hex_parse(part, SFS_SUFFIX_DIGITS, &digits) ? digits
									  : sfs_hash(0, text);
}

static char *name_from(const struct sfs_meta *meta, const char *text)
{
	struct sfs_buf all = { 0 };

	add_words(&all, sfs_str(text));

	const struct sfs_str words =
		all.len ? first_words(sfs_buf_str(&all)) : SFS_STR("-untitled");
	char *name = sfs_sprintf("%s%.*s-%s", sfs_time_date(meta->created).text, SFS_STR_ARG(words),
				 sfs_hex(sfs_name_suffix(meta->id), SFS_SUFFIX_DIGITS).text);

	sfs_buf_release(&all);
	return name;
}

char *sfs_meta_default_name(const struct sfs_meta *meta)
{
	return name_from(meta, meta->topic);
}

char *sfs_meta_former_name(const struct sfs_meta *meta)
{
	return name_from(meta, meta->first_prompt);
}
