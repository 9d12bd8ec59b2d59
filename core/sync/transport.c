/* Runs git to list, fetch and push, and turns what it prints into progress, notices and errors. */
#include "core/sync/transport.h"

#include "core/base/limits.h"
#include "core/base/process.h"

#define LAST_WORDS "Could not read from remote repository." /* follows any better cause */
#define LOGIN_REFUSED "Permission denied ("

enum {
	DEFAULT_TIMEOUT_SECONDS = 120,
	REFSPECS_IN_PUSH = 500, /* they are arguments, whose total length is limited */
};

/* How the lines start that git prints when all is well, or after any failure. */
static const char *const routine_lines[] = {
	"Enumerating objects",
	"Counting objects",
	"Delta compression",
	"Checking connectivity",
	"Total ",
	"From ",
	"To ",
	"* [new ",
	"* branch ",
	"Everything up-to-date",
	"hint: ",
	"error: failed to push some refs",
	"Please make sure you have the correct access rights",
	"and the repository exists.",
};

/* Lines of ssh's that give a failure's cause, of which git's own last words say nothing. */
static const struct {
	const char *words, *cause;
} ssh_failures[] = {
	{ "Host key verification failed",
	  "~/.ssh/known_hosts does not vouch for the host's key; try ssh to that host first" },
	{ LOGIN_REFUSED, "no SSH key was accepted; add one to ssh-agent, or set sync.ssh_key" },
};

/* One run of git. */
struct call {
	const char *verb;	       /* as in "cannot VERB REMOTE" */
	const char *const *subcommand; /* with its options; ends with NULL */
	const char *const *operands;   /* those after the address */
	size_t operand_count;
	struct sfs_str input;

	struct sfs_transport *transport;
	struct sfs_buf output;
	char *cause;	 /* ssh's failure, or else git's first fatal error */
	bool offers_key; /* as in sfs_git_command */
};

/* Reads "STAGE:  40% (2/5)", and what may follow. */
static bool show_progress(const struct sfs_sync_options *options, struct sfs_str line)
{
	struct sfs_str stage;
	uint64_t percent;
	uint64_t done;
	uint64_t total;

	if (!sfs_str_split(&line, ':', &stage))
		return false;
	line = sfs_str_trim(line);
	if (!sfs_str_take_number(&line, &percent) || !sfs_str_take(&line, "% (") ||
	    !sfs_str_take_number(&line, &done) || !sfs_str_take(&line, "/") ||
	    !sfs_str_take_number(&line, &total))
		return false;

	/* A stage's name may be the server's text, so it is not shown. */
	const char *label = sfs_str_starts(stage, "Receiving") ? "Receiving"
			    : sfs_str_starts(stage, "Writing") ? "Sending"
							       : "Packing";

	if (options->progress && total <= UINT32_MAX)
		options->progress((void *)label, done, total);
	return true;
}

static bool is_routine(struct sfs_str line)
{
	for (size_t i = 0; i < SFS_COUNT(routine_lines); i++)
		if (sfs_str_starts(line, routine_lines[i]))
			return true;
	return !line.len;
}

/* git hides the password of a URL that it prints, but not always a token in the user's place. */
static char *without_secrets(struct sfs_str line)
{
	struct sfs_buf out = { 0 };

	for (struct sfs_str word; sfs_str_split(&line, ' ', &word);) {
		const size_t quotes = sfs_str_starts(word, "'");
		char *address = sfs_strndup(word.data + quotes, word.len - quotes);
		char *shown = sfs_sync_shown(address);

		sfs_buf_printf(&out, "%s%s%s", quotes ? "'" : "", shown, line.len ? " " : "");
		free(shown);
		free(address);
	}
	return sfs_buf_detach(&out);
}

/* A notice is passed on at once, since it may say where to go to log in. */
static void read_line(struct call *call, struct sfs_str line)
{
	const struct sfs_sync_options *options = call->transport->options;
	struct sfs_str text = line;

	sfs_str_take(&text, "remote:");
	text = sfs_str_trim(text);
	if (show_progress(options, text) || is_routine(text))
		return;
	for (size_t i = 0; !call->cause && i < SFS_COUNT(ssh_failures); i++)
		if (sfs_str_contains(line, ssh_failures[i].words))
			call->cause = sfs_strdup(ssh_failures[i].cause);
	if (call->offers_key && sfs_str_contains(line, LOGIN_REFUSED)) {
		call->transport->key_was_refused = true;
	} else if (!call->cause && sfs_str_take(&line, "fatal: ")) {
		call->cause = without_secrets(line);
	} else if (sfs_str_ends(sfs_str(call->cause), ":")) {
		char *start = call->cause;

		call->cause = sfs_sprintf("%s %.*s", start, SFS_STR_ARG(line));
		free(start);
	} else if (options->warn && !sfs_str_is(line, "fatal: " LAST_WORDS)) {
		char *notice = without_secrets(line);

		options->warn(notice);
		free(notice);
	}
}

static void read_lines(struct sfs_buf *errors, void *call)
{
	size_t start = 0;

	for (size_t end = 0; end < errors->len; end++) {
		if (errors->data[end] != '\r' && errors->data[end] != '\n')
			continue;
		read_line(call,
			  sfs_str_trim((struct sfs_str){ errors->data + start, end - start }));
		start = end + 1;
	}
	sfs_buf_drop_front(errors, start);
}

static int64_t silence_limit_ms(const struct sfs_config *config)
{
	const json_object *group = sfs_json_get(config->settings, "sync");
	const double seconds = sfs_json_get(group, "timeout_seconds")
				       ? sfs_json_number(group, "timeout_seconds")
				       : DEFAULT_TIMEOUT_SECONDS;

	return (int64_t)(SFS_MIN(seconds, (double)INT32_MAX) * SFS_SECOND);
}

