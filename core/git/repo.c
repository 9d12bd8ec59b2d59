#include "core/git/repo_private.h"

#include <fcntl.h>
#include <git2/sys/mempack.h>
#include <git2/sys/odb_backend.h>
#include <git2/sys/repository.h>
#include <inttypes.h>
#include <pthread.h>
#include <sys/file.h>
#include <unistd.h>

#include "core/base/file.h"
#include "core/base/limits.h"
#include "core/base/lock.h"
#include "core/base/os.h"
#include "core/base/path.h"

#define PENDING_MAX (32 * SFS_MIB)

enum {
	LOCK_TRIES = 10,
	LOCK_WAIT_MICROS = 20000,
	REF_PART_MAX = 220 /* bytes; a hash and ".lock" must still fit a file's name */
};

/* The two settings make stock git write private files, and show names in any script. */
static const char config_text[] = "[core]\n"
				  "\trepositoryformatversion = 0\n"
				  "\tbare = true\n"
				  "\tsharedRepository = 0600\n"
				  "\tquotePath = false\n";

const git_oid sfs_no_oid = { { 0 } };

bool sfs_is_bare_repository(const char *path)
{
	char *head = sfs_path_join(path, "HEAD");
	const bool found = sfs_is_file(head);

	free(head);
	return found;
}

/* libgit2 would copy templates, obey the umask and sync nothing. HEAD, last, completes it. */
static int create(const char *path)
{
	static const struct {
		const char *name, *text;
	} parts[] = {
		{ "objects/pack", NULL },
		{ "refs", NULL },
		{ "config", config_text },
		{ "HEAD", "ref: refs/heads/main\n" },
	};
	int err = 0;

	for (size_t i = 0; !err && i < SFS_COUNT(parts); i++) {
		char *part = sfs_path_join(path, parts[i].name);

		err = parts[i].text
			      ? sfs_file_write(part, sfs_str(parts[i].text), SFS_WRITE_DURABLE)
			      : sfs_make_dirs(part, true);
		free(part);
	}
	return err;
}

static int take_lock(struct sfs_repo *repo)
{
	repo->lock = sfs_os.open(repo->path, O_RDONLY | O_DIRECTORY, 0);
	if (repo->lock < 0)
		return sfs_fail_errno("%s", repo->path);

	char *holder = sfs_sprintf("another sesfs that is writing to %s", repo->path);
	const int err = sfs_lock(repo->lock, LOCK_EX, holder) < 0
				? sfs_fail_errno("cannot lock %s", repo->path)
				: 0;

	free(holder);
	return err;
}

static void ask_for_syncs(void)
{
	git_libgit2_opts(GIT_OPT_ENABLE_FSYNC_GITDIR, 1);
}

static int open_git(struct sfs_repo *repo)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	char *config_path = sfs_path_join(repo->path, "config");
	git_config *config = NULL;

	pthread_once(&once, ask_for_syncs);

	/* The settings come first, since libgit2 1.9 leaks a repository whose settings are bad. */
	int result = git_config_open_ondisk(&config, config_path);

	if (!result)
		result = git_repository_open_bare(&repo->git, repo->path);
	if (!result)
		result = git_repository_set_config(repo->git, config);
	if (!result)
		result = git_repository_odb(&repo->odb, repo->git);
	if (!result)
		result = git_mempack_new(&repo->memory);
	/* Last in line, so that what libgit2 writes by itself still goes to the disk. */
	if (!result)
		result = git_odb_add_backend(repo->odb, repo->memory, 0);
	git_config_free(config);
	free(config_path);
	return sfs_git_check(result, repo->path);
}

int sfs_repo_open(struct sfs_repo **out, const char *path, enum sfs_repo_access access)
{
	*out = NULL;
	if (access != SFS_REPO_CREATE && !sfs_is_bare_repository(path))
		return sfs_fail(ENOENT, "there is no repository at %s", path);

	struct sfs_repo *repo = sfs_alloc(sizeof(*repo));
	int err = sfs_git_start();

	repo->path = sfs_strdup(path);
	repo->lock = -1;
	if (!err && access == SFS_REPO_CREATE)
		err = sfs_make_dirs(path, true);
	if (!err && access != SFS_REPO_READ)
		err = take_lock(repo);
	if (!err && access == SFS_REPO_CREATE && !sfs_is_bare_repository(path))
		err = create(path);
	if (!err && access != SFS_REPO_READ)
		err = sfs_repo_remove_files(repo, "objects/pack", "pack_git2_");
	if (!err)
		err = open_git(repo);
	if (err)
		sfs_repo_close(repo);
	else
		*out = repo;
	return err;
}

