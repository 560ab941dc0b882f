// One save: Beacon's instructions, the fork's draft, and Beacon's verdict on it.
import type { EngineInterface } from 'claude-code'

import { begin, finish, reasonOf } from './beacon'
import type { Draft } from './beacon'
import { announce } from './notice'
import { changeWindow, windowSerial } from './window'

type Cause = 'threshold' | 'compaction' | 'request'

let underWay = 0
let last: Promise<void> = Promise.resolve()

export function isSaving(): boolean {
  return underWay > 0
}

/** Saves take turns. A failure goes to the band, and is not thrown. */
export async function save($: EngineInterface, cause: Cause): Promise<void> {
  const serial = windowSerial()
  underWay += 1
  last = last.then(() => write($, cause, serial)).catch(() => {})
  await last
  underWay -= 1
}

/** Frees the prompt. With no surface it waits instead: a `-p` run exits when its hooks return. */
export async function inBackground($: EngineInterface, work: () => Promise<void>): Promise<void> {
  if ((await $.session.surfaces()).length === 0) return work()
  $.clock.after(0, work)
}

async function write($: EngineInterface, cause: Cause, serial: number): Promise<void> {
  if (serial !== windowSerial()) return
  try {
    await announce($, { kind: 'writing' })
    const attempt = await begin($)
    const saved = await finish($, attempt, await draftOf($, attempt.prompt))
    if (serial === windowSerial()) {
      const blocks = cause === 'threshold' && !saved.fallback
      await changeWindow($, blocks ? { saved, block: saved } : { saved })
    }
    await announce($, { kind: 'saved', saved, isPressed: false, done: [], trouble: null })
  } catch (error) {
    await announce($, { kind: 'failed', why: reasonOf(error) })
  }
}

async function draftOf($: EngineInterface, prompt: string): Promise<Draft> {
  try {
    const reply = await $.model.fork({ prompt })
    if (reply.isAnswered) return { draft: reply.text, failure: null }
    const detail = reply.reason === 'api-error' ? ` (${reply.error})` : ''
    return { draft: null, failure: reply.reason + detail }
  } catch (error) {
    return { draft: null, failure: reasonOf(error) }
  }
}
