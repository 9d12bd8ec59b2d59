#include "tests/support/support.h"

#include "core/base/config.h"
#include "core/base/regex.h"
#include "core/message/name.h"
#include "core/secrets/mask.h"
#include "core/secrets/rules.h"

#define ALNUM SFS_LETTERS SFS_DIGITS

/* Made anew in each run, so that the source holds nothing that looks like a credential. */
static const char *invented(size_t len, const char *alphabet)
{
	static uint64_t seed = 1;
	char *text = sfs_alloc(len + 1);

	for (size_t i = 0; i < len; i++)
		text[i] = alphabet[random_below(&seed, (uint32_t)strlen(alphabet))];
	return keep(text);
}

static const char *masked_by(bool (*how)(char **, const struct sfs_mask *, struct sfs_findings *),
			     const json_object *settings, const char *text)
{
	struct sfs_mask *mask = sfs_mask_new(settings, "/Users/ann/src");
	char *copy = sfs_strdup(text);
	const bool changed = how(&copy, mask, NULL);

	assert_int_equal(changed, !sfs_same(copy, text));
	assert_false(how(&copy, mask, NULL));
	sfs_mask_drop(mask);
	return keep(copy);
}

static const char *masked(const char *text)
{
	return masked_by(sfs_mask_string, NULL, text);
}

/* `shape` with `value` in the place of its "@@". */
static const char *filled(const char *shape, const char *value)
{
	const char *hole = strstr(shape, "@@");

	return keep(sfs_sprintf("%.*s%s%s", (int)(hole - shape), shape, value, hole + 2));
}

TEST(every_rule_compiles_and_has_triggers_that_can_be_looked_up)
{
	for (size_t i = 0; i < sfs_secret_rule_count; i++) {
		const struct sfs_secret_rule *rule = &sfs_secret_rules[i];
		const char *const patterns[] = { rule->pattern, rule->harmless };
		struct sfs_str triggers = sfs_str(rule->triggers);

		for (size_t k = 0; k < SFS_COUNT(patterns) && patterns[k]; k++) {
			struct sfs_regex *regex;

			assert_ok(sfs_regex_compile(&regex, sfs_str(patterns[k]), SFS_REGEX_HERE));
			sfs_regex_free(regex);
		}
		for (struct sfs_str word; sfs_str_split(&triggers, ' ', &word);)
			assert_true(word.len >= 3);
	}
}

TEST(a_vendors_token_is_known_wherever_it_stands)
{
	static const char *const shapes[] = {
		"@@",
		"use @@.",
		"(@@)",
		"{\"a\":\"x\\n@@\\n\"}",
		"\x1b[32m@@\x1b[0m",
		"?next=a%3D@@&b",
		"token: \"@@\"",
		"é@@é",
	};
	const char *token = filled("ghp_@@", invented(36, ALNUM));

	for (size_t i = 0; i < SFS_COUNT(shapes); i++)
		assert_string_equal(masked(filled(shapes[i], token)),
				    filled(shapes[i], "[redacted:github-token]"));
}