void sfs_repo_close(struct sfs_repo *repo)
{
	if (!repo)
		return;
	git_odb_free(repo->odb);
	git_repository_free(repo->git);
	sfs_close(repo->lock);
	free(repo->pending.items);
	free(repo->path);
	free(repo);
}

/* The directory stays, since it is the lock. */
int sfs_repo_clear(const char *store, const char *name)
{
	struct sfs_repo repo = { .path = sfs_path_join(store, name) };
	int err = take_lock(&repo);

	if (!err)
		err = sfs_repo_remove_files(&repo, ".", "");
	sfs_close(repo.lock);
	free(repo.path);
	return err == -ENOENT ? 0 : err;
}

int sfs_repo_put(git_oid *out, struct sfs_repo *repo, git_object_t type, struct sfs_str data)
{
	const char *bytes = data.len ? data.data : "";
	int result = git_odb_hash(out, bytes, data.len, type);

	if (!result && git_odb_exists_ext(repo->odb, out, GIT_ODB_LOOKUP_NO_REFRESH) == 1)
		return 0;
	if (!result)
		result = repo->memory->write(repo->memory, out, bytes, data.len, type);
	if (result)
		return sfs_git_check(result, repo->path);
	SFS_PUSH(&repo->pending, *out);
	repo->pending_bytes += data.len;
	return repo->pending_bytes > PENDING_MAX ? sfs_repo_flush(repo) : 0;
}

int sfs_repo_put_commit(git_oid *out, struct sfs_repo *repo, const struct sfs_commit_text *commit)
{
	const int64_t seconds = SFS_MAX(commit->time, 0) / SFS_SECOND;
	struct sfs_buf text = { 0 };

	sfs_buf_printf(&text, "tree %s\n", sfs_oid_text(commit->tree).text);
	if (!git_oid_is_zero(commit->parent))
		sfs_buf_printf(&text, "parent %s\n", sfs_oid_text(commit->parent).text);
	sfs_buf_printf(&text, "author %s <%s@sesfs> %" PRId64 " +0000\n", commit->author,
		       commit->author, seconds);
	sfs_buf_printf(&text, "committer sesfs <sesfs@sesfs> %" PRId64 " +0000\n%s\n%s", seconds,
		       commit->headers ? commit->headers : "", commit->message);

	const int err = sfs_repo_put(out, repo, GIT_OBJECT_COMMIT, sfs_buf_str(&text));

	sfs_buf_release(&text);
	return err;
}

/* git_mempack_dump() would pack all that each new commit reaches, however much is on disk. */
int sfs_repo_flush(struct sfs_repo *repo)
{
	struct sfs_word name;
	const int err = repo->pending.count ? sfs_repo_write_pack(&name, repo, &repo->pending) : 0;

	if (err || !repo->pending.count)
		return err;
	repo->pending.count = 0;
	repo->pending_bytes = 0;
	return sfs_git_check(git_mempack_reset(repo->memory), repo->path);
}

static int write_ref(struct sfs_repo *repo, const char *name, const git_oid *target)
{
	const bool deletes = git_oid_is_zero(target);
	git_reference *ref = NULL;
	const int result =
		deletes ? git_reference_remove(repo->git, name)
			: git_reference_create(&ref, repo->git, name, target, true, NULL);

	git_reference_free(ref);
	return result == GIT_ENOTFOUND && deletes ? 0 : result;
}

/* No other sesfs is writing, and git holds a ref for a moment; so a lock that stays is dead. */
static int write_ref_past_locks(struct sfs_repo *repo, const char *name, const git_oid *target)
{
	int result = write_ref(repo, name, target);

	for (int tries = 0; result == GIT_ELOCKED && tries < LOCK_TRIES; tries++) {
		usleep(LOCK_WAIT_MICROS);
		result = write_ref(repo, name, target);
	}
	if (result != GIT_ELOCKED)
		return sfs_git_check(result, repo->path);

	char *lock = sfs_sprintf("%s/%s.lock", repo->path, name);

	sfs_os.unlink(lock);
	free(lock);

	const int err = sfs_repo_remove_files(repo, ".", "packed-refs.lock");

	return err ? err : sfs_git_check(write_ref(repo, name, target), repo->path);
}

