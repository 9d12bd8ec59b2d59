/*
 * make-history DIR SESSIONS BYTES [SEED]: writes a Claude Code history for the benchmark.
 * As in real ones, most of it is not text of the conversation: the fields repeated on every line,
 * signatures, copies of results and of edited files, and records of progress, subagents' among
 * them.
 */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "core/base/error.h"
#include "core/base/file.h"
#include "core/base/json.h"
#include "core/base/parallel.h"

enum {
	VOCABULARY = 60000,
	DRAWS = 1 << 20,
	PROJECTS = 25,
	FILES = 200, /* of a project */
	EDITED_LINES = 12,
	SUBAGENT_MESSAGES = 40,
	SUBAGENTS_MAX = 20, /* in one session */
	FLUSH_SIZE = 1 << 20,
	TEXT_MAX = 200000,
	FIRST_DAY = 20000, /* since 1970 */
	DAYS = 365,
};

/* What the benchmark looks for. One text in about two thousand has it. */
static const char needle[] = " EADDRINUSE: permission denied, timed out after 30 s ";

/* The commonest words, since a search for such words is the slowest. */
static const char commonest[] =
	"the to a is in and of not for if err that it with this test file return be on as error "
	"we from are string should time when but or nil func by now new out all use add path has "
	"will can";

struct history {
	const char *dir;
	uint64_t sessions, bytes, seed;
	struct sfs_strings words;
	uint16_t draws[DRAWS]; /* indexes of words, each as often as Zipf's law says */
	atomic_bool failed;
};

struct writer {
	const struct history *history;
	uint64_t random;
	struct sfs_word session, parent, uuid, call;
	unsigned project, subagents;
	sfs_time time;
	struct sfs_buf out, text;

	/* The file that the session is at work on. */
	unsigned file_number;
	struct sfs_buf file;
};

static uint64_t next(uint64_t *state)
{
	*state = *state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
	return *state >> 32;
}

static double uniform(uint64_t *state)
{
	return ((double)next(state) + 0.5) / 4294967296.0;
}

static bool chance(struct writer *writer, double probability)
{
	return uniform(&writer->random) < probability;
}

/* Log-normal, as the sizes of real messages and sessions are. */
static double skewed(uint64_t *state, double mean, double spread)
{
	const double radius = sqrt(-2 * log(uniform(state)));

	return mean * exp(spread * radius * cos(2 * M_PI * uniform(state)) - spread * spread / 2);
}

static void make_vocabulary(struct history *history)
{
	static const char *const sounds[] = { "t",  "n",  "s",	"r",  "l", "d", "c",  "m",
					      "p",  "f",  "g",	"b",  "v", "w", "th", "st",
					      "ch", "pr", "tr", "sh", "k", "h", "x",  "q" };
	static const char *const vowels[] = { "e", "a", "i", "o", "u", "ou", "ea", "y" };
	uint64_t state = history->seed;

	for (struct sfs_str rest = sfs_str(commonest), word; sfs_str_split(&rest, ' ', &word);)
		sfs_strings_adopt(&history->words, sfs_strndup(word.data, word.len));
	for (size_t rank = history->words.count; rank < VOCABULARY; rank++) {
		struct sfs_buf word = { 0 };

		for (size_t rest = rank + 1; rest; rest /= 30) {
			sfs_buf_puts(&word, sounds[next(&state) % SFS_COUNT(sounds)]);
			sfs_buf_puts(&word, vowels[next(&state) % SFS_COUNT(vowels)]);
		}
		sfs_buf_puts(&word, rank % 97 == 96 ? "é" : rank % 499 == 498 ? "検索" : "");
		sfs_strings_adopt(&history->words, sfs_buf_detach(&word));
	}
	for (size_t i = 0; i < DRAWS; i++)
		history->draws[i] = (uint16_t)(pow(VOCABULARY, uniform(&state)) - 1);
}

static void add_word(struct writer *writer)
{
	const struct history *history = writer->history;

	sfs_buf_puts(&writer->text,
		     history->words.items[history->draws[next(&writer->random) % DRAWS]]);
}