TEST(a_password_is_known_by_what_stands_before_it)
{
	static const char *const cases[][2] = {
		{ "postgres://app:@@@db.example/x", "url-password" },
		{ "redis://:@@@localhost", "url-password" },
		{ "mysql -u root -p@@ shop", "command-line" },
		{ "mysqldump -h db \\\n  -p'@@'", "command-line" },
		{ "login --password @@ --yes", "command-line" },
		{ "sshpass -p @@ ssh host", "command-line" },
		{ "docker login -u me -p @@", "command-line" },
		{ "redis-cli -a @@ ping", "command-line" },
		{ "curl -s -u me:@@ https://example.com", "command-line" },
		{ "export DB_PASSWORD=@@; make", "password" },
		{ "PGPASSWORD='@@' psql", "password" },
		{ "Server=x;Pwd=@@;Database=y", "password" },
		{ "/login?password=@@&user=me", "password" },
		{ "{\"password\": \"@@\", \"a\": 1}", "password" },
		{ "{\\\"password\\\":\\\"@@\\\"}", "password" },
		{ "  password: @@\n  user: me", "password" },
		{ "password: str = \"@@\"", "password" },
		{ "**Password:** `@@`", "password" },
		{ "<password>@@</password>", "password" },
		{ "my password is @@.", "password" },
		{ "machine h login me password @@", "password" },
		{ "CREATE USER a IDENTIFIED BY '@@';", "password" },
		{ "keytool -list -storepass @@", "command-line" },
		{ "openssl rsa -passin pass:@@ -in a", "command-line" },
		{ "PASSWORD_PROD=@@", "password" },
		{ "dbPass = \"@@\"", "password" },
		{ "JWT_SECRET=@@", "assignment" },
	};
	static const char *const passwords[] = { "hunter2", "S3cr3t!p4ss#w", "wörd9ßeben" };

	for (size_t i = 0; i < SFS_COUNT(cases); i++)
		for (size_t k = 0; k < SFS_COUNT(passwords); k++)
			assert_string_equal(
				masked(filled(cases[i][0], passwords[k])),
				filled(cases[i][0], filled("[redacted:@@]", cases[i][1])));
	assert_string_equal(masked("PASSWORD=swordfish"), "PASSWORD=[redacted:password]");
	assert_string_equal(masked("password = 'a long \\' phrase' # x"),
			    "password = '[redacted:password]' # x");
	assert_string_equal(masked("ftp://me:a@b&c@host"), "ftp://me:[redacted:url-password]@host");
}

TEST(a_token_is_known_by_its_name)
{
	static const char *const cases[][2] = {
		{ "deploy --token @@ now", "command-line" },
		{ "deploy --api-key \"@@\"", "command-line" },
		{ "-H 'Authorization: Bearer @@'", "authorization" },
		{ "\"Authorization\": \"Basic @@\"", "authorization" },
		{ "-H \"X-Api-Key: @@\"", "assignment" },
		{ "aws_secret_access_key = @@", "assignment" },
		{ "const apiKey = `@@`;", "assignment" },
		{ "env[\"ACME_TOKEN\"] = \"@@\"", "assignment" },
		{ "ACME_KEY=@@", "assignment" },
		{ "API_KEY_2=@@", "assignment" },
		{ "GITHUB_PAT=@@", "assignment" },
		{ "os.Setenv(\"API_KEY\", \"@@\")", "assignment" },
		{ "- name: API_TOKEN\n  value: @@\n", "assignment" },
		{ "{\"name\":\"DB_PASSWORD\",\"value\":\"@@\"}", "assignment" },
		{ "aws configure set aws_secret_access_key @@", "assignment" },
		{ "https://h/maps?key=@@", "url-signature" },
		{ "client_secret: @@", "assignment" },
		{ "https://h/x?access_token=@@&y=1", "assignment" },
		{ "https://@@@git.example/x.git", "url-password" },
		{ "https://h/blob?sv=1&sig=@@", "url-signature" },
	};

	/* Many, since a random value may happen to look like words or code. */
	for (size_t round = 0; round < 200; round++)
		for (size_t i = 0; i < SFS_COUNT(cases); i++)
			assert_string_equal(
				masked(filled(
					cases[i][0],
					invented(32, round % 2 ? ALNUM : SFS_DIGITS "abcdef"))),
				filled(cases[i][0], filled("[redacted:@@]", cases[i][1])));
}

TEST(a_private_key_goes_whole_also_when_it_is_cut_short_or_numbered)
{
	const char *begin = "-----BEGIN "
			    "EC PRIVATE KEY-----";
	const char *end = "-----END "
			  "EC PRIVATE KEY-----";
	const char *line = invented(64, ALNUM "+/");

	assert_string_equal(
		masked(keep(sfs_sprintf("%s\nM%s\n%s\nab==\n%s\n", begin, line, line, end))),
		keep(sfs_sprintf("%s\n[redacted:private-key]\n%s\n", begin, end)));
	assert_string_equal(masked(keep(sfs_sprintf("+%s\n+M%s\n+%s\n", begin, line, end))),
			    keep(sfs_sprintf("+%s\n+[redacted:private-key]\n+%s\n", begin, end)));
	assert_string_equal(
		masked(keep(sfs_sprintf("%s\n2→%s\n3→%s\nand so on", begin, line, line))),
		keep(sfs_sprintf("%s\n[redacted:private-key]\nand so on", begin)));
}

