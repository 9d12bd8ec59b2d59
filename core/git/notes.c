#include "core/git/notes.h"

#include "core/git/repo.h"

static const char *const kind_lines[] = {
	[SFS_CHECKPOINT_OF_POSITION] = "Kind: position",
	[SFS_CHECKPOINT_WAY_BACK] = "Kind: way back",
};

static const struct {
	const char *label;
	mode_t permissions; /* that it can give. Owners are not noted, so no file is set-user-ID */
} forms[] = {
	[SFS_NOTE_LEFT] = { "Left: ", 0 },
	[SFS_NOTE_ADDED] = { "Added: ", 0 },
	[SFS_NOTE_FILE] = { "File: ", 0777 },
	[SFS_NOTE_DIRECTORY] = { "Directory: ", 07777 },
};

void sfs_notes_add(struct sfs_notes *notes, enum sfs_note_kind kind, const char *path,
		   mode_t permissions)
{
	SFS_PUSH(notes, ((struct sfs_note){ kind, sfs_strdup(path),
					    permissions & forms[kind].permissions }));
}

void sfs_notes_release(struct sfs_notes *notes)
{
	SFS_EACH (note, notes)
		free(note->path);
	free(notes->items);
	*notes = (struct sfs_notes){ 0 };
}

void sfs_notes_write(struct sfs_buf *out, const struct sfs_notes *notes)
{
	if (notes->kind != SFS_CHECKPOINT_UNNOTED)
		sfs_buf_printf(out, "%s\n", kind_lines[notes->kind]);
	SFS_EACH (note, notes) {
		sfs_buf_puts(out, forms[note->kind].label);
		if (forms[note->kind].permissions)
			sfs_buf_printf(out, "%04o ", (unsigned)note->permissions);
		for (const unsigned char *at = (const unsigned char *)note->path; *at; at++) {
			if (*at > ' ' && *at <= '~' && *at != '%')
				sfs_buf_putc(out, (char)*at);
			else
				sfs_buf_printf(out, "%%%02x", *at);
		}
		sfs_buf_putc(out, '\n');
	}
}

static void read_note(struct sfs_notes *out, enum sfs_note_kind kind, struct sfs_str text)
{
	struct sfs_str digits = { 0 };
	mode_t permissions = 0;

	if (forms[kind].permissions)
		sfs_str_split(&text, ' ', &digits);
	for (size_t i = 0; i < digits.len; i++)
		permissions = permissions << 3 | (digits.data[i] & 7);

	char *path = sfs_percent_decoded(text);

	sfs_notes_add(out, kind, path, permissions);
	free(path);
}

void sfs_notes_read(struct sfs_notes *out, struct sfs_str message)
{
	for (struct sfs_str line; sfs_str_split(&message, '\n', &line);) {
		for (enum sfs_checkpoint_kind kind = SFS_CHECKPOINT_OF_POSITION;
		     kind < SFS_COUNT(kind_lines); kind++)
			if (sfs_str_is(line, kind_lines[kind]))
				out->kind = kind;
		for (enum sfs_note_kind kind = SFS_NOTE_LEFT; kind < SFS_COUNT(forms); kind++) {
			struct sfs_str rest = line;

			if (sfs_str_take(&rest, forms[kind].label))
				read_note(out, kind, rest);
		}
	}
}