/* Prose, or else code with its paths, numbers, quotes and short lines. */
static void make_text(struct writer *writer, double mean, bool is_code)
{
	static const char *const joints[2][16] = {
		{ " ", " ", " ", " ", " ", " ", " ", " ", " ", " ", " ", " ", " ", ", ", ". ",
		  ".\n" },
		{ " ", " ", " ", " ", "_", "", ".", "/", "(", ")\n\t", " = \"", "\", ", ";\n    ",
		  ": ", " {\n\t\t", "\n        " },
	};
	const double wanted = skewed(&writer->random, mean, 1.3);
	const size_t len = (size_t)SFS_MIN(wanted, TEXT_MAX);

	sfs_buf_clear(&writer->text);
	for (add_word(writer); writer->text.len < len; add_word(writer)) {
		const uint64_t roll = next(&writer->random);

		sfs_buf_puts(&writer->text, joints[is_code][roll % 16]);
		if (is_code && roll / 16 % 400 == 0)
			sfs_buf_printf(&writer->text, "%08" PRIx64 " ", next(&writer->random));
		else if (is_code && roll / 16 % 20 == 1)
			sfs_buf_printf(&writer->text, "%" PRIu64 " ", next(&writer->random) % 900);
	}
	if (chance(writer, 0.0005))
		sfs_buf_puts(&writer->text, needle);
}

/* Adds `before`, and a new text as a JSON string. */
static void add_text(struct writer *writer, const char *before, double mean, bool is_code)
{
	make_text(writer, mean, is_code);
	sfs_buf_puts(&writer->out, before);
	sfs_json_add_str(&writer->out, sfs_buf_str(&writer->text));
}

static void add_base64(struct writer *writer, const char *before, double mean)
{
	static const char digits[] =
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
	const size_t len = ((size_t)skewed(&writer->random, mean, 0.7) / 4 + 1) * 4;

	sfs_buf_printf(&writer->out, "%s\"", before);

	char *end = sfs_buf_reserve(&writer->out, len);

	for (size_t i = 0; i < len; i++)
		end[i] = digits[next(&writer->random) % 64];
	sfs_buf_set_len(&writer->out, writer->out.len + len);
	sfs_buf_putc(&writer->out, '"');
}

static struct sfs_word make_uuid(struct writer *writer)
{
	const uint64_t a = next(&writer->random);
	const uint64_t b = next(&writer->random);
	const uint64_t c = next(&writer->random);
	struct sfs_word uuid;

	snprintf(uuid.text, sizeof(uuid.text), "%08x-%04x-4%03x-a%03x-%04x%08x", (unsigned)a,
		 (unsigned)b & 0xffff, (unsigned)b >> 20, (unsigned)c & 0xfff, (unsigned)c >> 16,
		 (unsigned)next(&writer->random));
	return uuid;
}

static void begin_record(struct writer *writer, const char *type)
{
	writer->parent = writer->uuid;
	writer->uuid = make_uuid(writer);
	writer->time += (sfs_time)skewed(&writer->random, 4000, 1);
	sfs_buf_printf(&writer->out,
		       "{\"parentUuid\":%s%s%s,\"isSidechain\":false,\"userType\":\"external\","
		       "\"cwd\":\"/srv/projects/project-%u\",\"sessionId\":\"%s\","
		       "\"version\":\"2.1.19\",\"gitBranch\":\"main\",\"type\":\"%s\","
		       "\"uuid\":\"%s\",\"timestamp\":\"%s\",",
		       *writer->parent.text ? "\"" : "null", writer->parent.text,
		       *writer->parent.text ? "\"" : "", writer->project, writer->session.text,
		       type, writer->uuid.text, sfs_time_millis(writer->time).text);
}

static void write_prompt(struct writer *writer, bool may_have_image)
{
	begin_record(writer, "user");
	add_text(writer,
		 "\"message\":{\"role\":\"user\",\"content\":[{\"type\":\"text\",\"text\":", 300,
		 false);
	if (may_have_image && chance(writer, 0.001)) {
		add_base64(writer,
			   "},{\"type\":\"image\",\"source\":{\"type\":\"base64\","
			   "\"media_type\":\"image/png\",\"data\":",
			   400000);
		sfs_buf_putc(&writer->out, '}');
	}
	sfs_buf_puts(&writer->out, "}]}}\n");
}

/* Each block of a reply is a line of its own, and repeats the usage. */
static void begin_block(struct writer *writer, const char *type)
{
	begin_record(writer, "assistant");
	sfs_buf_printf(&writer->out,
		       "\"requestId\":\"req_%s\",\"message\":{\"model\":\"model-%u\","
		       "\"id\":\"msg_%s\",\"type\":\"message\",\"role\":\"assistant\","
		       "\"stop_reason\":null,\"stop_sequence\":null,\"usage\":{\"input_tokens\":8,"
		       "\"cache_creation_input_tokens\":900,\"cache_read_input_tokens\":40000,"
		       "\"cache_creation\":{\"ephemeral_5m_input_tokens\":900,"
		       "\"ephemeral_1h_input_tokens\":0},\"output_tokens\":120,"
		       "\"service_tier\":\"standard\"},\"content\":[{\"type\":\"%s\",",
		       writer->call.text, writer->project % 3, writer->call.text, type);
}