TEST(what_only_looks_random_or_only_names_a_secret_is_left)
{
	const char *const texts[] = {
		filled("commit @@", invented(40, SFS_DIGITS "abcdef")),
		filled("\"integrity\": \"sha512-@@==\"", invented(86, ALNUM "+/")),
		filled("\"signature\": \"@@\"", invented(300, ALNUM "+/")),
		filled("data:image/png;base64,@@", invented(4000000, ALNUM "+/")),
		filled("session @@", sfs_uuid().text),
		filled("toolu_@@", invented(24, ALNUM)),
		"password: ${{ secrets.PASSWORD }}",
		"PASSWORD=$OTHER TOKEN=$(cat token) API_KEY=<your key> PWD=/srv/app",
		"password: string; token = lexer.next(1); apiKey: config.apiKey",
		"password = request.form['password']; if password == other",
		"max_tokens: 4096, \"input_tokens\": 123456789, token_type: bearer",
		"[\"token\", \"expires_in\"], TOKEN_URL=/login, GIT_PATH=x9y8z7w6v5",
		"--- PASS: TestLogin (0.01s)",
		"token => Err(Unexpected(token)),",
		"postgres://user:password@localhost http://localhost:8080/a@b",
		"mysql -p shop; mkdir -p dir2; the password is wrong",
		"task-management-for-everybody-2026 and sk-learn",
		filled("if line == \"-----BEGIN @@ KEY-----\" {", "RSA PRIVATE"),
	};

	for (size_t i = 0; i < SFS_COUNT(texts); i++)
		assert_string_equal(masked(texts[i]), texts[i]);
}

TEST(the_home_directory_becomes_a_tilde_only_where_it_is_one)
{
	assert_string_equal(masked(filled("cd @@", scratch("src"))), "cd ~/src");
	assert_string_equal(masked("/Users/ann, /Users/ann. file:///Users/ann/a \\n/Users/ann"),
			    "~, ~. file://~/a \\n~");
	assert_string_equal(
		masked("projects/-Users-ann-src/a projects/-Users-anne-src /Users/ann-b"),
		"projects/~-src/a projects/-Users-anne-src /Users/ann-b");
	assert_string_equal(masked("/Users/anne /Users/ann.b /backup/Users/ann"),
			    "/Users/anne /Users/ann.b /backup/Users/ann");
}

TEST(a_home_that_is_a_common_word_stays_in_a_tag_and_a_relative_path)
{
	const char *home = keep(sfs_strdup(getenv("HOME")));

	setenv("HOME", "/root", 1);

	const char *shown = masked("<root>/root/a</root> ../root </root/b");

	setenv("HOME", home, 1);
	assert_string_equal(shown, "<root>~/a</root> ../root <~/b");
}

TEST(keys_that_are_masked_alike_both_keep_their_values)
{
	const char *first = filled("{'npm_@@':1,", invented(36, ALNUM));
	const char *both = keep(sfs_sprintf("%s'npm_%s':2}", first, invented(37, ALNUM) + 1));

	assert_string_equal(masked_by(sfs_mask_json, NULL, json(both)),
			    json("{'[redacted:npm-token]':1,'[redacted:npm-token] 2':2}"));
}

TEST(json_stays_json_and_its_keys_and_arguments_are_context)
{
	const char *token = filled("npm_@@", invented(36, ALNUM));

	assert_string_equal(
		masked_by(sfs_mask_json, NULL,
			  json(filled("{'n':1.50,'db':{'password':'a\\\\b\\'c9'},'argv':['mysql','-"
				      "uroot',"
				      "'-phunter2'],'text':'x\\ny','@@':null}",
				      token))),
		json("{'n':1.50,'db':{'password':'[redacted:password]'},'argv':['mysql','-uroot',"
		     "'-p[redacted:command-line]'],'text':'x\\ny','[redacted:npm-token]':null}"));
}

