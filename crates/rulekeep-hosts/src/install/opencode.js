// Written by `rulekeep init`, which replaces it; `rulekeep uninstall` removes it.
// OpenCode has no command hooks, so this hands its callbacks to `rulekeep hook opencode`.
import { spawnSync } from "node:child_process"
import process from "node:process"

const INSTALL = {}

const TIMEOUT_MS = 60_000
const MOST_RETRIES = 5

export const Rulekeep = async ({ client, directory }) => {
  const [program, ...args] = INSTALL.hook
  const sessions = new Map()
  const told = new Set()

  const tell = (message) => {
    if (process.argv.includes("run")) process.stderr.write(`${message}\n`)
    else client.tui.showToast({ body: { message, variant: "warning", duration: 15_000 } }).catch(() => {})
  }

  const remember = (id, info) => {
    const parent = info?.parentID
    const session = { root: parent && (sessions.get(parent)?.root ?? parent), agent: parent && info.agent }
    sessions.set(id, session)
    return session
  }

  const send = (name, input, output) => {
    const { root, agent } = sessions.get(input.sessionID) ?? {}
    const payload = JSON.stringify({ hook_event_name: name, cwd: directory, root, agent, input, output })
    const options = { input: payload, cwd: directory, encoding: "utf8", timeout: TIMEOUT_MS }
    const done = spawnSync(program, args, options)
    try {
      if (done.status !== 0) throw done.error ?? new Error(done.stderr.trim() || `it ended with ${done.signal ?? done.status}`)
      const reply = JSON.parse(done.stdout.trim() || "{}")
      if (reply.notice) tell(reply.notice)
      return reply
    } catch (error) {
      const passes = error.code === "ENOENT" && INSTALL.missing
      const failure = passes || `rulekeep could not run (${error.message}). Run \`rulekeep doctor\`.`
      if (!told.has(failure)) tell(failure)
      told.add(failure)
      return name === "tool.execute.before" && !passes ? { deny: failure } : {}
    }
  }

  // A session that is continued was created by an earlier process.
  const session = async (id) => {
    if (!sessions.has(id)) {
      const info = (await client.session.get({ path: { id } }).catch(() => ({}))).data
      if (info?.parentID) await session(info.parentID)
      if (!sessions.has(id)) {
        remember(id, info)
        send("session.resumed", { sessionID: id })
      }
    }
    return sessions.get(id)
  }

  const append = (output, text) => {
    if (Array.isArray(output.content)) output.content.push({ type: "text", text })
    else output.output = `${output.output ?? ""}\n\n${text}`
  }

  // No hook holds a sub-agent at its stop, but its reply has not reached the parent yet.
  const checkReply = async (output) => {
    const id = output.metadata?.sessionId
    const parts = /^([^]*?<task_result>\n)([^]*)(\n<\/task_result>[^]*)$/.exec(output.output ?? "")
    if (!id || !parts || output.metadata.background) return
    const { agent } = await session(id)
    let text = parts[2]
    for (let retries = 0; retries < MOST_RETRIES; retries++) {
      const { deny } = send("task.reply", { sessionID: id }, { text })
      if (!deny) break
      const body = { agent, model: output.metadata.model, parts: [{ type: "text", text: deny }] }
      const again = await client.session.prompt({ path: { id }, body })
      text = again.data?.parts?.findLast((part) => part.type === "text")?.text ?? text
    }
    output.output = parts[1] + text + parts[3]
  }

  return {
    config: async (config) => {
      if (INSTALL.mcp) config.mcp = { rulekeep: { type: "local", command: INSTALL.mcp }, ...config.mcp }
    },
    "chat.message": async (input, output) => {
      const state = await session(input.sessionID)
      state.note = send("chat.message", input, { parts: output.parts }).context
    },
    "experimental.chat.system.transform": async ({ sessionID }, output) => {
      if (!sessionID) return
      const { note } = await session(sessionID)
      const { context } = send("experimental.chat.system.transform", { sessionID })
      output.system.push(...[context, note].filter(Boolean))
    },
    "experimental.text.complete": async ({ sessionID }, { text }) => {
      const state = await session(sessionID)
      state.said = text
    },
    "tool.execute.before": async (input, output) => {
      await session(input.sessionID)
      const reply = send("tool.execute.before", input, output)
      if (reply.deny) throw new Error(reply.deny)
      Object.assign(output.args, reply.args)
    },
    "tool.execute.after": async (input, output) => {
      if (input.tool === "task" && output) await checkReply(output)
      const { context } = send("tool.execute.after", input, output)
      if (context && output) append(output, context)
    },
    event: async ({ event: { type, properties } }) => {
      const sessionID = properties?.sessionID ?? properties?.info?.id
      if (type === "session.created" && !sessions.has(sessionID)) {
        remember(sessionID, properties.info)
        send(type, { sessionID })
      } else if ((type === "session.idle" || type === "session.compacted") && sessions.has(sessionID)) {
        send(type, { sessionID }, { text: sessions.get(sessionID).said })
      }
    },
  }
}