static void end_block(struct writer *writer)
{
	sfs_buf_puts(&writer->out, "}]}}\n");
}

static void begin_call(struct writer *writer, const char *tool)
{
	begin_block(writer, "tool_use");
	sfs_buf_printf(&writer->out, "\"id\":\"toolu_%s\",\"name\":\"%s\",\"input\":{",
		       writer->call.text, tool);
}

/* Ends the call, and writes its result as far as the members of `toolUseResult`. */
static void begin_result(struct writer *writer, double mean)
{
	sfs_buf_putc(&writer->out, '}');
	end_block(writer);
	while (chance(writer, 0.55)) {
		begin_record(writer, "progress");
		add_text(writer, "\"data\":{\"type\":\"bash_progress\",\"output\":", 400, true);
		sfs_buf_printf(&writer->out, "},\"toolUseID\":\"toolu_%s\"}\n", writer->call.text);
	}
	begin_record(writer, "user");
	sfs_buf_printf(&writer->out,
		       "\"message\":{\"role\":\"user\",\"content\":[{\"type\":\"tool_result\","
		       "\"tool_use_id\":\"toolu_%s\",",
		       writer->call.text);
	add_text(writer, "\"content\":", mean, true);
	sfs_buf_puts(&writer->out, "}]},\"toolUseResult\":{");
}

static void write_command(struct writer *writer, bool may_be_large)
{
	begin_call(writer, "Bash");
	add_text(writer, "\"command\":", 120, true);
	add_text(writer, ",\"description\":", 30, false);
	begin_result(writer, may_be_large ? 3000 : 100);
	sfs_json_put_str(&writer->out, "stdout", sfs_buf_str(&writer->text));
	sfs_buf_puts(&writer->out, "}}\n");
}

static void put_hunk(struct sfs_buf *out, struct sfs_str old, struct sfs_str new)
{
	const struct sfs_str sides[] = { old, new };

	sfs_buf_puts(out, ",\"structuredPatch\":[{\"lines\":[");
	for (size_t side = 0; side < SFS_COUNT(sides); side++) {
		for (struct sfs_str rest = sides[side], line; sfs_str_split(&rest, '\n', &line);) {
			char *marked = sfs_sprintf("%c%.*s", "-+"[side], SFS_STR_ARG(line));

			sfs_json_add_comma(out);
			sfs_json_add_str(out, sfs_str(marked));
			free(marked);
		}
	}
	sfs_buf_puts(out, "]}]");
}

/* Some whole lines of the file, from a random place. */
static struct sfs_str pick_lines(struct writer *writer)
{
	struct sfs_str rest =
		sfs_str_skip(sfs_buf_str(&writer->file), next(&writer->random) % writer->file.len);
	struct sfs_str line;

	sfs_str_split(&rest, '\n', &line);

	const struct sfs_str start = rest.len ? rest : sfs_buf_str(&writer->file);

	rest = start;
	for (int left = EDITED_LINES; left && sfs_str_split(&rest, '\n', &line);)
		left--;
	return sfs_str_head(start, start.len - rest.len);
}

static void write_edit(struct writer *writer)
{
	struct sfs_buf after = { 0 };

	if (!writer->file.len || chance(writer, 0.3)) {
		writer->file_number = (unsigned)(next(&writer->random) % FILES);
		make_text(writer, 23000, true);
		sfs_buf_clear(&writer->file);
		sfs_buf_printf(&writer->file, "%s\n", writer->text.data);
	}

	const struct sfs_str old = pick_lines(writer);
	const size_t start = (size_t)(old.data - writer->file.data);

	make_text(writer, 750, true);
	sfs_buf_add(&after, writer->file.data, start);
	sfs_buf_printf(&after, "%s\n%s", writer->text.data, old.data + old.len);

	const struct sfs_str new = { after.data + start, writer->text.len + 1 };

	begin_call(writer, "Edit");
	sfs_buf_printf(&writer->out, "\"file_path\":\"/srv/projects/project-%u/src/part-%u.c\"",
		       writer->project, writer->file_number);
	sfs_json_put_str(&writer->out, "old_string", old);
	sfs_json_put_str(&writer->out, "new_string", new);
	begin_result(writer, 600);
	sfs_json_put_str(&writer->out, "oldString", old);
	sfs_json_put_str(&writer->out, "newString", new);
	sfs_json_put_str(&writer->out, "originalFile", sfs_buf_str(&writer->file));
	put_hunk(&writer->out, old, new);
	sfs_buf_puts(&writer->out, "}}\n");
	sfs_buf_release(&writer->file);
	writer->file = after;
}

