import { expect, test } from 'claude-code/testing'

import { SLOW, world } from './world'

test('a compaction waits for a save in a window of any size', async ($, on) => {
  const { is, log, compact, clock } = world($, on)
  Object.assign(is, { size: 200_000, fork: 'slow' })
  const compaction = compact({ trigger: 'auto' })
  await clock.settle()
  expect(log).not.toContain('compact')
  await clock.advance(SLOW)
  await compaction
  expect(log.slice(-2)).toEqual(['finish', 'compact'])
})

test('it saves only if there has been no save since the window last emptied', async ($, on) => {
  const { command, compact, saves } = world($, on)
  await command('next')
  await compact()
  expect(saves()).toBe(1)
  await compact()
  expect(saves()).toBe(2)
})

test('it does not wait for a save under way, and that save then blocks nothing', async ($, on) => {
  const { is, log, turn, compact, clock, denial, saves } = world($, on)
  is.fork = 'slow'
  await turn(310_000)
  await compact()
  await clock.advance(SLOW)
  expect(log.slice(-2)).toEqual(['compact', 'finish'])
  expect(saves()).toBe(1)
  expect(await denial()).toBeUndefined()
})

for (const beacon of ['works', 'cannot save', 'missing'] as const) {
  test(`it proceeds and nothing is blocked (Beacon: ${beacon})`, async ($, on) => {
    const { is, turn, compact, denial } = world($, on)
    await turn(290_000)
    Object.assign(is, { beacon, tokens: 380_000 })
    expect((await compact()).messages).toBeDefined()
    expect(await denial()).toBeUndefined()
  })
}

test('it ends a block, unless it was vetoed', async ($, on) => {
  const { is, turn, compact, denial } = world($, on)
  await turn(310_000)
  is.isCompactionVetoed = true
  await compact()
  expect(await denial()).toBeDefined()
  is.isCompactionVetoed = false
  await compact()
  expect(await denial()).toBeUndefined()
})

test("a subagent's compaction and a precompute save nothing", async ($, on) => {
  const { log, compact } = world($, on)
  await compact({ agentId: 'agent-1' })
  await compact({ trigger: 'precompute' })
  expect(log).toEqual(['compact', 'compact'])
})
