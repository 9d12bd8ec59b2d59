import json
import re
from pathlib import Path

from raw import Lines, Reading, chat_message, total
from scratch import Json
from tables import rows

MARKS = ["state.db"]

LEFT_OUT: dict[str, str] = {}

PARTS = "\0json:"
SKILL = re.compile(r'(\[IMPORTANT: The user has invoked the "(.*?)".*skill invocation:) (.*)', re.S)


def pieces(text: str) -> Json:
    """What one text of Hermes's is made of, where sesfs shows those apart; or None."""
    if text.startswith(PARTS):
        return json.loads(text.removeprefix(PARTS))
    skill = SKILL.match(text)
    return [skill[1], f"/{skill[2]} {skill[3]}"] if skill else None


def in_row(row: Json) -> Lines:
    content = pieces(row["content"] or "") or row["content"]
    if isinstance(content, list):
        content = [{"text": part} if isinstance(part, str) else part for part in content]
    return chat_message(
        {
            "content": content,
            "reasoning": row["reasoning"] or row["reasoning_content"],
            "tool_calls": json.loads(row["tool_calls"] or "[]"),
        }
    )


def said(root: Path) -> Reading:
    for path in root.glob("state.db"):
        once = "SELECT * FROM messages GROUP BY session_id, role, timestamp, content, tool_calls"
        yield path, total(map(in_row, rows(path, once)))
