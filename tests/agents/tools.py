"""Each agent's own tools, as the stand-in calls them."""

from dataclasses import dataclass
from pathlib import Path

from protocols import Call

NOTES = "notes.txt"
COMMANDS = (f"cat {NOTES}", "cat absent.txt")  # the second fails


@dataclass(frozen=True)
class Tools:
    """The names of the tools, and of their arguments."""

    shell: str = "bash"
    command: str = "command"
    reader: str = "read"
    writer: str = "write"
    editor: str = "edit"
    path: str = "file_path"
    old: str = "old_string"
    new: str = "new_string"

    def run(self, command: str) -> Call:
        return Call(self.shell, {self.command: command})

    def read(self, file: Path) -> Call:
        return Call(self.reader, {self.path: str(file)})

    def write(self, file: Path, text: str) -> Call:
        return Call(self.writer, {self.path: str(file), "content": text})

    def edit(self, file: Path, old: str, new: str) -> Call:
        return Call(self.editor, {self.path: str(file), self.old: old, self.new: new})


class GeminiTools(Tools):
    def edit(self, file: Path, old: str, new: str) -> Call:
        return Call(self.editor, {**super().edit(file, old, new).arguments, "instruction": "Change the line."})


class PiTools(Tools):
    def edit(self, file: Path, old: str, new: str) -> Call:
        return Call(self.editor, {self.path: str(file), "edits": [{"oldText": old, "newText": new}]})


class CodexTools(Tools):
    """With a model that Codex does not know, everything goes through the shell."""

    def patch(self, *lines: str) -> Call:
        return self.run("\n".join(["apply_patch <<'EOF'", "*** Begin Patch", *lines, "*** End Patch", "EOF"]))

    def read(self, file: Path) -> Call:
        return self.run(f"cat {file}")

    def write(self, file: Path, text: str) -> Call:
        return self.patch(f"*** Add File: {file}", *(f"+{line}" for line in text.splitlines()))

    def edit(self, file: Path, old: str, new: str) -> Call:
        return self.patch(f"*** Update File: {file}", "@@", f"-{old}", f"+{new}")
