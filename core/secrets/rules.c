/*
 * No rule goes by entropy: ids, hashes, signatures and images are as random as any key, and a
 * session does not resume without them. A secret is known by its vendor's prefix, or by what stands
 * before it.
 */
#include "core/secrets/rules.h"

#include "core/base/alloc.h"

/* clang-format off */

/* The start of a word; also after an escape such as \n, %3D or a terminal's colour. */
#define START "(?:(?<![A-Za-z0-9])|(?<=\\\\[nrt]|%[0-9A-Fa-f]{2}|[[;]\\dm|[[;]\\d\\dm|\\[m))"
#define ALNUM "[A-Za-z0-9]"
#define URL64 "[\\w-]"
#define HEX "[0-9a-f]"

/* With the mark that a patch has on its next line. */
#define NEWLINE "(?:(?:\\r?\\n|\\\\n)[+ ]?)"

/* Quotes have backslashes before them where a command or a result holds JSON. */
#define QUOTE "\\\\{0,3}[\"'`]"
#define BLANKS "[ \\t]{0,16}+"
#define QUOTED "(" QUOTE ")\\K(?!\\g{-1})\\S.*?(?=(?<!\\\\)\\g{-1}|$)"
#define NO_CALL "(?![&*!]?(?:[a-z_]{3}|[A-Za-z]{1,20}+[._]|[A-Z][a-z]{3}|Err|Ok)[\\w.:]{0,60}+[([{])"
#define BARE NO_CALL "\\K[^\\s\"'`\\\\]+?(?=(?:[)\\]}.]{1,3}:?)?(?:[\\s\"'`\\\\]|\\z|</|" \
	     "[&;,](?:[\\s\"'\\\\]|\\z|[\\w.-]{1,30}=)))"
#define VALUE "(?:" QUOTED "|" BARE ")"

/* What follows the name in NAME=, "name": , name: str = , ["name"] = and **Name:** . */
#define IS "(?:" QUOTE "\\]?|\\*\\*)?(?:(?:: ?| )(?:&?str|[sS]tring)(?= =))?" BLANKS \
	   "(?::=|=>|=(?!=)|:(?!:))(?:\\*\\*)?" BLANKS

/* A program's later option, on the same line or a continued one. */
#define THEN(option) "(?:[^\\n|;&]|(?<=\\\\)\\n){0,200}?\\s" option

/* Values that stand for a secret: variables, templates, masks, and words that say so. */
#define PLACEHOLDER \
	"\\$(?:[{(]|[A-Z_][A-Z0-9_]++(?![a-z])|[a-z_]{2}[A-Za-z_]*+\\b|\\d\\z)|[<{[(]|#\\{|%(?:[sqvwd]\\b|\\(|[A-Z_]++%)|" \
	".{0,12}(?:\\*{3}|\\.{3}|…|•|\\$\\{|\\{\\{)|[\\W_]*\\z|(?i:.{0,12}x{4,}\\z|" \
	".{0,40}?(?<![a-z])(?:your|redacted|placeholder)|" \
	"(?:my|the|some)?[_-]?(?:pass(?:word|wd)?|pwd?|secret|token|(?:api[_-]?)?key|value)\\z)"

/* Values that are a program's text: a member, a path, a type or a constant's name. */
#define CODE \
	"[&*!]?[A-Za-z_]{1,40}+\\d{0,5}(?:(?:\\??\\.|::|->)[A-Za-z_]{2,40}+(?:\\d{1,5}(?:_?[A-Z][A-Za-z_]{2,40}+)?)?){1,6}+" \
	"(?:!?\\z|\\))|(?:~|\\.{0,2})/(?:[a-z_.-]{3,}+|Users)(?:/|\\z)|\\w++://|[A-Z]++\\d?(?:_[A-Z]++\\d?){1,8}+\\z|" \
	"[&*]?[a-z]{0,20}+(?:_[a-z]{1,20}+){0,6}?_(?:pass(?:word|wd)?|pwd)\\z|[+,);] |\\+[A-Za-z_]{1,20}+\\+?\\z|\\)|--?[a-z-]++\\z|" \
	"(?i:true|false|null|nil|none|undefined|str(?:ing)?|required|optional)\\z"

