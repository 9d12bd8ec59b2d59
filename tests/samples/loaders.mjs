// node loaders.mjs LOADER FILE...
// Opens each file with an agent's own code, from the project's directory, and prints a JSON list:
// for each, {said: [[role, text], ...]} or {error}. No loader here starts a turn.
import { execFileSync, spawn } from "node:child_process";
import { closeSync, openSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";

/** @typedef {[role: string, text: string][]} Said */

const packages = join(import.meta.dirname, "node_modules");
const codexLog = join(import.meta.dirname, "codex.log");

/** @type {(content: any) => string} */
const textOf = (content) =>
  Array.isArray(content)
    ? content.map((block) => block.text).filter(Boolean).join("\n\n")
    : (content ?? "");

/** @type {(listed: boolean) => void} */
function mustBeListed(listed) {
  if (!listed) throw new Error("the agent does not list the session");
}

/** @type {(message: any) => [string, string]} */
function piMessage({ role, content, summary, command, output, errorMessage }) {
  if (role === "bashExecution") return ["user", textOf([{ text: `$ ${command}` }, { text: output }])];
  const roles = { assistant: "assistant", toolResult: "tool" };
  return [roles[role] ?? "user", summary ?? (textOf(content) || errorMessage) ?? ""];
}

async function openPi(/** @type {string} */ file) {
  const { SessionManager } = await import("@earendil-works/pi-coding-agent");
  return { SessionManager, session: SessionManager.open(file) };
}

let codex, piSessions;

/**
 * Node's readline can also end a line at U+2028, which Codex leaves raw in its JSON.
 * @param {import("node:stream").Readable} stream
 */
async function* linesOf(stream) {
  let rest = "";
  for await (const chunk of stream.setEncoding("utf8")) {
    const lines = chunk.split("\n");
    lines[0] = rest + lines[0];
    rest = lines.pop();
    yield* lines;
  }
}

function startCodex() {
  const server = spawn(process.execPath, [join(packages, "@openai/codex/bin/codex.js"), "app-server"], {
    env: { ...process.env, RUST_LOG: "codex_rollout=debug" },
    stdio: ["pipe", "pipe", openSync(codexLog, "w")],
  });
  const replies = linesOf(server.stdout);
  const send = (/** @type {object} */ message) => server.stdin.write(`${JSON.stringify(message)}\n`);
  let id = 0;

  return {
    send,
    async ask(/** @type {string} */ method, /** @type {object} */ params) {
      send({ id: ++id, method, params });
      for (;;) {
        const reply = JSON.parse((await replies.next()).value);
        if (reply.id !== id || reply.method) continue;
        if (reply.error) throw new Error(`${method}: ${reply.error.message}`);
        return reply.result;
      }
    },
    stop: () => new Promise((done) => server.on("exit", done).stdin.end()),
  };
}

/** @type {Record<string, (file: string) => Promise<Said>>} */
const loaders = {
  async "pi-branch"(file) {
    const entries = (await openPi(file)).session.getBranch();
    const spoken = entries.filter((entry) => entry.message || entry.summary || entry.content);
    return spoken.map((entry) => piMessage(entry.message ?? entry));
  },

  async "pi-context"(file) {
    return (await openPi(file)).session.buildSessionContext().messages.map(piMessage);
  },

  async pi(file) {
    const { SessionManager } = await openPi(file);
    piSessions ??= await SessionManager.list(process.cwd());
    mustBeListed(piSessions.some((session) => session.path === file));
    return loaders["pi-context"](file);
  },

  async "claude-code"(file) {
    const sdk = await import("@anthropic-ai/claude-agent-sdk");
    const id = basename(file, ".jsonl");
    const where = { dir: process.cwd() };
    mustBeListed((await sdk.listSessions(where)).some((session) => session.sessionId === id));
    return (await sdk.getSessionMessages(id, where)).map(({ type, message: { content } }) =>
      content[0]?.type === "tool_result" ? ["tool", textOf(content[0].content)] : [type, textOf(content)],
    );
  },

  async codex(file) {
    if (!codex) {
      codex = startCodex();
      await codex.ask("initialize", { clientInfo: { name: "sesfs-check", version: "0" } });
      codex.send({ method: "initialized" });
    }
    const threadId = basename(file, ".jsonl").slice(-36);
    let listed = false;
    for (let cursor; cursor !== null && !listed; ) {
      const page = await codex.ask("thread/list", { modelProviders: [], limit: 100, cursor });
      listed = page.data.some((thread) => thread.id === threadId);
      cursor = page.nextCursor;
    }
    const { thread } = await codex.ask("thread/resume", { threadId });
    await codex.ask("thread/unsubscribe", { threadId });
    mustBeListed(listed);
    // Codex passes over a line that it cannot take, and says so only in its log.
    const skipped = readFileSync(codexLog, "utf8").match(`${threadId}.* parse errors: (\\d+)`)?.[1];
    if (skipped !== "0") throw new Error(`Codex skipped ${skipped ?? "an unknown number of"} lines`);
    return thread.turns
      .flatMap((turn) => turn.items)
      .filter((item) => item.type.endsWith("Message"))
      .map((item) => [item.type === "userMessage" ? "user" : "assistant", item.text ?? textOf(item.content)]);
  },

  async "gemini-cli"(file) {
    const core = await import("@google/gemini-cli-core");
    const { messages } = await core.loadConversationRecord(file);
    return core.convertSessionToClientHistory(messages).flatMap((turn) => {
      const { role, parts } = turn.content ?? turn;
      const results = parts.map((part) => part.functionResponse?.response).filter(Boolean);
      return [
        [role === "model" ? "assistant" : "user", textOf(parts.filter((part) => !part.thought))],
        ...results.map((result) => ["tool", result.output ?? result.error]),
      ];
    });
  },

  async opencode(file) {
    const program = join(packages, "opencode-linux-x64/bin/opencode");
    const copy = join(import.meta.dirname, "from-opencode.json");
    const out = openSync(copy, "w"); // it cuts its output short on a pipe
    execFileSync(program, ["--pure", "import", file], { stdio: "pipe" });
    execFileSync(program, ["--pure", "export", basename(file, ".json")], { stdio: ["ignore", out, "pipe"] });
    closeSync(out);
    return JSON.parse(readFileSync(copy, "utf8")).messages.flatMap(({ info, parts }) => [
      [info.summary === true ? "user" : info.role, textOf(parts.filter((part) => part.type === "text"))],
      ...parts.filter((part) => part.state).map(({ state }) => ["tool", state.output ?? state.error]),
    ]);
  },

  async nanocoder(file) {
    const { sessionManager } = await import(join(packages, "@nanocollective/nanocoder/dist/session/session-manager.js"));
    const id = basename(file, ".json");
    await sessionManager.initialize();
    const listed = await sessionManager.listSessions({ workingDirectory: process.cwd() });
    mustBeListed(listed.some((session) => session.id === id));
    return (await sessionManager.loadSession(id)).messages.map(({ role, content }) => [role, content]);
  },
};

const [loader, ...files] = process.argv.slice(2);
const results = [];

for (const file of files) {
  results.push(await loaders[loader](file).then((said) => ({ said }), (error) => ({ error: String(error) })));
}
await codex?.stop();
process.stdout.write(JSON.stringify(results), () => process.exit(0));
