/* Finding and reading the conversations of a data export, whichever service it is from. */
#include "tests/support/reading.h"

#include "core/base/limits.h"
#include "core/base/os.h"
#include "core/base/path.h"
#include "core/reader/download_index.h"

#define CHAT(id)       \
	"{'uuid':'" id \
	"','chat_messages':[{'uuid':'m','sender':'human','text':'a {\\'b\\': ] \\\\'}]}"

enum {
	MANY = 400,
	WORDS = 2000 /* in each of the many */
};

static struct sfs_scan scan_of(const char *dir)
{
	struct sfs_scan scan = { .agent = sfs_agent_find(SFS_STR("claude-ai")),
				 .root = scratch(dir) };

	sfs_agent_scan(&scan);
	return scan;
}

/* What a scan skips or finds damaged, joined by newlines. */
static const char *complaints(const char *dir)
{
	struct sfs_scan scan = scan_of(dir);
	struct sfs_buf text = { 0 };

	sfs_problems_add_all(&scan.skipped, &scan.damaged);
	SFS_EACH (problem, &scan.skipped)
		sfs_buf_printf(&text, "%s%s", text.len ? "\n" : "", problem->cause);
	sfs_scan_release(&scan);
	return keep(sfs_buf_detach(&text));
}

static void expect_list(const char *list, const char *ids, const char *complaint)
{
	write_json("ai/conversations.json", list);
	assert_string_equal(session_ids("claude-ai", "ai"), ids);
	assert_string_equal(complaints("ai"), json(complaint));
}

/* Several MiB, with text that deflates about as real text does. */
static const char *long_list(void)
{
	struct sfs_buf list = { 0 };
	uint64_t seed = 1;

	for (int i = 0; i < MANY; i++) {
		sfs_buf_printf(&list, "%c{'uuid':'%d','chat_messages':[{'sender':'human','text':'",
			       i ? ',' : '[', i);
		for (int word = 0; word < WORDS; word++)
			sfs_buf_printf(&list, "w%u ", random_below(&seed, 1000));
		sfs_buf_printf(&list, "end%d'}]}", i);
	}
	sfs_buf_putc(&list, ']');
	return json(keep(sfs_buf_detach(&list)));
}

static const char *index_of(const char *list)
{
	return keep(sfs_sprintf(".cache/sesfs/" SFS_INDEXES "/%s",
				sfs_hex(sfs_key(scratch(list)), 16).text));
}

static size_t bytes_read;
static __typeof__(sfs_os.pread) real_pread;

static ssize_t counting_pread(int fd, void *data, size_t len, off_t offset)
{
	const ssize_t got = real_pread(fd, data, len, offset);

	bytes_read += (size_t)SFS_MAX(got, 0);
	return got;
}

/* Scans `dir`, checks its last conversation, and says how many bytes that read. */
static size_t cost_of_last(const char *dir)
{
	real_pread = sfs_os.pread;
	sfs_os.pread = counting_pread;
	bytes_read = 0;

	struct sfs_scan scan = scan_of(dir);
	struct reading reading = { .conversation = sfs_conversation_new(NULL, NULL) };
	const int err = scan.found.count == MANY
				? sfs_agent_read(reading.conversation, &scan.found.items[MANY - 1])
				: -ENOENT;

	sfs_os.pread = real_pread;
	assert_ok(err);
	assert_contains(active_path(&reading), " end399");
	reading_release(&reading);
	sfs_scan_release(&scan);
	return bytes_read;
}

TEST(a_list_reads_the_same_however_it_is_spaced)
{
	expect_list("\xef\xbb\xbf[\r\n" CHAT("a") ",\r\n\r\n\t" CHAT("b") "\r\n]\r\n", "a b", "");
	expect_list("[]", "", "");
}

TEST(a_lost_quote_or_brace_costs_one_conversation)
{
	expect_list("[" CHAT("a") ",{'uuid':'b,'chat_messages':[{'uuid':'m'}]}," CHAT("c") "]",
		    "a c", "byte 86: a conversation is not valid JSON");
	expect_list("[{'uuid':'b','chat_messages':[{'uuid':'m'}]," CHAT("c") "]", "c",
		    "byte 1: a conversation is not valid JSON");
	expect_list("[{'uuid':'b','chat_messages':[{'text':'cut" CHAT("c") "]", "c",
		    "byte 1: a conversation is not valid JSON");
	expect_list("[" CHAT("a") ",{'uuid':'b','chat_mess", "a",
		    "byte 86: a conversation is cut short");
	expect_list("[{'uuid':'b'}," CHAT("c") "]", "c",
		    "byte 1: a conversation has no 'chat_messages'");
}

