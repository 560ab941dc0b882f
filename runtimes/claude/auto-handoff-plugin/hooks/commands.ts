// /auto-handoff, /next and /prime.
import type { CommandRunResult, EngineInterface, On } from 'claude-code'

import { begin, reasonOf } from './beacon'
import { blockInForce } from './gate'
import { readBand, wordsOf } from './notice'
import { prime } from './prime'
import { inBackground, isSaving, save } from './save'
import { refreshLimit } from './triggers'
import { changeWindow, readWindow } from './window'

export function serveCommands(on: On): void {
  on('session.start', async ($, e, next) => {
    const result = await next(e)
    // A name that is taken costs that command alone.
    await Promise.allSettled([
      $.command.register({
        name: 'auto-handoff',
        description: 'Show the automatic handoff, write one now, or lift its block',
        argumentHint: '[now|unblock]',
        immediate: true,
      }),
      $.command.register({ name: 'next', description: 'Write a handoff for the next session' }),
      $.command.register({
        name: 'prime',
        description: "Pick up a project's newest handoff",
        argumentHint: '[project]',
      }),
    ])
    return result
  })

  on('command.run', { command: 'auto-handoff' }, async ($, e) => {
    const word = e.args.trim()
    if (word === 'now') return shown(await saveNow($))
    if (word === 'unblock') return { text: await unblock($) }
    return shown(word ? 'Use /auto-handoff alone, or with now or unblock.' : await status($))
  })
  on('command.run', { command: 'next' }, async $ => shown(await saveNow($)))
  on('command.run', { command: 'prime' }, async ($, e) => {
    const why = await prime($, e.args.trim())
    return why ? { ...shown(`Nothing was picked up: ${why}`), exitCode: 1 } : shown('Picked up.')
  })
}

/** For the person, and kept from the model. */
function shown(text: string): CommandRunResult {
  return { text, isTextDisplayOnly: true }
}

async function saveNow($: EngineInterface): Promise<string> {
  if (isSaving()) return 'A handoff is already being written.'
  // With no count the session is empty or just compacted. Only Beacon can tell which, since
  // Claude Code counts /clear itself as a turn.
  if (!(await $.session.usage()).context.tokens) {
    const refusal = await begin($).then(() => null, reasonOf)
    if (refusal) return `Nothing was saved: ${refusal}`
  }
  let outcome = 'Writing a handoff. The band above the prompt will say where it is.'
  await inBackground($, async () => {
    await save($, 'request')
    const { notice } = await readBand($)
    if (notice) outcome = wordsOf(notice)
  })
  return outcome
}

async function unblock($: EngineInterface): Promise<string> {
  await changeWindow($, { isUnblocked: true })
  return 'Tools are not blocked until this window is cleared or compacted.'
}

async function status($: EngineInterface): Promise<string> {
  await refreshLimit($)
  const block = await blockInForce($)
  const { tokens = 0, window: size } = (await $.session.usage()).context
  const { limit, trigger, isUnblocked } = await readWindow($)
  const { notice } = await readBand($)
  const threshold = limit?.threshold
    ? `${grouped(limit.threshold)} (${trigger === 'armed' ? 'armed' : 'crossed'})`
    : limit
      ? 'none for this window size'
      : 'unknown'
  const open = isUnblocked ? 'unblocked for this window' : 'not blocked'
  return [
    `Context: ${grouped(tokens)} of ${grouped(size)} tokens`,
    `Threshold: ${threshold}`,
    `Tools: ${block ? `blocked. Run /clear, then ${block.pickup}` : open}`,
    notice ? wordsOf(notice) : 'No handoff has been written in this session.',
  ].join('\n')
}

function grouped(count: number): string {
  return String(count).replace(/\B(?=(\d{3})+$)/g, ',')
}