int sfs_repo_set_ref(struct sfs_repo *repo, const char *name, const git_oid *target)
{
	char *path = sfs_path_join(repo->path, name);
	int err = sfs_repo_flush(repo);

	if (!err)
		err = sfs_make_parent(path, true);
	if (!err)
		err = write_ref_past_locks(repo, name, target);
	if (!err)
		chmod(path, 0600); /* absent if deleted, or if a packed ref had that target */
	free(path);
	return err;
}

int sfs_repo_list_refs(struct sfs_strings *out, struct sfs_repo *repo, const char *prefix)
{
	char *glob = sfs_sprintf("%s*", prefix);
	git_reference_iterator *refs = NULL;
	const char *name;
	int result = git_reference_iterator_glob_new(&refs, repo->git, glob);

	while (!result && !(result = git_reference_next_name(&name, refs)))
		sfs_strings_add(out, name);
	git_reference_iterator_free(refs);
	free(glob);
	return sfs_git_check(result == GIT_ITEROVER ? 0 : result, repo->path);
}

int sfs_repo_delete_refs(struct sfs_repo *repo, const char *prefix)
{
	char *dir = sfs_path_join(repo->path, prefix);
	struct sfs_strings names = { 0 };
	int err = sfs_repo_list_refs(&names, repo, prefix);

	SFS_EACH (name, &names)
		if (!err)
			err = sfs_repo_set_ref(repo, *name, &sfs_no_oid);
	if (!err)
		err = sfs_remove_tree(dir); /* locks and damaged refs are not listed */
	sfs_strings_release(&names);
	free(dir);
	return err;
}

int sfs_repo_remove_sessions(const char *store, const char *name, const char *const *roots,
			     const struct sfs_strings *ids)
{
	char *path = sfs_path_join(store, name);
	struct sfs_repo *repo = NULL;
	int err = sfs_is_dir(path) ? sfs_repo_open(&repo, path, SFS_REPO_CREATE) : 0;

	free(path);
	if (!repo)
		return err;
	SFS_EACH (id, ids) {
		for (const char *const *root = roots; !err && *root; root++) {
			char *prefix = sfs_ref_prefix(*root, *id);

			err = sfs_repo_delete_refs(repo, prefix);
			free(prefix);
		}
	}
	if (!err)
		err = sfs_repo_prune(repo);
	sfs_repo_close(repo);
	return err;
}

static bool must_escape(const char *text, const char *at)
{
	const unsigned char c = (unsigned char)*at;

	if (c == '.')
		return at == text || !at[1] || at[1] == '.' || sfs_same(at, ".lock");
	return c <= ' ' || c == 0x7f || strchr("%/\\~^:?*[", c) || (c == '@' && at[1] == '{');
}

void sfs_add_ref_part(struct sfs_buf *out, const char *text)
{
	const size_t start = out->len;

	for (const char *at = text; *at; at++) {
		const bool starts_character = ((unsigned char)*at & 0xc0) != 0x80;

		if (starts_character && out->len - start >= REF_PART_MAX) {
			sfs_buf_printf(out, "%%-%s", sfs_hex(sfs_key(text), 16).text);
			return;
		}
		if (must_escape(text, at))
			sfs_buf_printf(out, "%%%02X", (unsigned char)*at);
		else
			sfs_buf_putc(out, *at);
	}
}

char *sfs_percent_decoded(struct sfs_str text)
{
	struct sfs_buf out = { 0 };

	for (size_t i = 0; i < text.len; i++) {
		char digits[3] = "";

		if (i + 2 < text.len)
			memcpy(digits, text.data + i + 1, 2);

		const bool is_escape =
			text.data[i] == '%' && strspn(digits, "0123456789abcdefABCDEF") == 2;

		sfs_buf_putc(&out, (char)(is_escape ? strtol(digits, NULL, 16) : text.data[i]));
		i += is_escape ? 2 : 0;
	}
	return sfs_buf_detach(&out);
}

char *sfs_ref_prefix(const char *root, const char *id)
{
	struct sfs_buf prefix = { 0 };

	sfs_buf_puts(&prefix, root);
	sfs_add_ref_part(&prefix, id);
	sfs_buf_putc(&prefix, '/');
	return sfs_buf_detach(&prefix);
}

bool sfs_oid_parse(git_oid *out, struct sfs_str text)
{
	return text.len == GIT_OID_HEXSZ && !sfs_git_start() &&
	       !git_oid_fromstrn(out, text.data, text.len);
}

struct sfs_word sfs_oid_text(const git_oid *oid)
{
	struct sfs_word word = { 0 };

	git_oid_fmt(word.text, oid);
	return word;
}
