/* Who is at each end of a link. */
#include "core/git/sync_private.h"

#include <pwd.h>
#include <unistd.h>

#include "core/base/file.h"
#include "core/base/limits.h"
#include "core/base/path.h"

/* How a key in OpenSSH's format starts if its cipher is "none". */
#define OPEN_KEY "b3BlbnNzaC1rZXktdjEAAAAABG5vbmU"

enum ssh_login {
	CHOSEN_KEY,
	AGENT,
	USUAL_KEYS
};

static const char *const usual_keys[] = { ".ssh/id_ed25519", ".ssh/id_ecdsa", ".ssh/id_rsa" };

static int give_up(struct sfs_link *link, char *cause)
{
	free(link->cause);
	link->cause = cause;
	return GIT_EUSER;
}

static char *ask(const struct sfs_link *link, const char *prompt, bool is_secret)
{
	return link->options->ask ? link->options->ask(prompt, is_secret) : NULL;
}

/* libgit2 gives up altogether on a key that it cannot read, so such a key is not offered. */
static bool unlock_key(struct sfs_link *link, const char *path)
{
	struct sfs_buf key = { 0 };
	const bool readable = !sfs_file_read(&key, path, SFS_MIB);
	const struct sfs_str text = sfs_buf_str(&key);
	const bool locked = sfs_str_contains(text, "OPENSSH PRIVATE KEY")
				    ? !sfs_str_contains(text, OPEN_KEY)
				    : sfs_str_contains(text, "ENCRYPTED");

	if (locked && !link->secret) {
		char *prompt = sfs_format("Passphrase for %s: ", path);

		link->secret = ask(link, prompt, true);
		free(prompt);
	}
	if (key.data)
		explicit_bzero(key.data, key.len);
	sfs_buf_release(&key);
	return readable && (!locked || link->secret);
}

static char *key_path(const struct sfs_link *link)
{
	const char *chosen = sfs_json_text(sfs_json_get(link->config->settings, "sync"), "ssh_key");

	if (link->login >= USUAL_KEYS)
		return sfs_path_in_home(usual_keys[link->login - USUAL_KEYS]);
	return link->login == CHOSEN_KEY && chosen ? sfs_path_absolute(chosen) : NULL;
}

static int log_in_by_key(git_credential **out, struct sfs_link *link, const char *user)
{
	for (; link->login < USUAL_KEYS + SFS_COUNT(usual_keys); link->login++) {
		if (link->login == AGENT && sfs_env("SSH_AUTH_SOCK"))
			return git_credential_ssh_key_from_agent(out, user);

		char *path = key_path(link);
		const bool usable = path && unlock_key(link, path);
		const int result =
			usable ? git_credential_ssh_key_new(out, user, NULL, path, link->secret)
			       : 0;

		free(path);
		if (usable)
			return result;
	}
	return give_up(link,
		       sfs_format("no SSH key was accepted for %s; add one to ssh-agent, or name "
				  "its file in the setting sync.ssh_key",
				  user));
}

static int log_in_by_password(git_credential **out, struct sfs_link *link, const char *user)
{
	if (link->login)
		return give_up(link, sfs_strdup("the user name or password was refused"));
	if (!link->user)
		link->user = sfs_strdup(user && *user ? user : sfs_env("SESFS_SYNC_USER"));
	if (!link->user)
		link->user = ask(link, "User name: ", false);
	if (!link->secret)
		link->secret = sfs_strdup(sfs_env("SESFS_SYNC_PASSWORD"));
	if (!link->secret && link->user)
		link->secret = ask(link, "Password or token: ", true);
	if (!link->user || !link->secret)
		return give_up(link, sfs_strdup("it wants a user name and a password; set "
						"SESFS_SYNC_USER and SESFS_SYNC_PASSWORD"));
	return git_credential_userpass_plaintext_new(out, link->user, link->secret);
}

int sfs_link_log_in(git_credential **out, SFS_UNUSED const char *url, const char *user,
		    unsigned allowed, void *payload)
{
	struct sfs_link *link = payload;

	if (allowed & GIT_CREDENTIAL_USERNAME) {
		const struct passwd *me = getpwuid(getuid());

		return git_credential_username_new(out, me ? me->pw_name : "git");
	}
	/* To be asked again on one connection is to have been refused. */
	if (link->login_tried) {
		link->login++;
		sfs_set_string(&link->secret, NULL);
	}
	link->login_tried = true;
	if (allowed & GIT_CREDENTIAL_SSH_KEY)
		return log_in_by_key(out, link, user);
	if (allowed & GIT_CREDENTIAL_USERPASS_PLAINTEXT)
		return log_in_by_password(out, link, user);
	return give_up(link, sfs_strdup("it accepts neither a key nor a password"));
}

int sfs_link_check_host(git_cert *certificate, int valid, const char *host, void *payload)
{
	if (valid)
		return 0;
	if (certificate->cert_type != GIT_CERT_HOSTKEY_LIBSSH2)
		return give_up(payload, sfs_format("the certificate of %s is not trusted", host));
	return give_up(payload,
		       sfs_format("the host key of %s is not the one in ~/.ssh/known_hosts, or is "
				  "not there; connect once with ssh to check it",
				  host));
}
