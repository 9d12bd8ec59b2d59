/* A position's directories: messages/, attachments/, slices/ and append/. */
#include "fs/tree/parts.h"

#include <inttypes.h>

#include "core/base/path.h"
#include "core/catalog/origin.h"
#include "core/views/brief.h"
#include "core/views/markdown.h"
#include "core/views/parse.h"
#include "core/views/slice.h"
#include "fs/tree/types.h"

static int load_numbered(struct sfs_message *out, const struct sfs_node **node,
			 struct sfs_basis *basis)
{
	*node = sfs_path_message(basis->at.tip, basis->file->n);
	if (!*node)
		return -ENOENT;
	if ((*node)->item.time)
		basis->mtime = (*node)->item.time;
	return sfs_graph_load(out, basis->state->graph, *node);
}

static int compose_message(struct sfs_buf *out, struct sfs_basis *basis)
{
	struct sfs_message message = { 0 };
	const struct sfs_node *node;
	const int err = load_numbered(&message, &node, basis);

	if (!err)
		sfs_markdown_add_body(out, &message, node->n, SFS_WITH_FENCES);
	sfs_message_release(&message);
	return err;
}

static int save_message(const struct sfs_writing *writing)
{
	return sfs_save_with(writing, sfs_plan_message);
}

static int compose_attachment(struct sfs_buf *out, struct sfs_basis *basis)
{
	struct sfs_message message = { 0 };
	const struct sfs_node *node;
	const int err = load_numbered(&message, &node, basis);
	int result = -ENOENT;

	SFS_EACH (attachment, &message.attachments) {
		if (sfs_same(sfs_attachment_name(attachment, node->n).text, basis->file->name)) {
			result = sfs_graph_load_attachment(attachment, basis->state->graph, node);
			*out = attachment->data;
			attachment->data = (struct sfs_buf){ 0 };
			break;
		}
	}
	sfs_message_release(&message);
	return err ? err : result;
}

static const struct sfs_file_type message_type = { NULL, S_IFREG, SFS_NO_UNLINK,
						   .compose = compose_message,
						   .save = save_message };
static const struct sfs_file_type attachment_type = { NULL, S_IFREG,
						      .compose = compose_attachment };

/* Adds the names that one message has in messages/ or attachments/. Each starts with its number. */
static int name_files(struct sfs_strings *names, const struct sfs_basis *basis,
		      const struct sfs_node *node)
{
	struct sfs_message message = { 0 };
	int err = 0;

	if (basis->file->type == &sfs_messages_type)
		sfs_strings_adopt(names, sfs_sprintf("%0*" PRIu32 "-%s.md", SFS_NUMBER_WIDTH,
						     node->n, sfs_role_name(node->item.role)));
	else if (node->item.attachments)
		err = sfs_graph_load(&message, basis->state->graph, node);
	SFS_EACH (attachment, &message.attachments)
		sfs_strings_add_once(names, sfs_attachment_name(attachment, node->n).text);
	sfs_message_release(&message);
	return err;
}

static int lookup_numbered(struct sfs_file **out, struct sfs_file *dir, const char *name)
{
	struct sfs_str rest = sfs_str(name);
	struct sfs_strings names = { 0 };
	struct sfs_basis basis;
	uint64_t n;

	if (!sfs_str_take_number(&rest, &n))
		return -ENOENT;

	int err = sfs_basis_open(&basis, dir);
	const struct sfs_node *node = err ? NULL : sfs_path_message(basis.at.tip, n);

	if (node)
		err = name_files(&names, &basis, node);
	if (!err && sfs_strings_have(&names, name)) {
		*out = sfs_file_new(
			dir, dir->type == &sfs_messages_type ? &message_type : &attachment_type,
			name, name);
		(*out)->n = (uint32_t)n;
	}
	sfs_strings_release(&names);
	sfs_basis_close(&basis);
	return err || *out ? err : -ENOENT;
}

