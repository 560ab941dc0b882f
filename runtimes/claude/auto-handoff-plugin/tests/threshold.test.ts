import { expect, test } from 'claude-code/testing'

import { ATTEMPT, DRAFT, world } from './world'

test('crossing the threshold saves once', async ($, on) => {
  const { turn, saves } = world($, on)
  await turn(299_999)
  expect(saves()).toBe(0)
  await turn(300_000)
  expect(saves()).toBe(1)
  await turn(350_000)
  expect(saves()).toBe(1)
})

test("a subagent's turn triggers nothing", async ($, on) => {
  const { turn, saves } = world($, on)
  await turn(310_000, 'agent-1')
  expect(saves()).toBe(0)
})

test('a window of another size has the threshold that Beacon gives it, or none', async ($, on) => {
  const { is, turn, saves } = world($, on)
  is.size = 500_000
  await turn(490_000)
  expect(saves()).toBe(0)
  is.thresholds[500_000] = 400_000
  await turn(490_000)
  expect(saves()).toBe(1)
})

test('a count that only dips does not arm it again, and /clear does', async ($, on) => {
  const { turn, clear, saves } = world($, on)
  for (const tokens of [310_000, 200_000, 310_000]) await turn(tokens)
  expect(saves()).toBe(1)
  await clear()
  await turn(310_000)
  expect(saves()).toBe(2)
})

test('a compaction arms it again only once the count is down', async ($, on) => {
  const { turn, compact, saves } = world($, on)
  await turn(310_000)
  await compact()
  await turn(305_000)
  expect(saves()).toBe(1)
  await turn(40_000)
  await turn(310_000)
  expect(saves()).toBe(2)
})

test('one long turn after a compaction can cross it again', async ($, on) => {
  const { is, turn, compact, denial, saves } = world($, on)
  await turn(310_000)
  await compact()
  is.tokens = 40_000
  await denial()
  await turn(310_000)
  expect(saves()).toBe(2)
})

test('the cutoff is read just before the fork, and the draft goes by stdin', async ($, on) => {
  const { turn, log, runs } = world($, on)
  await turn(310_000)
  expect(log).toEqual(['begin', `fork ${ATTEMPT.prompt}`, 'finish'])
  expect(runs.slice(1).map(run => [run.cwd, run.argv.join(' ')])).toEqual([
    ['/code/shop', 'beacon handoff draft begin old --harness claude'],
    ['/code/shop', 'beacon handoff draft finish'],
  ])
  const outcome = JSON.parse(runs.at(-1)?.stdin ?? '')
  expect(outcome).toEqual({ attempt: ATTEMPT, draft: DRAFT, failure: null })
})

for (const [fork, why] of [
  ['fails', 'empty-reply'],
  ['throws', 'no forks here'],
  ['malformed', 'lacks a title'],
] as const) {
  test(`the fork (${fork}) gives way to Beacon's own brief, says so, and never blocks`, async ($, on) => {
    const { is, turn, saves, bandText, denial } = world($, on)
    is.fork = fork
    await turn(310_000)
    expect(saves()).toBe(1)
    expect(await bandText()).toMatch(new RegExp(`Beacon's own brief.*${why}`))
    expect(await denial()).toBeUndefined()
  })
}
