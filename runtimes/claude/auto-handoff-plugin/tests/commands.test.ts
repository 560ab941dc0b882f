import { expect, test } from 'claude-code/testing'

import { SLOW, world } from './world'

test('/auto-handoff shows the state', async ($, on) => {
  const { turn, command } = world($, on)
  await turn(310_000)
  expect((await command('auto-handoff')).text?.split('\n')).toEqual([
    'Context: 310,000 of 1,000,000 tokens',
    'Threshold: 300,000 (crossed)',
    'Tools: blocked. Run /clear, then /prime shop',
    'Handoff saved: /notes/shop/1.md',
  ])
  expect((await command('auto-handoff', 'soon')).text).toMatch(/now or unblock/)
})

for (const [name, args] of [
  ['auto-handoff', 'now'],
  ['next', ''],
] as const) {
  test(`/${name} ${args} writes one without blocking`, async ($, on) => {
    const { is, turn, command, saves, denial } = world($, on)
    await turn(290_000)
    is.tokens = 310_000
    await command(name, args)
    expect(saves()).toBe(1)
    expect(await denial()).toBeUndefined()
  })

  test(`/${name} ${args} refuses in an empty session`, async ($, on) => {
    const { is, command, log } = world($, on)
    is.isEmpty = true
    expect((await command(name, args)).text).toMatch(/nothing to hand off/)
    expect(log).toEqual([])
  })
}

test('a second /next starts no second save, but the threshold gets its own', async ($, on) => {
  const { is, turn, command, clock, saves, denial } = world($, on)
  is.fork = 'slow'
  await command('next')
  expect((await command('next')).text).toMatch(/already/)
  await turn(310_000)
  await clock.advance(3 * SLOW)
  expect(saves()).toBe(2)
  expect(await denial()).toBeDefined()
})

test('/prime gives the model the text, names this session, and starts a turn', async ($, on) => {
  const { command, runs, log, session } = world($, on)
  await command('prime', ' my shop ')
  expect(JSON.stringify(session.appended())).toContain('The whole handoff.')
  expect(log.at(-1)).toBe("prompt Pick up my shop from Beacon's handoff.")
  await command('prime')
  const bare = ['beacon', 'handoff', 'prime', '--harness', 'claude', '--session', 'old']
  expect(runs.map(run => run.argv)).toEqual([[...bare, '--', 'my shop'], bare])
})

test('a /prime that fails says why, and starts no turn', async ($, on) => {
  const { is, command, log } = world($, on)
  is.beacon = 'crashes'
  expect((await command('prime')).text).toBe('Nothing was picked up: ImportError: click')
  expect(log).toEqual([])
})
