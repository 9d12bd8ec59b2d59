/*
 * What git is told about a remote. Secrets and users' text go in the environment, where no other
 * user can read them and no shell parses them: the two commands that git runs for sesfs are fixed.
 */
#include "core/sync/transport.h"

#include "core/base/file.h"
#include "core/base/path.h"
#include "core/base/process.h"

#define PASSWORD_HELPER \
	"!f() { [ $1 != get ] || printf 'password=%s\\n' \"$SESFS_SYNC_PASSWORD\"; }; f"

/* ssh expands these variables itself, once. In the argument of -i, it would expand any %. */
#define KEY_OPTIONS " -o IdentitiesOnly=yes -o 'IdentityFile=${SESFS_SSH_KEY}'"
#define FILE_IN_HOME " -o '%s=${HOME}/.ssh/%s'"

static const char *const usual_keys[] = { "id_ed25519", "id_ecdsa", "id_rsa" };

/* A hook that calls sesfs has these set for its own repository. */
static const char *const repository_variables[] = {
	"GIT_DIR",
	"GIT_COMMON_DIR",
	"GIT_WORK_TREE",
	"GIT_INDEX_FILE",
	"GIT_NAMESPACE",
	"GIT_OBJECT_DIRECTORY",
	"GIT_ALTERNATE_OBJECT_DIRECTORIES",
	"GIT_QUARANTINE_PATH",
	"GIT_SHALLOW_FILE",
	"GIT_GRAFT_FILE",
};

static const char *const fixed_settings[] = {
	"core.hooksPath=/dev/null",    /* the user's hooks are meant for code */
	"core.logAllRefUpdates=false", /* a log would leave purged text reachable */
	"core.fsync=all",
	"core.bigFileThreshold=16k", /* chunks have no lines in common, so seek no deltas */
	"fetch.unpackLimit=1",	     /* only a fetch that stores its pack reports progress */
	"color.remote=false",
	"color.transport=false",
};

/* The parts of SCHEME://[USER[:PASSWORD]@]HOST/PATH. What is absent has no `data`. */
struct url {
	struct sfs_str scheme; /* with its "://" */
	struct sfs_str user, password;
	struct sfs_str place; /* HOST/PATH, or all of an address that is no URL */
};

static struct url split_url(const char *address)
{
	const char *scheme_end = strstr(address, "://");
	const char *start = scheme_end ? scheme_end + strlen("://") : address;
	const char *at = scheme_end ? memrchr(start, '@', strcspn(start, "/")) : NULL;
	const char *colon = at ? memchr(start, ':', (size_t)(at - start)) : NULL;
	struct url url = { { address, (size_t)(start - address) },
			   .place = sfs_str(at ? at + 1 : start) };

	if (at)
		url.user = (struct sfs_str){ start, (size_t)((colon ? colon : at) - start) };
	if (colon)
		url.password = (struct sfs_str){ colon + 1, (size_t)(at - colon - 1) };
	return url;
}

static bool is_http(const struct url *url)
{
	return sfs_str_is(url->scheme, "https://") || sfs_str_is(url->scheme, "http://");
}

static char *join_url(const struct url *url, bool with_user)
{
	return sfs_sprintf("%.*s%.*s%s%s", SFS_STR_ARG(url->scheme),
			   with_user ? (int)url->user.len : 0, url->user.data ? url->user.data : "",
			   with_user && url->user.data ? "@" : "", url->place.data);
}

char *sfs_sync_shown(const char *remote)
{
	const struct url url = split_url(remote);

	/* Over HTTP, a token often stands in for the user's name. */
	return join_url(&url, !is_http(&url) && !url.password.data);
}

static void set_variable(struct sfs_git_command *command, const char *name, const char *value)
{
	sfs_strings_adopt(&command->environment, sfs_sprintf("%s=%s", name, value));
}

/* Gives git the setting PREFIX.KEY by way of the variable `name`. */
static void configure(struct sfs_git_command *command, const char *prefix, const char *key,
		      const char *name, const char *value)
{
	set_variable(command, name, value);
	sfs_strings_adopt(&command->argv, sfs_sprintf("--config-env=%s.%s=%s", prefix, key, name));
}