/* Such as apiKey, API_KEY or my-key. */
#define NAME \
	"[_k]{0,2}(?:(?:[A-Z]?[a-z]{2,15}+(?![a-z])|API|[RD]SA|SSH|JWT|ID|[A-Z]{2,12}+(?![A-Za-z0-9]))[_./:-]{0,2}){1,8}+"

/* Values that cannot have been generated: short, or just words, or just a number. */
#define WORDS \
	".{0,7}\\z|.*\\s|[\\d,_-]{0,15}\\z|[\\d.]++\\z|(?=.{0,20}\\z).*[?;<>{}()[\\]]|" \
	NAME "\\z"

#define NO_PASSWORD PLACEHOLDER "|" CODE "|.{0,3}\\z"
#define NO_TOKEN PLACEHOLDER "|" CODE "|" WORDS
#define SAMPLE ".{0,16}?(?:x{12}|X{12})|(?:[a-z]{2,12}[_-]){4,12}+[a-z]{2,12}\\z"

/* After a colon or a blank, as in YAML, prose and code, a mere word is not taken for a password. */
#define NO_MERE_WORD "(?!" NAME "[,;:!?)]{0,2}(?:[\\s\"'`\\\\]|\\z))"
#define VARIANT "(?:_(?:\\d{1,2}|PROD(?:UCTION)?|DEV|TEST|STAGING|LIVE|OLD|NEW|DB))?+"
#define PASSWORD "(?:(?i:pass(?:word|wd|phrase)|pwd|(?<=[_.])pass)|(?<=db|Db|DB|smtp|admin|user|root)Pass)" VARIANT
#define KEY \
	"(?i:(?<=api|app|api[_ -]|app[_-]|access|access[_ -]|secret|secret[_ -]|private|private[_-]|" \
	"account|auth[_-]|master[_-]|signing[_-]|encryption[_-]|license[_-]|preshared|subscription-|client-)" \
	"key(?:[_-]base|-data)?)|(?<=_)(?<!PUBLIC_|CACHE_)KEY"
#define TOKEN "(?:(?i:(?<!page|page_|next|next_)token|secret|(?<!with)credentials?|(?<=_)auth)|(?<=_)PAT|" KEY ")" VARIANT

/* What follows the name in ("NAME", "…") and in name: NAME, value: … . */
#define PAIRED "(?:(?:" QUOTE ")?,?\\s{0,40}+(?:" QUOTE ")?[Vv]alue" IS "|" QUOTE ", ?(?=" QUOTE "))"

#define VENDOR(kind, triggers, pattern) { kind, triggers, START "(?:" pattern ")", SAMPLE }