/* Returns what sfs_process_run() does. */
static int run_git(struct call *call)
{
	struct sfs_git_command command = { 0 };
	struct sfs_buf errors = { 0 };
	int result = sfs_git_command_start(&command, call->transport);

	for (const char *const *word = call->subcommand; *word; word++)
		sfs_strings_add(&command.argv, *word);
	sfs_strings_add(&command.argv, "--");
	sfs_strings_add(&command.argv, command.address);
	for (size_t i = 0; i < call->operand_count; i++)
		sfs_strings_add(&command.argv, call->operands[i]);
	SFS_PUSH(&command.argv, NULL);
	SFS_PUSH(&command.environment, NULL);
	call->offers_key = command.offers_key;
	sfs_set_string(&call->cause, NULL);
	sfs_buf_clear(&call->output);
	if (!result)
		result = sfs_process_run(&(struct sfs_process){
			.argv = (const char *const *)command.argv.items,
			.environment = (const char *const *)command.environment.items,
			.input = call->input,
			.output = &call->output,
			.errors = &errors,
			.output_max = SFS_RECORD_MAX,
			.silence_ms = silence_limit_ms(call->transport->config),
			.on_errors = read_lines,
			.context = call,
		});
	read_line(call, sfs_str_trim(sfs_buf_str(&errors)));
	if (call->transport->options->progress)
		call->transport->options->progress(NULL, 0, 0);
	sfs_buf_release(&errors);
	sfs_strings_release(&command.argv);
	sfs_strings_release(&command.environment);
	free(command.address);
	return result;
}

/* A push prints "!<tab>FROM:TO<tab>REASON" for each ref that did not move. */
static int explain_status(const struct call *call, int status)
{
	for (struct sfs_str rest = sfs_buf_str(&call->output), line, from, to;
	     sfs_str_split(&rest, '\n', &line);)
		if (sfs_str_take(&line, "!\t") && sfs_str_split(&line, ':', &from) &&
		    sfs_str_split(&line, '\t', &to))
			return sfs_fail(EACCES, "the server refused %.*s: %.*s", SFS_STR_ARG(to),
					SFS_STR_ARG(line));
	if (!call->cause)
		return sfs_fail(EIO, "git failed with status %d", status);
	if (sfs_str_ends(sfs_str(call->cause), "terminal prompts disabled"))
		return sfs_fail(EACCES, "it wants a user name and a password; set SESFS_SYNC_USER "
					"and SESFS_SYNC_PASSWORD, or give git a credential helper");
	if (sfs_str_starts(sfs_str(call->cause), "Authentication failed"))
		return sfs_fail(EACCES, "the user name or password was refused");
	return sfs_fail(EIO, "%s", call->cause);
}

/* Hands git's output to `out`, unless that is NULL. */
static int make_call(struct sfs_buf *out, struct call call)
{
	char *shown = sfs_sync_shown(call.transport->options->remote);
	int result = run_git(&call);

	if (result > 0 && call.offers_key && call.transport->key_was_refused)
		result = run_git(&call);
	if (result > 0)
		result = explain_status(&call, result);
	else if (result == -ETIMEDOUT)
		result =
			sfs_fail(ETIMEDOUT,
				 "no answer for %g s; the setting sync.timeout_seconds allows more",
				 (double)silence_limit_ms(call.transport->config) / SFS_SECOND);
	else if (result == -ENOENT)
		result = sfs_fail(ENOENT, "git is not installed");
	if (result)
		sfs_fail_within(result, "cannot %s %s", call.verb, shown);
	else if (out)
		sfs_buf_add_str(out, sfs_buf_str(&call.output));
	sfs_buf_release(&call.output);
	free(call.cause);
	free(shown);
	return result;
}

int sfs_transport_list(struct sfs_buf *out, struct sfs_transport *transport, const char *pattern)
{
	static const char *const words[] = { "ls-remote", "--refs", NULL };

	return make_call(out, (struct call){ "reach", words, &pattern, 1, .transport = transport });
}

int sfs_transport_fetch(struct sfs_transport *transport, struct sfs_str refspecs)
{
	static const char *const words[] = {
		"fetch",
		"--stdin",
		"--progress",
		"--no-tags",
		"--no-prune",
		"--no-write-fetch-head",
		"--no-auto-gc",
		"--no-write-commit-graph",
		"--no-recurse-submodules",
		NULL,
	};
	int err = sfs_repo_remove_unfinished_fetch(transport->mirror);

	if (!err)
		err = make_call(NULL, (struct call){ "fetch from", words, .input = refspecs,
						     .transport = transport });
	return err ? err
		   : sfs_git_check(git_odb_refresh(transport->mirror->odb),
				   transport->mirror->path);
}

int sfs_transport_push(struct sfs_transport *transport, const struct sfs_strings *refspecs,
		       const char *lease)
{
	char *force = lease ? sfs_sprintf("--force-with-lease=%s", lease) : NULL;
	const char *const words[] = {
		"push",
		"--porcelain",
		"--progress",
		"--no-signed",
		"--no-follow-tags",
		"--no-recurse-submodules",
		force,
		NULL,
	};
	int err = sfs_repo_flush(transport->mirror);

	for (size_t i = 0; !err && i < refspecs->count; i += REFSPECS_IN_PUSH)
		err = make_call(NULL, (struct call){ "push to", words,
						     (const char *const *)refspecs->items + i,
						     SFS_MIN(refspecs->count - i, REFSPECS_IN_PUSH),
						     .transport = transport });
	free(force);
	return err;
}