/* Both are for the address's host alone, so a redirect to another host gets neither. */
static int add_login(struct sfs_git_command *command, const struct url *url)
{
	char *scope = sfs_sprintf("credential.%.*s%.*s", SFS_STR_ARG(url->scheme),
				  (int)strcspn(url->place.data, "/"), url->place.data);
	char *user = url->user.len ? sfs_percent_decoded(url->user)
				   : sfs_strdup(sfs_env("SESFS_SYNC_USER"));
	char *password = url->password.data ? sfs_percent_decoded(url->password)
					    : sfs_strdup(sfs_env("SESFS_SYNC_PASSWORD"));
	const bool fits =
		!(user && strpbrk(user, "\r\n")) && !(password && strpbrk(password, "\r\n"));

	if (user)
		configure(command, scope, "username", "SESFS_SYNC_USER", user);
	if (password) {
		/* An empty value drops the user's helpers, which would store this password. */
		configure(command, scope, "helper", "SESFS_NO_HELPER", "");
		configure(command, scope, "helper", "SESFS_HELPER", PASSWORD_HELPER);
		set_variable(command, "SESFS_SYNC_PASSWORD", password);
	}
	free(password);
	free(user);
	free(scope);
	return fits ? 0 : sfs_fail(EINVAL, "a user name or a password cannot hold a line break");
}

static bool is_in_ssh_folder(const char *name)
{
	char *path = sfs_sprintf("%s/.ssh/%s", sfs_env("HOME"), name);
	const bool is_there = sfs_is_file(path);

	free(path);
	return is_there;
}

/* ssh ignores HOME and goes by the account's home, but for sesfs and git `~` is HOME. */
static void add_files_in_home(struct sfs_buf *options)
{
	char *account_home = sfs_path_account_home();

	if (sfs_env("HOME") && !sfs_same(sfs_env("HOME"), account_home) &&
	    is_in_ssh_folder("known_hosts")) {
		sfs_buf_printf(options, FILE_IN_HOME, "UserKnownHostsFile", "known_hosts");
		for (size_t i = 0; i < SFS_COUNT(usual_keys); i++)
			if (is_in_ssh_folder(usual_keys[i]))
				sfs_buf_printf(options, FILE_IN_HOME, "IdentityFile",
					       usual_keys[i]);
	}
	free(account_home);
}

/* Adds the user's own command for ssh, chosen as git chooses it. False if there is none. */
static bool add_own_ssh(struct sfs_buf *out, const char *mirror)
{
	const char *const argv[] = {
		"git", "--git-dir", mirror, "config", "core.sshCommand", NULL
	};

	if (sfs_env("GIT_SSH_COMMAND"))
		sfs_buf_puts(out, sfs_env("GIT_SSH_COMMAND"));
	else if (!sfs_process_run(&(struct sfs_process){ argv, .output = out }))
		sfs_buf_set_len(out, sfs_str_trim_end(sfs_buf_str(out)).len);
	else if (sfs_env("GIT_SSH"))
		sfs_buf_puts(out, "\"$GIT_SSH\"");
	return out->len;
}

/* `key` may be NULL. It comes first, since ssh offers keys in the order of its options. */
static void add_ssh(struct sfs_git_command *command, const char *key, const char *mirror)
{
	struct sfs_buf ssh = { 0 };
	const bool is_own = add_own_ssh(&ssh, mirror);

	if (!is_own)
		sfs_buf_puts(&ssh, "ssh");

	const size_t without_options = ssh.len;

	if (key) {
		char *path = sfs_path_absolute(key);

		sfs_buf_puts(&ssh, KEY_OPTIONS);
		set_variable(command, "SESFS_SSH_KEY", path);
		command->offers_key = true;
		free(path);
	}
	if (!is_own)
		add_files_in_home(&ssh);
	if (ssh.len > without_options)
		set_variable(command, "GIT_SSH_COMMAND", ssh.data);
	sfs_buf_release(&ssh);
}

int sfs_git_command_start(struct sfs_git_command *out, const struct sfs_transport *transport)
{
	const char *key =
		sfs_json_text(sfs_json_get(transport->config->settings, "sync"), "ssh_key");
	const struct url url = split_url(transport->options->remote);

	out->address = join_url(&url, !is_http(&url) || !url.password.data);
	sfs_strings_add(&out->argv, "git");
	sfs_strings_adopt(&out->argv, sfs_sprintf("--git-dir=%s", transport->mirror->path));
	for (size_t i = 0; i < SFS_COUNT(fixed_settings); i++) {
		sfs_strings_add(&out->argv, "-c");
		sfs_strings_add(&out->argv, fixed_settings[i]);
	}
	for (size_t i = 0; i < SFS_COUNT(repository_variables); i++)
		sfs_strings_add(&out->environment, repository_variables[i]);
	set_variable(out, "LANGUAGE", "C"); /* transport.c reads git's messages */
	if (!transport->options->may_ask)
		set_variable(out, "GIT_TERMINAL_PROMPT", "0");
	if (sfs_env("SSL_CERT_FILE"))
		configure(out, "http", "sslCAInfo", "SSL_CERT_FILE", sfs_env("SSL_CERT_FILE"));
	add_ssh(out, transport->key_was_refused ? NULL : key, transport->mirror->path);
	return is_http(&url) ? add_login(out, &url) : 0;
}