const struct sfs_secret_rule sfs_secret_rules[] = {
	{ "private-key", "-----BEGIN",
	  "(?s)-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----" NEWLINE "?\\K"
	  "(?=[^-]{0,24}?[A-Za-z0-9+/]{16}|.{0,160}?[A-Za-z0-9+/]{60})"
	  "(?:(?>.{1,20000}?(?=" NEWLINE "?-----))(?=.{0,3}-----END)|"
	  ".{0,160}?[A-Za-z0-9+/=]{16,}+(?:.{1,16}?[A-Za-z0-9+/=]{16,}+)*+)" },
	{ "jwt", "eyJ", START "(?<![_-])eyJ" URL64 "{8,}+\\." URL64 "{3,}+\\.[\\w.-]*" URL64 },

	VENDOR("age-key", "AGE-SECRET", "AGE-SECRET-KEY-1[0-9A-Z]{20,}"),
	VENDOR("anthropic-key", "sk-ant-", "sk-ant-" URL64 "{20,}"),
	VENDOR("atlassian-token", "ATATT", "ATATT3[\\w=-]{20,}"),
	VENDOR("aws-access-key", "AKIA ASIA", "A[KS]IA[0-9A-Z]{16}(?!" ALNUM ")"),
	VENDOR("databricks-token", "dapi", "dapi" HEX "{32,}"),
	VENDOR("digitalocean-token", "dop_v1 doo_v1 dor_v1", "do[por]_v1_" HEX "{20,}"),
	VENDOR("docker-token", "dckr_", "dckr_[po]at_" URL64 "{20,}"),
	VENDOR("doppler-token", "dp.", "dp\\.(?:pt|st|sa|ct)\\.(?:[\\w-]{1,35}\\.)?" ALNUM "{30,}"),
	VENDOR("github-token", "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_",
	       "gh[pousr]_" ALNUM "{20,}|github_pat_\\w{20,}"),
	VENDOR("gitlab-token", "glpat- gldt- glrt- glptt-", "gl(?:pat|dt|rt|ptt)-[\\w.-]{19,}" URL64),
	VENDOR("google-api-key", "AIza", "AIza(?:" URL64 "{35}(?!" ALNUM ")[\\w-]*|" URL64 "{30,60}+(?![\\w+/-]))"),
	VENDOR("google-oauth", "ya29. GOCSPX- 1//0", "ya29\\.[\\w.-]{19,}" URL64 "|GOCSPX-" URL64 "{20,}|"
	       "(?<![+/])1//0" URL64 "{40,200}+(?![\\w+/=-])"),
	VENDOR("grafana-token", "glsa_ glc_", "glsa_\\w{30,}|glc_[A-Za-z0-9+/=]{30,}"),
	VENDOR("groq-key", "gsk_", "gsk_" ALNUM "{30,}"),
	VENDOR("huggingface-token", "hf_", "hf_" ALNUM "{30,}"),
	VENDOR("linear-key", "lin_api_", "lin_api_" ALNUM "{20,}"),
	VENDOR("mailgun-key", "key-", "(?<![_-])key-" HEX "{32}(?!" ALNUM ")"),
	VENDOR("notion-token", "ntn_ secret_", "(?:ntn|secret)_" ALNUM "{40,}"),
	VENDOR("npm-token", "npm_", "npm_" ALNUM "{30,}"),
	VENDOR("openrouter-key", "sk-or-", "sk-or-v1-" ALNUM "{20,}"),
	VENDOR("openai-key", "sk-", "sk-(?:(?:proj|svcacct|admin)-" URL64 "{20,}|" ALNUM "{20}" URL64 "*)"),
	VENDOR("perplexity-key", "pplx-", "pplx-" ALNUM "{30,}"),
	VENDOR("postman-key", "PMAK-", "PMAK-[0-9a-f-]{30,}"),
	VENDOR("pypi-token", "pypi-Ag", "pypi-Ag" URL64 "{30,}"),
	VENDOR("replicate-token", "r8_", "r8_" ALNUM "{30,}"),
	VENDOR("rubygems-key", "rubygems_", "rubygems_" HEX "{30,}"),
	VENDOR("sendgrid-key", "SG.", "SG\\." URL64 "{16,40}\\." URL64 "{16,}"),
	VENDOR("sentry-token", "sntry", "sntry[su]_[\\w+/=]{30,}"),
	VENDOR("shopify-token", "shpat_ shpca_ shppa_ shpss_", "shp(?:at|ca|pa|ss)_" ALNUM "{20,}"),
	VENDOR("slack-token", "xox xapp-", "(?:xox[abceoprs]|xapp)-[A-Za-z0-9-]{16,}"),
	VENDOR("square-token", "sq0", "sq0(?:atp|csp)-" URL64 "{20,}"),
	VENDOR("stripe-key", "sk_live_ sk_test_ rk_live_ rk_test_ whsec_",
	       "(?:[sr]k_(?:live|test)|whsec)_" ALNUM "{16,}"),
	VENDOR("supabase-key", "sbp_ sb_secret_", "sbp_" HEX "{30,}|sb_secret_" URL64 "{20,}"),
	VENDOR("tailscale-key", "tskey-", "tskey-[a-z]{3,8}-" URL64 "{20,}"),
	VENDOR("vault-token", "hvs. hvb.", "hv[sb]\\." URL64 "{24,}"),
	VENDOR("xai-key", "xai-", "xai-" ALNUM "{40,}"),
	{ "telegram-token", ":AA", "(?<=\\d{8}):\\KAA" URL64 "{30,}", SAMPLE },
	{ "webhook", "hooks.slack.com /api/webhooks/",
	  "(?:hooks\\.slack\\.com/[a-z]{5,9}/|/api/webhooks/\\d{16,20}/)\\K[\\w/-]{20,}", SAMPLE },

	{ "url-password", "://", "://[^\\s/:[\"'<>\\\\]{0,100}+:\\K[^\\s/\"<>\\\\]{1,500}(?=@[\\w[$<{-])",
	  PLACEHOLDER },
	{ "url-password", "://", "://\\K" URL64 "{20,200}+(?=:?(?:x-oauth-basic)?@\\w)", NO_TOKEN },
	{ "url-signature", "sig= signature=", "(?<=[?&]|[?&]X-Amz-|[?&]X-Goog-)(?i:sig|signature)=\\K[\\w%+/=-]{20,}" },
	{ "url-signature", "?key= &key=", "[?&]key=\\K" URL64 "{20,}+", NO_TOKEN },
	{ "authorization", "authorization",
	  "(?i)authorization" IS "(?:" QUOTE ")?(?:(?:bearer|basic|token|bot|apikey) )?+\\K[\\w.~+/=:|-]{8,}+(?!\\()",
	  NO_TOKEN },
	{ "authorization", "bearer", START "[Bb]earer \\K[\\w.~+/=-]{16,}", NO_TOKEN },
	{ "authorization", "auth", "(?<=\")auth" QUOTE ": ?" QUOTE "\\K[A-Za-z0-9+/]{16,}=*", NO_TOKEN },
	{ "cookie", "cookie", "(?i)cookie" IS "(?:" QUOTE ")?\\K[\\w.-]{1,60}=[^\\r\\n\"'`\\\\]{8,}",
	  "[^=]*=(?:" PLACEHOLDER ")" },

	{ "command-line", "pass", "(?<=-)pass(?:word|wd|phrase)?(?<=--pass|--password|--passwd|--passphrase|"
	  "db-password|admin-password|root-password|http-password|docker-password|user-password) " VALUE, NO_PASSWORD "|(?:flags?|options?|arguments?|and|for|the|with)\\z" },
	{ "command-line", "pass", "(?:(?<=-store|-key|require)pass |(?<=-passin |-passout |-pass )pass:)" VALUE, NO_PASSWORD },
	{ "command-line", "token secret key", "(?<=-)" TOKEN " " VALUE, NO_TOKEN },
	{ "command-line", "mysql mariadb", START "(?:mysql|mariadb)[a-z-]{0,8}+(?=\\s)" THEN("-p") VALUE, PLACEHOLDER },
	{ "command-line", "sshpass login mongo", "(?:sshpass|(?<=docker |podman |az |registry )login|mongo[a-z]{0,7}+)(?= )"
	  THEN("-p ?") VALUE, NO_PASSWORD },
	{ "command-line", "redis-cli", "redis-cli" THEN("-a ") VALUE, NO_PASSWORD },
	{ "command-line", "curl", "curl" THEN("(?:-u ?|--user[ =])") "(?:" QUOTE ")?[^\\s:]{0,100}+:" BARE, PLACEHOLDER },

	{ "password", "pass pwd",
	  PASSWORD "(?:=(?!=)" VALUE "|" IS "(?:" QUOTED "|" NO_MERE_WORD BARE ")|>(?=[^<\\s]{1,200}</)" BARE ")",
	  NO_PASSWORD },
	{ "password", "password", "(?i:password) (?:is:? |was |to )?" "(?=" "(?:" QUOTE ")?[^\\s\\d]{0,40}+\\d)" VALUE,
	  NO_PASSWORD "|.{0,5}\\z" },
	{ "password", "identified", "(?:IDENTIFIED BY|(?<=' )identified by) " QUOTED, PLACEHOLDER },
	{ "assignment", "secret", "SECRET(?:_KEY)?=(?!=)" VALUE, NO_PASSWORD },
	{ "assignment", "token secret credential auth key pat", TOKEN "(?:" IS "| is )" VALUE, NO_TOKEN },
	{ "assignment", "token secret key pass", "(?:" PASSWORD "|" TOKEN ")" PAIRED VALUE, NO_TOKEN },
	{ "assignment", "token secret key pass",
	  "(?<=_)(?:" PASSWORD "|" TOKEN ") (?=[A-Za-z0-9+/]{20})" VALUE, NO_TOKEN },
};

/* clang-format on */

const size_t sfs_secret_rule_count = SFS_COUNT(sfs_secret_rules);

_Static_assert(SFS_COUNT(sfs_secret_rules) <= SFS_RULES_MAX, "a set of rules is one 64-bit word");
