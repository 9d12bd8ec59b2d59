"""The agents: where npm puts each, and the settings that point it at the stand-in."""

import json
from dataclasses import dataclass, field
from pathlib import Path

from tools import COMMANDS, CodexTools, GeminiTools, PiTools, Tools

KEY = "dummy-key"
MODEL = "stand-in"  # and then the agent's name, so that another's model is told apart


@dataclass(frozen=True)
class Agent:
    format: str
    package: str
    command: str
    executable: str  # in node_modules
    tools: Tools
    ready: str  # a pattern for its screen once it takes a prompt
    compacted: str  # one for when it has made a summary
    compact: str = "/compact"
    compaction_replies: tuple[str, ...] = ()  # what it then records as the model's; {} is the summary
    leave: str = "/quit"
    variables: dict[str, str] = field(default_factory=dict)
    files: dict[str, str] = field(default_factory=dict)  # by their path in the home directory


def agents(url: str, trusted: list[Path]) -> list[Agent]:
    """Each may edit files and run the stand-in's commands in the `trusted` directories without asking."""
    return [claude_code(url, trusted), codex(url, trusted), pi(url), gemini_cli(url, trusted), opencode(url), qwen_code(url)]


def claude_code(url: str, trusted: list[Path]) -> Agent:
    state = {
        "hasCompletedOnboarding": True,
        "customApiKeyResponses": {"approved": [KEY]},
        "projects": {str(folder): {"hasTrustDialogAccepted": True} for folder in trusted},
    }
    allowed = ["Edit(./**)", *(f"Bash({command})" for command in COMMANDS)]
    settings = {"permissions": {"disableAutoMode": "disable", "allow": allowed}}
    return Agent(
        "claude-code",
        "@anthropic-ai/claude-code",
        "claude",
        "@anthropic-ai/claude-code-linux-x64/claude",
        Tools("Bash", reader="Read", writer="Write", editor="Edit"),
        ready=r"for shortcuts",
        compacted="Compacted",
        leave="/exit",
        variables={"ANTHROPIC_API_KEY": KEY, "ANTHROPIC_BASE_URL": url, "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"},
        files={".claude.json": json.dumps(state), ".claude/settings.json": json.dumps(settings)},
    )


def codex(url: str, trusted: list[Path]) -> Agent:
    settings = [
        f'model = "{MODEL}-codex"',
        'model_provider = "local"',
        "check_for_update_on_startup = false",
        f'model_providers.local = {{ name = "local", base_url = "{url}/v1", env_key = "OPENAI_API_KEY" }}',
        *(f'projects."{folder}".trust_level = "trusted"' for folder in trusted),
    ]
    return Agent(
        "codex",
        "@openai/codex",
        "codex",
        ".bin/codex",
        CodexTools("exec_command", "cmd"),
        ready=MODEL,
        compacted="Context compacted",
        compaction_replies=("{}",),
        variables={"OPENAI_API_KEY": KEY},
        files={".codex/config.toml": "\n".join(settings)},
    )


def pi(url: str) -> Agent:
    model = f"{MODEL}-pi"
    provider = {"baseUrl": f"{url}/v1", "api": "openai-completions", "apiKey": KEY, "models": [{"id": model}]}
    settings = {"defaultProvider": "local", "defaultModel": model, "compaction": {"keepRecentTokens": 50}}
    return Agent(
        "pi",
        "@earendil-works/pi-coding-agent",
        "pi",
        ".bin/pi",
        PiTools(path="path"),
        ready=MODEL,
        compacted="Compacted from",
        variables={"PI_OFFLINE": "1"},
        files={
            ".pi/agent/models.json": json.dumps({"providers": {"local": provider}}),
            ".pi/agent/settings.json": json.dumps(settings),
        },
    )


def gemini_cli(url: str, trusted: list[Path]) -> Agent:
    settings = {
        "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False, "defaultApprovalMode": "auto_edit"},
        "privacy": {"usageStatisticsEnabled": False},
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "model": {"name": f"{MODEL}-gemini"},
        "tools": {"shell": {"enableInteractiveShell": False}},  # with it, a quick command's output can be lost
    }
    return Agent(
        "gemini-cli",
        "@google/gemini-cli",
        "gemini",
        ".bin/gemini",
        GeminiTools("run_shell_command", reader="read_file", writer="write_file", editor="replace"),
        ready=r"Type your message",
        compacted="compressed from",
        compaction_replies=("Got it. Thanks for the additional context!",),
        compact="/compress",
        variables={"GEMINI_API_KEY": KEY, "GOOGLE_GEMINI_BASE_URL": url},
        files={
            ".gemini/settings.json": json.dumps(settings),
            ".gemini/trustedFolders.json": json.dumps({str(folder): "TRUST_FOLDER" for folder in trusted}),
        },
    )


def opencode(url: str) -> Agent:
    model = f"{MODEL}-opencode"
    provider = {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": f"{url}/v1", "apiKey": KEY}, "models": {model: {}}}
    settings = {"autoupdate": False, "model": f"local/{model}", "enabled_providers": ["local"], "provider": {"local": provider}}
    return Agent(
        "opencode",
        "opencode-ai",
        "opencode",
        "opencode-linux-x64/bin/opencode",
        Tools(path="filePath", old="oldString", new="newString"),
        ready=r"ctrl\+p",
        compacted=r"Compaction · .* · \d",
        leave="/exit",
        variables={"OPENCODE_DISABLE_MODELS_FETCH": "1"},
        files={".config/opencode/opencode.json": json.dumps(settings)},
    )


def qwen_code(url: str) -> Agent:
    settings = {
        "general": {"enableAutoUpdate": False},
        "privacy": {"usageStatisticsEnabled": False},
        "security": {"auth": {"selectedType": "openai"}},
        "tools": {"approvalMode": "auto-edit"},
    }
    return Agent(
        "qwen-code",
        "@qwen-code/qwen-code",
        "qwen",
        ".bin/qwen",
        Tools("run_shell_command", reader="read_file", writer="write_file"),
        ready=r"Type your message",
        compacted="compressed from",
        compact="/compress",
        variables={"OPENAI_API_KEY": KEY, "OPENAI_BASE_URL": f"{url}/v1", "OPENAI_MODEL": f"{MODEL}-qwen"},
        files={".qwen/settings.json": json.dumps(settings)},
    )