TEST(a_private_key_in_an_array_of_lines_goes_whole_and_counts_once)
{
	struct sfs_mask *mask = sfs_mask_new(NULL, NULL);
	struct sfs_findings found = { 0 };
	struct sfs_buf lines = { 0 };
	struct sfs_buf expected = { 0 };
	const char *shape = "['a',7,'-----BEGIN "
			    "RSA PRIVATE KEY-----',@@'-----END RSA PRIVATE KEY-----','b']";

	for (size_t i = 0; i < 26; i++) {
		sfs_buf_printf(&lines, "'%s',", i < 25 ? invented(64, ALNUM "+/") : "ab==");
		sfs_buf_puts(&expected, "'[redacted:private-key]',");
	}

	char *text = sfs_strdup(json(filled(shape, lines.data)));

	assert_true(sfs_mask_json(&text, mask, &found));
	assert_string_equal(keep(text), json(filled(shape, expected.data)));
	assert_int_equal(found.count, 1);
	free(found.items);
	sfs_buf_release(&lines);
	sfs_buf_release(&expected);
	sfs_mask_drop(mask);
}

TEST(a_password_may_be_a_number_in_json)
{
	assert_string_equal(
		masked_by(sfs_mask_json, NULL,
			  json("{'password':88877766,'token':123456789,'max_tokens':4096}")),
		json("{'password':'[redacted:password]','token':123456789,'max_tokens':4096}"));
}

TEST(an_attachment_is_masked_if_it_is_text_in_any_encoding_that_has_ascii)
{
	struct sfs_mask *mask = sfs_mask_new(NULL, NULL);
	const struct sfs_str binary = SFS_STR("\xff\0 PASSWORD=hunter22");
	struct sfs_message message = { 0 };

	SFS_PUSH(&message.attachments, (struct sfs_attachment){ 0 });
	SFS_PUSH(&message.attachments, (struct sfs_attachment){ 0 });
	sfs_buf_puts(&message.attachments.items[0].data, "caf\xe9 PASSWORD=hunter22");
	sfs_buf_add_str(&message.attachments.items[1].data, binary);
	assert_true(sfs_mask_message(&message, mask, NULL));
	assert_string_equal(message.attachments.items[0].data.data,
			    "caf\xe9 PASSWORD=[redacted:password]");
	assert_memory_equal(message.attachments.items[1].data.data, binary.data, binary.len);
	sfs_message_release(&message);
	sfs_mask_drop(mask);
}

TEST(the_parts_of_a_result_are_masked_as_they_are_in_the_whole)
{
	struct sfs_mask *mask = sfs_mask_new(NULL, NULL);
	struct sfs_message message = { .role = SFS_TOOL, .unseen = strlen("er22 end") };
	struct sfs_findings found = { 0 };

	sfs_buf_puts(&message.content, "password=hunter22 end");
	sfs_buf_puts(&message.said, "hunter22");
	assert_true(sfs_mask_message(&message, mask, &found));
	assert_string_equal(message.said.data, "[redacted:password]");
	assert_true(sfs_str_is(sfs_message_seen(&message), "password="));
	assert_int_equal(found.count, 1);
	assert_string_equal(found.items[0].hint.text, "h…");
	free(found.items);
	sfs_message_release(&message);
	sfs_mask_drop(mask);
}

/* The masked name and first prompt of a session that starts with `prompt`. */
static const char *details_after(const char *prompt, const json_object *settings)
{
	struct sfs_mask *mask = sfs_mask_new(settings, NULL);
	struct sfs_meta meta = { .id = sfs_strdup("0123abcd-0000-4000-8000-000000000000") };

	sfs_meta_note_words(&meta, sfs_str(prompt));
	meta.name = sfs_meta_default_name(&meta);
	sfs_mask_meta(&meta, mask, NULL);

	char *details = sfs_sprintf("%s %s", meta.name, meta.first_prompt);

	sfs_meta_release(&meta);
	sfs_mask_drop(mask);
	return keep(details);
}

TEST(a_name_and_a_cut_prompt_keep_no_piece_of_a_secret)
{
	assert_string_equal(details_after("Mend the login page", NULL),
			    "1970-01-01-mend-the-login-page-0123abcd Mend the login page");
	assert_string_equal(details_after("Try password=Hunter22", NULL),
			    "1970-01-01-try-password-redacted-password-0123abcd "
			    "Try password=[redacted:password]");
	for (size_t len = 80; len < 125; len++)
		assert_lacks(details_after(keep(sfs_sprintf("%s ftp://me:zzzzäzzz9@host",
							    invented(len, "a"))),
					   NULL),
			     "z");
}

