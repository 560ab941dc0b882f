// Beacon's plugin for OpenCode. `beacon endpoint install` writes it, and `uninstall` removes it.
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

const CALLS = ["chat.message", "tool.execute.before", "tool.execute.after"]
const EVENTS = ["session.created", "permission.asked", "permission.replied"]

// Most events are steps of something still streaming, and not worth a process.
const isWanted = ({ type, properties: { info, part } }) => {
  if (type === "message.updated") return info.role === "assistant" && info.time?.completed
  if (type === "message.part.updated") return part.state?.status === "error" || part.time?.end
  return EVENTS.includes(type)
}

export const Beacon = async ({ client, directory }) => {
  const sessions = new Map()

  // A resumed session was created before this process, and may be a subagent's.
  const lookUp = quietly(async (id) => {
    const patience = new Promise((resolve) => setTimeout(resolve, MAX_WAIT_MS))
    const answer = await Promise.race([client.session.get({ path: { id } }), patience])
    if (answer?.data) sessions.set(id, answer.data)
  })

  const report = (id, call) => {
    const { parentID, version, time, directory: own } = sessions.get(id) ?? {}
    const info = { id, parentID, version, time, directory: own ?? directory }
    const event = { type: "session.updated", properties: { sessionID: id, info } }
    return send([{ hook: "event", input: { event } }, call])
  }

  const hooks = {
    event: quietly(({ event }) => {
      const { sessionID, info, part } = event.properties
      if (["session.created", "session.updated"].includes(event.type)) sessions.set(info.id, info)
      if (event.type === "session.deleted") sessions.delete(info.id)
      if (!isWanted(event)) return
      const id = sessionID ?? (info ?? part).sessionID ?? info.id
      return report(id, { hook: "event", input: { event } })
    }),
  }
  for (const hook of CALLS) {
    hooks[hook] = quietly(async (input, output) => {
      if (hook === "chat.message" && !sessions.has(input.sessionID)) await lookUp(input.sessionID)
      // An attachment holds a whole file as its address.
      const parts = output?.parts?.map(({ url, ...part }) => part)
      await report(input.sessionID, { hook, input, output: { ...output, parts, attachments: undefined } })
    })
  }
  return hooks
}
