// Stands for all that is beneath the plugin: the session, Beacon, the model and the desktop app.
import type { On } from 'claude-code'
import { mock } from 'claude-code/testing'
import type { Engine } from 'claude-code/testing'

export const PLUGIN = 'beacon-auto-handoff'
export const ATTEMPT = { prompt: 'Write the handoff.', cutoff: 'record-7' }
export const DRAFT = '# Handoff: Totals are rounded'
export const SLOW = 1000

const USAGE = {
  input_tokens: 0,
  output_tokens: 0,
  cache_read_input_tokens: 0,
  cache_creation_input_tokens: 0,
}
const SUMMARY = [{ role: 'user' as const, text: 'A summary.', toolUses: [] }]
const BAND = {
  hasSurvey: false,
  isCollapsed: false,
  isWorking: false,
  maxRows: 20,
  bodyColumns: 120,
  scroll: { offset: 0, bodyRows: 20 },
  view: {},
}

export function world($: Engine, on: On) {
  const clock = mock.clock(on)
  const session = mock.session(on)
  const is = {
    session: 'old',
    isEmpty: false,
    tokens: undefined as number | undefined,
    size: 1_000_000,
    thresholds: { 1_000_000: 300_000 } as Record<number, number>,
    fork: 'answers' as 'answers' | 'slow' | 'fails' | 'throws' | 'malformed',
    beacon: 'works' as 'works' | 'missing' | 'crashes' | 'babbles' | 'cannot save',
    isCountBroken: false,
    isCompactionVetoed: false,
    failingAppTool: '',
  }
  /** What happened, in order. */
  const log: string[] = []
  const runs: { argv: readonly string[]; cwd?: string; stdin?: string }[] = []

  function beacon(argv: readonly string[], stdin = '') {
    const step = argv[2] === 'draft' ? argv[3] : argv[2]
    if (is.beacon === 'crashes')
      return { exitCode: 1, stderr: 'Traceback\n  …\nImportError: click' }
    if (is.beacon === 'babbles') return { stdout: 'Welcome!' }
    if (step === 'threshold') {
      return { stdout: JSON.stringify({ threshold: is.thresholds[Number(argv[4])] ?? null }) }
    }
    if (step === 'begin' && is.isEmpty) return { exitCode: 1, stderr: 'error: nothing to hand off' }
    log.push(String(step))
    if (step === 'begin') return { stdout: JSON.stringify(ATTEMPT) }
    if (step === 'prime') return { stdout: 'The whole handoff.' }
    if (is.beacon === 'cannot save') return { exitCode: 1, stderr: 'error: the disk is full.\n' }
    const { draft, failure } = JSON.parse(stdin)
    const fallback = draft === DRAFT ? null : (failure ?? 'the draft lacks a title')
    const saved = { path: '/notes/shop/1.md', project: 'shop', pickup: '/prime shop', fallback }
    return { stdout: JSON.stringify(saved) }
  }

  on('process.run', (_, { argv, init }) => {
    if (is.beacon === 'missing') return { deny: 'no such file' }
    runs.push({ argv, cwd: init?.cwd, stdin: init?.stdin })
    const whole = { isStdoutTruncated: false, isStderrTruncated: false }
    return {
      value: { exitCode: 0, stdout: '', stderr: '', ...whole, ...beacon(argv, init?.stdin) },
    }
  })
  on('model.fork', async (_, { prompt }) => {
    log.push(`fork ${prompt}`)
    if (is.fork === 'slow') await clock.sleep(SLOW)
    if (is.fork === 'throws') return { deny: 'no forks here' }
    if (is.fork === 'fails')
      return { value: { isAnswered: false, reason: 'empty-reply', usage: USAGE } }
    return {
      value: { isAnswered: true, text: is.fork === 'malformed' ? 'No.' : DRAFT, usage: USAGE },
    }
  })
  on('session.usage', () =>
    is.isCountBroken
      ? { deny: 'no count' }
      : {
          value: { startedAt: 0, context: { tokens: is.tokens, window: is.size }, rateLimits: [] },
        },
  )
  on('session.id', () => ({ value: is.session }))
  on('session.root', () => ({ value: '/code/shop' }))
  on('session.surfaces', () => ({ value: ['terminal'] }))
  on('session.end', (_, { sessionId }) => ({ sessionId }))
  on('session.compact', () => {
    log.push('compact')
    return is.isCompactionVetoed ? { skip: 'vetoed' } : { messages: SUMMARY }
  })
  on('turn.complete', (_, { answer }) => ({ text: answer }))
  on('tool.call', () => ({ result: {} }))
  on('prompt.submit', (_, { text }) => (log.push(`prompt ${text}`), { text }))
  on('command.run', { command: 'clear' }, async () => (await clear(), {}))
  on('ui.copy', (_, { text }) => (log.push(`copy ${text}`), { value: { isCopied: true } }))
  on('mcp.call', (_, { server, tool, args }) => {
    const isError = tool === is.failingAppTool
    if (!isError) log.push(`${server} ${tool} ${JSON.stringify(args)}`)
    return { value: { isError, content: [{ type: 'text', text: isError ? 'Busy.' : 'Done.' }] } }
  })

  async function clear() {
    log.push('clear')
    await $.session.end({ reason: 'clear', sessionId: is.session, resume: { id: is.session } })
    Object.assign(is, { session: 'new', tokens: undefined, isEmpty: true })
  }

  async function band(surface: 'terminal' | 'desktop' = 'terminal') {
    return $.ui.mount({ plugin: PLUGIN, component: 'AbovePrompt', surface, props: BAND })
  }

  return {
    is,
    log,
    runs,
    clock,
    session,
    clear,
    band,
    saves: () => log.filter(step => step === 'finish').length,
    async turn(tokens: number, agentId?: string) {
      Object.assign(is, { tokens, isEmpty: false })
      const ended = { answer: '', durationMs: 1, isAborted: false, turnId: 't' }
      await $.turn.complete({ ...ended, reason: 'answer', agentId })
      await clock.settle()
    },
    compact: (more: { trigger?: 'auto' | 'precompute'; agentId?: string } = {}) =>
      $.session.compact({ trigger: 'manual', messages: SUMMARY, ...more }),
    async command(command: string, args = '') {
      const presentation = { isFullscreen: false, columns: 120 }
      const result = await $.command.run({
        command,
        args,
        origin: { kind: 'composer' },
        presentation,
      })
      await clock.settle()
      return result
    },
    denial: async () => (await $.tool.call({ tool: 'Bash', command: 'ls' })).deny,
    async bandText() {
      const drawn = await band()
      const text = (await drawn.find({ type: 'Text' }))?.text
      await drawn.unmount()
      return text
    },
  }
}