static int load_settings(struct sfs_config *config, const char *secrets)
{
	sfs_config_release(config);
	write_json(".config/sesfs/config.json", filled("{'secrets':@@}", secrets));
	return sfs_config_load(config);
}

TEST(the_settings_add_patterns_and_exceptions)
{
	struct sfs_config config = { 0 };

	assert_ok(load_settings(&config, "{'patterns':{'acme':'^AC-[0-9é]{4}','pin':'PIN \\\\K.'},"
					 "'exceptions':['hunter2','AC-0+']}"));
	assert_string_equal(
		masked_by(sfs_mask_json, config.settings,
			  json("{'a':'AC-12é4','b':'AC-0000','pwd':'hunter2','x_pwd':'hunter22'}")),
		json("{'a':'[redacted:acme]','b':'AC-0000','pwd':'hunter2','x_pwd':'[redacted:"
		     "password]'}"));
	assert_fails(load_settings(&config, "{'patterns':{'acme':'a(b'}}"), EINVAL,
		     "\"secrets.patterns.acme\": missing closing parenthesis");
	assert_fails(load_settings(&config, "{'exceptions':['*']}"), EINVAL, "secrets.exceptions");
	assert_fails(load_settings(&config, "{'patterns':{'a b':'x'}}"), EINVAL, "needs a name");
	sfs_config_release(&config);
}

TEST(a_pattern_for_a_line_holds_where_a_prompts_lines_are_joined)
{
	struct sfs_config config = { 0 };

	assert_ok(load_settings(&config, "{'patterns':{'code':'^Code: \\\\K[a-z]+$'}}"));
	assert_string_equal(details_after("Use\nCode: tangerine\nthere", config.settings),
			    "1970-01-01-use-code-redacted-code-there-0123abcd "
			    "Use Code: [redacted:code] there");
	sfs_config_release(&config);
}

TEST(a_pattern_that_pcre_gives_up_on_hides_the_text)
{
	struct sfs_config config = { 0 };
	char *text = sfs_sprintf("%s!b", invented(60, "a"));

	assert_ok(load_settings(&config, "{'patterns':{'slow':'(*LIMIT_MATCH=100)(a+)+b'}}"));

	struct sfs_mask *mask = sfs_mask_new(config.settings, NULL);

	assert_true(sfs_mask_string(&text, mask, NULL));
	assert_string_equal(keep(text), "[redacted:slow]");
	sfs_mask_drop(mask);
	sfs_config_release(&config);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST_ENTRY(every_rule_compiles_and_has_triggers_that_can_be_looked_up),
		TEST_ENTRY(a_vendors_token_is_known_wherever_it_stands),
		TEST_ENTRY(a_password_is_known_by_what_stands_before_it),
		TEST_ENTRY(a_token_is_known_by_its_name),
		TEST_ENTRY(a_private_key_goes_whole_also_when_it_is_cut_short_or_numbered),
		TEST_ENTRY(what_only_looks_random_or_only_names_a_secret_is_left),
		TEST_ENTRY(the_home_directory_becomes_a_tilde_only_where_it_is_one),
		TEST_ENTRY(a_home_that_is_a_common_word_stays_in_a_tag_and_a_relative_path),
		TEST_ENTRY(keys_that_are_masked_alike_both_keep_their_values),
		TEST_ENTRY(json_stays_json_and_its_keys_and_arguments_are_context),
		TEST_ENTRY(a_private_key_in_an_array_of_lines_goes_whole_and_counts_once),
		TEST_ENTRY(a_password_may_be_a_number_in_json),
		TEST_ENTRY(an_attachment_is_masked_if_it_is_text_in_any_encoding_that_has_ascii),
		TEST_ENTRY(the_parts_of_a_result_are_masked_as_they_are_in_the_whole),
		TEST_ENTRY(a_name_and_a_cut_prompt_keep_no_piece_of_a_secret),
		TEST_ENTRY(the_settings_add_patterns_and_exceptions),
		TEST_ENTRY(a_pattern_for_a_line_holds_where_a_prompts_lines_are_joined),
		TEST_ENTRY(a_pattern_that_pcre_gives_up_on_hides_the_text),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
