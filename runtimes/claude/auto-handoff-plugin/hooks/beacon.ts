// The calls to the `beacon` program. Each throws an error that a person can read.
import type { EngineInterface } from 'claude-code'

import type { Saved } from '../types'
import { program, variables } from './command'

export type Attempt = { prompt: string }
export type Draft = { draft: string | null; failure: string | null }

const PATIENCE_MS = 60_000

export function reasonOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error)
}

export async function thresholdOf($: EngineInterface, size: number): Promise<number | null> {
  const printed = await handoff($, ['draft', 'threshold', String(size)])
  return parsed<{ threshold: number | null }>(printed, 'threshold').threshold
}

export async function begin($: EngineInterface): Promise<Attempt> {
  const session = await $.session.id()
  return parsed(await handoff($, ['draft', 'begin', session, '--harness', 'claude']), 'prompt')
}

export async function finish($: EngineInterface, attempt: Attempt, draft: Draft): Promise<Saved> {
  const outcome = JSON.stringify({ attempt, ...draft })
  return parsed(await handoff($, ['draft', 'finish'], outcome), 'pickup')
}

export async function primingText($: EngineInterface, project: string): Promise<string> {
  const target = ['--harness', 'claude', '--session', await $.session.id()]
  return handoff($, ['prime', ...target, ...(project ? ['--', project] : [])])
}

async function handoff($: EngineInterface, words: string[], stdin = ''): Promise<string> {
  // The root, since a `cd` in the model's shell must not change whose notes these are.
  const options = { cwd: await $.session.root(), env: variables, stdin, timeoutMs: PATIENCE_MS }
  const ran = await $.process.run([program, 'handoff', ...words], options).catch(error => {
    throw new Error(`cannot run ${program}: ${reasonOf(error)}. Try \`beacon doctor\`.`)
  })
  if (ran.exitCode === 0 && ran.stdout) return ran.stdout
  const said = ran.stderr.trim()
  // Beacon's own errors start so; of a traceback, the last line says the most.
  const why = /^error: (.*)/ims.exec(said)?.[1] ?? said.split('\n').at(-1)
  throw new Error(why || `${program} printed nothing, and exited with ${ran.exitCode}.`)
}

function parsed<Answer>(printed: string, key: string): Answer {
  try {
    const answer = JSON.parse(printed)
    if (key in answer) return answer
  } catch {
    // It gets the same words as JSON of the wrong shape.
  }
  throw new Error(
    `cannot read ${program}'s answer. Run \`beacon endpoint install --auto-handoff\`.`,
  )
}
