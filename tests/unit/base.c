#include "tests/support/support.h"

#include <sys/mman.h>
#include <unistd.h>

#include "core/base/base64.h"
#include "core/base/config.h"
#include "core/base/json_sieve.h"
#include "core/base/json_template.h"
#include "core/base/limits.h"
#include "core/base/map.h"
#include "core/base/path.h"
#include "core/base/utf8.h"
#include "core/message/meta.h"

TEST(every_spelling_of_a_time_is_read)
{
	static const char *const same[] = {
		"2026-03-04T05:06:07Z",
		"2026-03-04T05:06:07.000123Z",
		"2026-03-04 05:06:07",
		"2026-03-04t07:06:07+02:00",
		"2026/3/4 5:06:07 AM",
		"20260304T050607Z",
		"Wed, 04 Mar 2026 00:06:07 -0500",
		"1772600767",
		"1772600767000",
		"1772600767000000",
	};
	static const char *const none[] = {
		"",	      "soon", "2026-02-30T00:00:00Z", "2026-13-01", "2026-03-04T25:00:00Z",
		"03/04/2026", "12"
	};

	for (size_t i = 0; i < SFS_COUNT(same); i++)
		assert_string_equal(sfs_time_text(sfs_time_parse(sfs_str(same[i]))).text, same[0]);
	for (size_t i = 0; i < SFS_COUNT(none); i++)
		assert_int_equal(sfs_time_parse(sfs_str(none[i])), 0);
}

static const char *reprinted(const char *text)
{
	struct sfs_buf out = { 0 };
	json_object *value;

	assert_ok(sfs_json_parse(&value, sfs_str(json(text))));
	sfs_json_add(&out, value);
	json_object_put(value);
	return keep(sfs_buf_detach(&out));
}

TEST(json_keeps_what_json_c_would_lose)
{
	assert_string_equal(reprinted("['\\ud876\\udc00','\\\\ud876\\\\udc00']"),
			    json("['\xf0\xad\xa0\x80','\\\\ud876\\\\udc00']"));
	assert_string_equal(reprinted("{'a': 'x\\u0000/y', 'b': 0.10, 'c': null}"),
			    json("{'a':'x\\u0000/y','b':0.10,'c':null}"));
	assert_string_equal(reprinted("[NaN]"), "[null]");
	assert_string_equal(reprinted("12"), "12");
}

TEST(a_number_prints_as_it_was_written)
{
	static const char *const exact[] = {
		"100000000000000000000",
		"-0",
		"[[-9223372036854775809]]",
		"[18446744073709551615,18446744073709551616,-9223372036854775808,-"
		"9223372036854775809]",
		"[1.10,1e400,-1E-400,-0.0,-0e0,1e-0,0.100000000000000000000001,"
		"100000000000000000000.0]",
		"{'-0':-0,'a\\\\':-0,'b\\'-0 ':'100000000000000000000 ','c':[{'d':-0}]}",
	};
	json_object *value;
	struct sfs_str text = SFS_STR("[-0][1]");

	for (size_t i = 0; i < SFS_COUNT(exact); i++)
		assert_string_equal(reprinted(exact[i]), json(exact[i]));
	assert_string_equal(reprinted("[ -0 ,'\\ud876\\udc00',\n-0\n]"),
			    json("[-0,'\xf0\xad\xa0\x80',-0]"));
	assert_string_equal(reprinted("[1.,-.5,01.5,1.e3]"), "[1,-0.5,1.5,1000]");
	assert_ok(sfs_json_take(&value, &text));
	assert_string_equal(text.data, "[1]");
	json_object_put(value);
	assert_ok(sfs_json_parse(&value, SFS_STR("{'\"':\" -0 \",\"n\":100000000000000000000}")));
	assert_string_equal(sfs_json_text(value, "\""), " -0 ");
	assert_int_equal(sfs_json_int(value, "n"), INT64_MAX);
	json_object_put(value);
}