static int list_numbered(struct sfs_listing *out, struct sfs_file *dir)
{
	struct sfs_nodes path = { 0 };
	struct sfs_basis basis;
	int err = sfs_basis_open(&basis, dir);

	sfs_path_messages(&path, NULL, basis.at.tip);
	for (size_t i = 0; !err && i < path.count; i++) {
		struct sfs_strings names = { 0 };

		err = name_files(&names, &basis, path.items[i]);
		SFS_EACH (name, &names)
			sfs_listing_add(out, dir, S_IFREG, *name, *name);
		sfs_strings_release(&names);
	}
	free(path.items);
	sfs_basis_close(&basis);
	return err;
}

static int render_slice(struct sfs_text **out, struct sfs_basis *basis)
{
	const struct sfs_origin origin =
		sfs_card_origin(basis->file->card, basis->state, basis->at.tip);

	return sfs_slice(out, &origin, basis->file->name);
}

/* A slice's links are relative to it, however it was reached. */
static char *find_linked(const struct sfs_file *slices, const char *name)
{
	struct sfs_buf path = { 0 };

	if (sfs_same(name, sfs_attachments_type.name))
		return sfs_path_join("..", name);
	if (!sfs_same(name, SFS_BRIEF_CHILDREN))
		return NULL;
	for (const struct sfs_file *dir = slices; !sfs_file_is_session(dir); dir = dir->parent)
		sfs_buf_puts(&path, "../");
	sfs_buf_puts(&path, sfs_children_type.name);
	return sfs_buf_detach(&path);
}

/* Whether the name parses comes out when the file is stat'ed, which every lookup goes on to do. */
static int lookup_slice(struct sfs_file **out, struct sfs_file *dir, const char *name)
{
	static const struct sfs_file_type slice = { NULL, S_IFREG, .render = render_slice };
	static const struct sfs_file_type link = { .kind = S_IFLNK };
	char *target = find_linked(dir, name);

	*out = sfs_file_new(dir, target ? &link : &slice, name, name);
	(*out)->target = target;
	return 0;
}

char *sfs_file_spec(const struct sfs_file *file)
{
	const struct sfs_str spec = sfs_slice_spec(file->name);

	if (file->type == &message_type)
		return sfs_sprintf("%" PRIu32, file->n);
	if (file->parent->type == &sfs_chat_type)
		return sfs_strdup("chat");
	return file->type->render == render_slice ? sfs_strndup(spec.data, spec.len) : NULL;
}

static const struct sfs_file_type *const slice_examples[] = {
	SFS_ROW("brief.md", S_IFREG, .render = render_slice),
	SFS_ROW("chat.md", S_IFREG, .render = render_slice),
	SFS_ROW("user.md", S_IFREG, .render = render_slice),
	SFS_ROW("last-10.md", S_IFREG, .render = render_slice),
	NULL,
};

static int render_nothing(struct sfs_text **out, SFS_UNUSED struct sfs_basis *basis)
{
	*out = sfs_text_new(NULL, SFS_MARKDOWN);
	return 0;
}

static int append_verbatim(const struct sfs_writing *writing)
{
	struct sfs_messages messages = { 0 };
	struct sfs_message *message = sfs_messages_add(&messages);

	message->role = (enum sfs_role)writing->file->type->detail;
	sfs_buf_add_str(&message->content, writing->text);
	return sfs_append_parsed(writing, &messages, 0);
}

#define APPENDER(name, role)                                               \
	SFS_ROW(name, S_IFREG, SFS_ONLY_APPENDS, .render = render_nothing, \
		.append = append_verbatim, .detail = (role))

static const struct sfs_file_type *const appenders[] = {
	APPENDER("user", SFS_USER),
	APPENDER("assistant", SFS_ASSISTANT),
	APPENDER("system", SFS_SYSTEM),
	NULL,
};

const struct sfs_file_type sfs_messages_type = { "messages", S_IFDIR, SFS_TAKES_SCRATCH,
						 .lookup = lookup_numbered, .list = list_numbered };
const struct sfs_file_type sfs_attachments_type = { "attachments", S_IFDIR,
						    .lookup = lookup_numbered,
						    .list = list_numbered };
const struct sfs_file_type sfs_slices_type = { "slices", S_IFDIR, .rows = slice_examples,
					       .lookup = lookup_slice };
const struct sfs_file_type sfs_append_type = { "append", S_IFDIR, SFS_TAKES_SCRATCH,
					       .rows = appenders };