TEST(what_is_no_such_list_is_named)
{
	expect_list("[{'id':'a','mapping':{}}]", "",
		    "it is in another format: no conversation in it has 'chat_messages'");
	write_bytes("ai/conversations.json", SFS_STR("\xff\xfe[\0]\0"));
	assert_contains(complaints("ai"), "UTF-16");
	write_zip("outer.zip", (const char *[]){ "Activity/Conversations.zip", "PK", NULL });
	assert_contains(complaints("outer.zip"), "unpack the outer one");
}

TEST(a_folder_may_hold_split_lists_and_zips_and_one_bad_zip_hides_no_other)
{
	write_json("all/unpacked/conversations-000.json", "[" CHAT("a") "]");
	write_json("all/unpacked/shared_conversations.json", "[" CHAT("x") "]");
	write_file("all/bad.zip", "PK");
	write_zip("all/good.zip",
		  (const char *[]){ "down/conversations.json", json("[" CHAT("b") "]"), NULL });
	assert_string_equal(session_ids("claude-ai", "all"), "a b");
	assert_string_equal(session_ids("claude-ai", "all/good.zip"), "b");
	assert_contains(complaints("all"), "cannot read the zip");
}

TEST(once_a_list_is_indexed_reading_one_conversation_reads_little_else)
{
	const char *list = long_list();

	write_file("ai/conversations.json", list);
	write_zip("ai.zip", (const char *[]){ "conversations.json", list, NULL });
	assert_true(cost_of_last("ai") > strlen(list));
	assert_true(cost_of_last("ai") < strlen(list) / 50);
	assert_true(cost_of_last("ai.zip") > SFS_MIB);
	assert_true(cost_of_last("ai.zip") < SFS_MIB / 4);
	assert_string_equal(session_ids("claude-ai", "ai.zip"), session_ids("claude-ai", "ai"));
	assert_string_equal(complaints("ai.zip"), "");
}

/* Inverts a bit in each of `len` bytes of a file, from `offset`, or that far from its end if
 * negative. */
static void spoil(const char *relative, ssize_t offset, size_t len)
{
	struct sfs_buf bytes = { 0 };

	assert_ok(sfs_file_read(&bytes, scratch(relative), SFS_RECORD_MAX));
	for (size_t i = 0; i < len; i++)
		bytes.data[(offset < 0 ? bytes.len : 0) + (size_t)offset + i] ^= 1;
	write_bytes(relative, sfs_buf_str(&bytes));
	sfs_buf_release(&bytes);
}

TEST(a_damaged_index_or_no_cache_costs_only_time)
{
	write_zip("ai.zip", (const char *[]){ "conversations.json", long_list(), NULL });

	struct sfs_scan scan = scan_of("ai.zip");
	const struct sfs_stretch last = scan.found.items[MANY - 1].stretch;

	sfs_scan_release(&scan);
	spoil(index_of("ai.zip/conversations.json"), (ssize_t)last.waypoint + 100, 100);
	assert_true(cost_of_last("ai.zip") > SFS_MIB);
	spoil(index_of("ai.zip/conversations.json"), -100, 1);
	assert_true(cost_of_last("ai.zip") > SFS_MIB);
	assert_true(cost_of_last("ai.zip") < SFS_MIB / 4);
	assert_ok(sfs_remove_tree(scratch(".cache")));
	write_file(".cache", "in the way");
	assert_true(cost_of_last("ai.zip") > SFS_MIB);
}

TEST(damage_inside_a_zip_is_reported)
{
	write_zip("ai.zip", (const char *[]){ "conversations.json", long_list(), NULL });
	spoil("ai.zip", (ssize_t)SFS_MIB, 1);
	assert_contains(complaints("ai.zip"), "cannot read the zip: it is damaged");
	assert_contains(session_ids("claude-ai", "ai.zip"), "0 1 10 100 ");
}

TEST(a_list_that_is_replaced_never_gives_one_conversation_for_another)
{
	write_json("ai/conversations.json", "[" CHAT("a") "]");

	struct reading reading = read_session("claude-ai", "ai", "a");
	struct sfs_conversation *again = sfs_conversation_new(NULL, NULL);

	write_json("ai/conversations.json", "[" CHAT("b") "]");
	assert_fails(sfs_agent_read(again, &reading.source), EBADMSG, "has changed");
	sfs_conversation_free(again);
	reading_release(&reading);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST_ENTRY(a_list_reads_the_same_however_it_is_spaced),
		TEST_ENTRY(a_lost_quote_or_brace_costs_one_conversation),
		TEST_ENTRY(what_is_no_such_list_is_named),
		TEST_ENTRY(a_folder_may_hold_split_lists_and_zips_and_one_bad_zip_hides_no_other),
		TEST_ENTRY(once_a_list_is_indexed_reading_one_conversation_reads_little_else),
		TEST_ENTRY(a_damaged_index_or_no_cache_costs_only_time),
		TEST_ENTRY(damage_inside_a_zip_is_reported),
		TEST_ENTRY(a_list_that_is_replaced_never_gives_one_conversation_for_another),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