TEST(json_refuses_what_is_not_one_value)
{
	char deep[SFS_NESTING_MAX + 2] = "";
	json_object *value;

	memset(deep, '[', sizeof(deep) - 1);
	assert_fails(sfs_json_parse(&value, SFS_STR("{} {}")), EINVAL, "more follows");
	assert_fails(sfs_json_parse(&value, SFS_STR("{\"a\":")), EINVAL, "cut short");
	assert_fails(sfs_json_parse(&value, SFS_STR("\"\xc0\x80\"")), EINVAL, "not UTF-8");
	assert_fails(sfs_json_parse(&value, sfs_str(deep)), EFBIG, "nested deeper");
	assert_fails(sfs_json_parse_file(&value, SFS_STR("{\n\n,}")), EINVAL, "line 3");
}

/* Or taking each of many values in turn would cost the square of their length. */
TEST(half_a_pair_in_damaged_json_does_not_spoil_the_next_value)
{
	json_object *value;

	assert_fails(sfs_json_parse(&value, SFS_STR("\"\\ud83d\\u1")), EINVAL, "bad JSON");
	assert_ok(sfs_json_parse(&value, SFS_STR("\"\\u00e9\"")));
	assert_string_equal(sfs_json_as_text(value), "é");
	json_object_put(value);
}