/* A subagent's messages stand inside records of progress, each with a copy of its task. */
static void write_subagent(struct writer *writer)
{
	const struct sfs_word id = make_uuid(writer);

	for (unsigned turn = 0; turn < SUBAGENT_MESSAGES; turn++) {
		const char *role = turn % 2 ? "assistant" : "user";

		begin_record(writer, "progress");
		sfs_buf_printf(&writer->out,
			       "\"data\":{\"type\":\"agent_progress\",\"agentId\":\"a%.8s\"",
			       id.text);
		add_text(writer, ",\"prompt\":", 4000, false);
		sfs_buf_printf(&writer->out,
			       ",\"message\":{\"type\":\"%s\",\"uuid\":\"%s\",\"message\":{"
			       "\"role\":\"%s\",",
			       role, make_uuid(writer).text, role);
		add_text(writer, "\"content\":", 2800, true);
		sfs_buf_puts(&writer->out, "}}}}\n");
	}
}

static void write_reply(struct writer *writer, bool calls)
{
	writer->call = make_uuid(writer);
	if (chance(writer, 0.4)) {
		begin_block(writer, "thinking");
		add_text(writer, "\"thinking\":", 350, false);
		add_base64(writer, ",\"signature\":", 900);
		end_block(writer);
	}
	if (!calls || chance(writer, 0.4)) {
		begin_block(writer, "text");
		add_text(writer, "\"text\":", calls ? 120 : 700, false);
		end_block(writer);
	}
}

static int write_turns(struct writer *writer, int fd, uint64_t size)
{
	const bool is_large = size > TEXT_MAX;
	uint64_t written = 0;
	int err = 0;

	while (!err && written < size) {
		write_prompt(writer, is_large);
		while (written + writer->out.len < size && chance(writer, 0.88)) {
			write_reply(writer, true);
			if (is_large && chance(writer, 0.21))
				write_edit(writer);
			else
				write_command(writer, is_large);
			if (is_large && chance(writer, 0.008) &&
			    writer->subagents++ < SUBAGENTS_MAX)
				write_subagent(writer);
		}
		write_reply(writer, false);
		if (writer->out.len >= FLUSH_SIZE || written + writer->out.len >= size) {
			err = sfs_write_at(fd, written, sfs_buf_str(&writer->out));
			written += writer->out.len;
			sfs_buf_clear(&writer->out);
		}
	}
	return err;
}

static double weight_of(const struct history *history, size_t index)
{
	uint64_t state = sfs_hash_number(history->seed, index);

	return skewed(&state, 1, 1);
}

struct plan {
	struct history *history;
	double weights;
};

static void write_session(void *context, size_t index)
{
	const struct plan *plan = context;
	struct history *history = plan->history;
	struct writer writer = { history, sfs_hash_number(~history->seed, index) };

	writer.session = make_uuid(&writer);
	writer.project = (unsigned)(next(&writer.random) % PROJECTS);
	writer.time = (FIRST_DAY + (sfs_time)(next(&writer.random) % DAYS)) * SFS_DAY;

	char *path = sfs_sprintf("%s/projects/-srv-projects-project-%u/%s.jsonl", history->dir,
				 writer.project, writer.session.text);
	int err = sfs_make_parent(path, false);
	FILE *file = err ? NULL : fopen(path, "we");

	if (file)
		err = write_turns(&writer, fileno(file),
				  (uint64_t)((double)history->bytes * weight_of(history, index) /
					     plan->weights) +
					  1);
	if (!err && !file)
		err = sfs_fail_errno("cannot write");
	if (file)
		fclose(file);
	if (err && !atomic_exchange(&history->failed, true))
		fprintf(stderr, "make-history: %s: %s\n", path, sfs_error_text(err));
	sfs_buf_release(&writer.out);
	sfs_buf_release(&writer.text);
	sfs_buf_release(&writer.file);
	free(path);
}

int main(int argc, char **argv)
{
	static struct history history = { .seed = 1 };
	struct plan plan = { &history };

	if (argc < 4 || argc > 5 || !sfs_str_to_number(sfs_str(argv[2]), &history.sessions) ||
	    !sfs_str_to_number(sfs_str(argv[3]), &history.bytes) ||
	    (argc == 5 && !sfs_str_to_number(sfs_str(argv[4]), &history.seed))) {
		fputs("usage: make-history DIR SESSIONS BYTES [SEED]\n", stderr);
		return 2;
	}
	history.dir = argv[1];
	make_vocabulary(&history);
	for (size_t i = 0; i < history.sessions; i++)
		plan.weights += weight_of(&history, i);
	sfs_parallel(history.sessions, write_session, &plan);
	sfs_strings_release(&history.words);
	return atomic_load(&history.failed);
}
