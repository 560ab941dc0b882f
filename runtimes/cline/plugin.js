// Beacon's plugin for Cline. `beacon endpoint install` writes it, and `uninstall` removes it.
import { spawn } from "node:child_process"

const COMMAND = "@BEACON_HOOK@"
const VARIABLES = "@BEACON_ENV@"
const MAX_WAIT_MS = 250

// Waits for the pipe to take the lines, and not for the program, which may outlive the agent.
const send = (lines) =>
  new Promise((resolve) => {
    const payload = lines.map((line) => JSON.stringify(line) + "\n").join("")
    const child = spawn(COMMAND[0], COMMAND.slice(1), {
      env: { ...process.env, ...VARIABLES },
      stdio: ["pipe", "ignore", "ignore"],
      detached: true,
    })
    const timer = setTimeout(resolve, MAX_WAIT_MS)
    const done = () => resolve(clearTimeout(timer))
    child.on("error", done)
    child.stdin.on("error", done)
    child.stdin.end(payload, done)
    child.unref()
  })

// An error or a returned value would change what the agent does.
const quietly =
  (handler) =>
  async (...given) => {
    try {
      await handler(...given)
    } catch {}
  }

let setup
const runStarts = new Map()

// Only `setup` is told the session, so its line goes in front of every call. A snapshot holds
// the whole conversation, of which only what is new is sent.
const report = (hook, { agentId, parentAgentId }, messages, more) =>
  setup && send([setup, { hook, arg: { snapshot: { agentId, parentAgentId, messages }, ...more } }])

const wordsOf = (message) => ({
  ...message,
  content: message.content.map(({ type, text }) => ({ type, text })),
})

const onTool = (hook) =>
  quietly(({ snapshot, toolCall, input, result, endedAt, durationMs }) =>
    report(hook, snapshot, [], { toolCall, input, result, endedAt, durationMs }),
  )

export default {
  name: "beacon",
  manifest: { capabilities: ["hooks"] },
  setup(api, context) {
    const { session, cwd, client, workspaceInfo } = context ?? {}
    if (!session?.sessionId) return
    const ctx = {
      session: { sessionId: session.sessionId },
      cwd: cwd ?? workspaceInfo?.rootPath,
      client: { version: client?.version },
      workspaceInfo: { latestGitBranchName: workspaceInfo?.latestGitBranchName },
    }
    setup = { hook: "setup", arg: { ctx } }
  },
  hooks: {
    beforeRun: quietly(({ snapshot }) => {
      const last = snapshot.messages.slice(-1)
      runStarts.set(snapshot.agentId, last[0]?.createdAt)
      return report("beforeRun", snapshot, last.map(wordsOf))
    }),
    beforeTool: onTool("beforeTool"),
    afterTool: onTool("afterTool"),
    afterRun: quietly(({ snapshot, result }) => {
      const start = runStarts.get(snapshot.agentId)
      runStarts.delete(snapshot.agentId)
      // A user message after the first is one with which a person may have steered the run.
      const isNew = ({ role, createdAt }) =>
        role === "assistant" ? createdAt >= start : role === "user" && createdAt > start
      const { runId, status, error } = result ?? {}
      return report("afterRun", snapshot, snapshot.messages.filter(isNew).map(wordsOf), {
        result: { runId, status, error: error?.message },
        endedAt: Date.now(),
      })
    }),
  },
}