TEST(taking_a_json_value_does_not_look_at_what_follows)
{
	const char *value = json("['\\ud876\\udc00'] [");
	const size_t page = (size_t)sysconf(_SC_PAGESIZE);
	char *pages =
		mmap(NULL, page + SFS_RECORD_MAX, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct sfs_str text = { pages, page + SFS_RECORD_MAX };
	json_object *first;

	assert_int_equal(mprotect(pages, page, PROT_READ | PROT_WRITE), 0);
	memcpy(pages, value, strlen(value) + 1);
	assert_ok(sfs_json_take(&first, &text));
	assert_string_equal(sfs_json_as_text(sfs_json_at(first, 0)), "\xf0\xad\xa0\x80");
	assert_string_equal(text.data, "[");
	json_object_put(first);
	munmap(pages, page + SFS_RECORD_MAX);
}

TEST(every_byte_is_escaped_alike_wherever_it_stands)
{
	for (int byte = 0; byte < 0x80; byte++) {
		for (size_t at = 0; at < 20; at++) {
			char text[20];
			struct sfs_buf quoted = { 0 };
			struct sfs_buf shown = { 0 };
			const bool is_control = byte < ' ' || byte == 0x7f;

			memset(text, 'x', sizeof(text));
			text[at] = (char)byte;
			sfs_json_add_str(&quoted, (struct sfs_str){ text, sizeof(text) });
			sfs_utf8_add_visible(&shown, (struct sfs_str){ text, sizeof(text) });
			assert_int_equal(quoted.len > sizeof(text) + 2,
					 is_control || byte == '"' || byte == '\\');
			assert_int_equal(shown.len > sizeof(text),
					 is_control && byte != '\n' && byte != '\t');
			sfs_buf_release(&quoted);
			sfs_buf_release(&shown);
		}
	}
}

TEST(a_template_quotes_text_and_leaves_out_what_is_absent)
{
	const char *volatile none = NULL;
	struct sfs_buf out = { 0 };

	sfs_json_printf(&out, "{'a':%s,'b':%s,'c':%s|null,%s:[", none, "it's \"%s\"", none, "k");
	sfs_json_printf(&out, "%.*s,%-s", 3, "x\0yz", "{\"n\":1.10}");
	sfs_json_printf(&out, "%d,%jd,%ju", true, INTMAX_MIN, UINTMAX_MAX);
	sfs_json_printf(&out, "],'d':%-s}\n", none);
	sfs_json_printf(&out, "{'e':%s", none);
	sfs_json_printf(&out, "'f':%s}", none);
	assert_string_equal(
		out.data, "{\"b\":\"it's \\\"%s\\\"\",\"c\":null,\"k\":[\"x\\u0000y\",{\"n\":1.10},"
			  "true,-9223372036854775808,18446744073709551615]}\n{}");
	sfs_buf_release(&out);
}

TEST(text_is_repaired_and_made_harmless)
{
	struct sfs_buf out = { 0 };

	sfs_utf8_repair(&out, SFS_STR("caf\xe9 \x93é\x94 "));
	sfs_utf8_from_file(&out, SFS_STR("\xff\xfeh\0\x3d\xd8\x00\xde"));
	/* Halves of surrogate pairs, in the middle and at the end, and then an odd byte. */
	sfs_utf8_from_file(&out, SFS_STR("\xfe\xff\xdc\0\0i\xd8\x3d\0"));
	assert_int_equal(sfs_utf8_add_line(&out, SFS_STR(" \033[1m\n\n日本語です"), 10), 10);
	assert_string_equal(out.data, "caf\ufffd \ufffdé\ufffd h😀\ufffdi\ufffd␛[1m 日本…");
	sfs_buf_release(&out);
}

TEST(base64_comes_back_at_every_length)
{
	for (size_t len = 1; len <= 7; len++) {
		const struct sfs_str data = { "\xff\xfe\0abc\xfb", len };
		struct sfs_buf text = { 0 };
		struct sfs_buf back = { 0 };

		sfs_base64_encode(&text, data);
		assert_int_equal(text.len % 4, 0);
		assert_true(sfs_base64_decode(&back, sfs_buf_str(&text)));
		assert_true(sfs_str_equal(sfs_buf_str(&back), data));
		assert_false(sfs_base64_decode(&back, SFS_STR("a*")));
		sfs_buf_release(&text);
		sfs_buf_release(&back);
	}
}

TEST(a_map_agrees_with_an_array)
{
	enum {
		KEYS = 200
	};
	bool present[KEYS] = { false };
	struct sfs_map map = { 0 };
	uint64_t seed = 1;

	for (int step = 0; step < 20000; step++) {
		const uint32_t key = random_below(&seed, KEYS);

		assert_int_equal(sfs_map_find(&map, key) != NULL, present[key]);
		present[key] = random_below(&seed, 2);
		if (present[key])
			sfs_map_mark(&map, key);
		else
			sfs_map_remove(&map, key);
	}
	sfs_map_release(&map);
}

TEST(names_from_elsewhere_stay_in_their_directory)
{
	assert_string_equal(keep(sfs_path_safe_name(SFS_STR("../a/\033b"))), "_._a_␛b");
	assert_null(strchr(keep(sfs_session_id("../../etc")), '/'));
	assert_string_not_equal(keep(sfs_session_id("a/b")), keep(sfs_session_id("a/c")));
	assert_string_equal(keep(sfs_path_absolute("~/a/../b/./c/")), scratch("b/c"));
}

static int load_settings(const char *text)
{
	struct sfs_config config = { 0 };

	write_json(".config/sesfs/config.json", text);

	const int err = sfs_config_load(&config);

	sfs_config_release(&config);
	return err;
}

TEST(a_mistake_in_the_settings_names_its_key)
{
	assert_ok(load_settings("\xef\xbb\xbf{'sources': {'pi': false, 'codex': ['a']}}\r\n"));
	assert_fails(load_settings("{'sorces': {}}"), EINVAL, "there is no setting \"sorces\"");
	assert_fails(load_settings("{'sources': {'pi': 3}}"), EINVAL, "\"sources.pi\" must be");
	assert_fails(load_settings("{\n'sources' {}}"), EINVAL, "config.json: line 2");
}

TEST(indenting_json_leaves_its_strings_alone)
{
	struct sfs_buf out = { 0 };

	sfs_json_add_indented(&out,
			      sfs_str(json("{'a\\\\':'\\'{,:]','b':[{},[],-1.5],'c':{'d':null}}")));
	assert_string_equal(out.data,
			    json("{\n  'a\\\\': '\\'{,:]',\n  'b': [\n    {},\n    [],\n    -1.5\n"
				 "  ],\n  'c': {\n    'd': null\n  }\n}\n"));
	sfs_buf_release(&out);
}

static const struct sfs_sieve only_a = { (const char *const[]){ "a", NULL }, .keeps_keys = true };
static const struct sfs_sieve less_x = { (const char *const[]){ "x", NULL },
					 .inner = (const struct sfs_inner_sieve[]){
						 { "in", &only_a }, { 0 } } };

/* What is left of the value, or the error; and the rest of the text. */
static const char *taken(struct sfs_str text, const struct sfs_sieve *sieve)
{
	struct sfs_buf out = { 0 };
	json_object *value;
	const int err = sieve ? sfs_json_take_sifted(&value, &text, sieve, &out)
			      : sfs_json_take(&value, &text);

	sfs_buf_clear(&out);
	if (err)
		sfs_buf_puts(&out, sfs_error_text(err));
	else
		sfs_json_add(&out, value);
	sfs_buf_add_str(&out, text);
	json_object_put(value);
	return keep(sfs_buf_detach(&out));
}

TEST(a_sieve_takes_out_members_at_the_places_that_it_names)
{
	assert_string_equal(
		taken(sfs_str(json(
			      "{ 'x' : [1.5e3,{},'}'] , "
			      "'y':{'x':-0},'in':[{'b':1,'a':'['},null,[{'x':1}]],'x':true}\r")),
		      &less_x),
		json("{'y':{'x':-0},'in':[{'a':'['},null,[{}]]}"));
	assert_string_equal(taken(sfs_str(json("{'in':{'\\u0061':1}}")), &less_x),
			    json("{'in':{'a':1}}"));
}

TEST(a_sieve_accepts_and_refuses_what_json_c_does_wherever_a_byte_stands)
{
	char record[] = "{\"x\":[\"one\\n two \\\"three\\\" \\\\\\\\ four\\t five \\u00e9 six "
			"seven\\\\\",-1.5e+3,null],\"y\":\"0123456789abcdef\"}";

	for (size_t at = 1; at < sizeof(record) - 1; at++) {
		const char original = record[at];
		const struct sfs_str text = { record, sizeof(record) - 1 };

		for (const char *byte = "\"\\nu0,:]} \x01"; *byte; byte++) {
			record[at] = *byte;

			const char *whole = taken(text, NULL);
			const char *sifted = taken(text, &less_x);

			if (!sfs_same(sifted, whole))
				assert_true(whole[0] == '{' && sifted[0] == '{' &&
					    sfs_str_ends(sfs_str(whole), sifted + 1));
		}
		record[at] = original;
		assert_string_equal(taken(sfs_str_head(text, at), &less_x),
				    taken(sfs_str_head(text, at), NULL));
	}
}

TEST(a_word_is_found_and_a_byte_counted_at_every_offset)
{
	char text[64];

	for (size_t at = 0; at + 3 <= sizeof(text); at++) {
		memset(text, 'a', sizeof(text));
		text[at + 1] = 'b';
		assert_true(sfs_str_contains((struct sfs_str){ text, sizeof(text) }, "aba"));
		assert_false(sfs_str_contains((struct sfs_str){ text, at + 2 }, "aba"));
		assert_false(sfs_str_contains((struct sfs_str){ text, sizeof(text) }, "aca"));
		assert_int_equal(sfs_str_count((struct sfs_str){ text, at + 2 }, 'a'), at + 1);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST_ENTRY(every_spelling_of_a_time_is_read),
		TEST_ENTRY(json_keeps_what_json_c_would_lose),
		TEST_ENTRY(a_number_prints_as_it_was_written),
		TEST_ENTRY(json_refuses_what_is_not_one_value),
		TEST_ENTRY(half_a_pair_in_damaged_json_does_not_spoil_the_next_value),
		TEST_ENTRY(taking_a_json_value_does_not_look_at_what_follows),
		TEST_ENTRY(every_byte_is_escaped_alike_wherever_it_stands),
		TEST_ENTRY(a_template_quotes_text_and_leaves_out_what_is_absent),
		TEST_ENTRY(text_is_repaired_and_made_harmless),
		TEST_ENTRY(base64_comes_back_at_every_length),
		TEST_ENTRY(a_map_agrees_with_an_array),
		TEST_ENTRY(names_from_elsewhere_stay_in_their_directory),
		TEST_ENTRY(a_mistake_in_the_settings_names_its_key),
		TEST_ENTRY(indenting_json_leaves_its_strings_alone),
		TEST_ENTRY(a_sieve_takes_out_members_at_the_places_that_it_names),
		TEST_ENTRY(a_sieve_accepts_and_refuses_what_json_c_does_wherever_a_byte_stands),
		TEST_ENTRY(a_word_is_found_and_a_byte_counted_at_every_offset),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
