import { expect, test } from 'vitest'
import { getMapCamera, getMapRegion, projectPosition } from '../../../protocol/view/map.ts'
import { showCard } from '../cards/fixture.ts'
import { createCanvasCard, createMapCard, HOME_LOCATION, SHOP_LOCATION } from './fixture.ts'

async function showCardUntilDone(component) {
  const card = await showCard(component)
  await expect.poll(() => card.getLogs().at(-1)).toBe('done')
  return card
}
const runCanvasCode = (code) => showCardUntilDone(createCanvasCard(`${code}; console.log('done')`))
const runMapCode = (code) => showCardUntilDone(createMapCard(`${code}; console.log('done')`))
const getCanvasCommands = (card) => card.getNodes().find(({ tag }) => tag === 'canvas').attrs.drawing.commands

test('a context keeps its state, and a new size resets it', async () => {
  const card = await runCanvasCode(`
    ctx.font = '20px serif'; ctx.save(); ctx.font = '8px serif'; ctx.scale(2, 2); ctx.translate(5, 0)
    console.log(ctx.getTransform().e); ctx.restore()
    console.log(ctx.font, ctx.measureText('拿铁').width); ctx.fillText('Old', 0, 0)
    canvas.width = 600
    console.log(ctx.font, canvas.width, typeof canvas.requestAnimationFrame); ctx.fillText(42, 1, 2, undefined)`)
  expect(card.getLogs()).toEqual(['10', '20px serif 40', '10px sans-serif 600 undefined', 'done'])
  expect(getCanvasCommands(card)).toEqual([['fillText', '42', 1, 2]])
  expect(card.getText()).toBe('42')
})

test('only a clear of the whole canvas drops earlier commands', async () => {
  const card = await runCanvasCode(`
    ctx.scale(2, 2)
    for (let frame = 0; frame < 30000; frame++) { ctx.clearRect(0, 0, 150, 75); ctx.fillText('Frame ' + frame, 0, 9) }
    ctx.clearRect(0, 0, 149, 75)
    ctx.rect(0, 0, 1, 1); ctx.clip(); ctx.clearRect(0, 0, 150, 75)`)
  expect(card.getText()).toBe('Frame 29999')
  expect(getCanvasCommands(card)).toContainEqual(['setTransform', 2, 0, 0, 2, 0, 0])
  expect(getCanvasCommands(card).length).toBeLessThan(30)
})

test('a canvas that is never cleared stops at the command limit, and reports canvas-too-complex', async () => {
  const card = await runCanvasCode('for (let x = 0; x < 30000; x++) ctx.lineTo(x, 0)')
  expect(getCanvasCommands(card)).toHaveLength(20_000)
  expect(card.getCodes()).toContain('canvas-too-complex')
})

test('positions follow Web Mercator, and included points are in view', () => {
  const { x, y } = projectPosition({ latitude: 41.85, longitude: -87.65 }, 0)
  expect([x, y]).toEqual([expect.closeTo(65.6711, 3), expect.closeTo(95.1749, 3)])
  const size = { width: 300, height: 150 }
  const camera = getMapCamera(
    { 'include-points': [SHOP_LOCATION, HOME_LOCATION], 'include-padding': [0] },
    size,
  )
  const { southwest, northeast } = getMapRegion(camera, size)
  expect([southwest.latitude, northeast.latitude]).toEqual([
    expect.closeTo(23.1, 2),
    expect.closeTo(23.106, 2),
  ])
  expect([southwest.longitude, northeast.longitude]).toEqual([
    expect.closeTo(113.32, 6),
    expect.closeTo(113.335, 6),
  ])
})

test("a map's markers can be read and tapped", async () => {
  const card = await runMapCode('')
  expect(card.getText()).toBe('总店\nOpen now\n12 min away')
  await card.conversation.tap('总店')
  await card.conversation.tap('12 min')
  expect(card.getLogs()).toEqual(['done', 'markertap 1', 'callouttap 2'])
  expect(card.getCodes()).not.toContain('card-unsupported-event')
})

test('a MapContext moves the map and its markers', async () => {
  const card = await runMapCode(`
    const fitted = (await map.getScale()).scale
    await map.moveToLocation({ latitude: 31.2, longitude: 121.5 })
    const { latitude, longitude } = await map.getCenterLocation()
    console.log(latitude, longitude, (await map.getScale()).scale === fitted, typeof map.openMapApp)
    await map.addMarkers({ markers: [{ id: 3, latitude, longitude, title: 'Rider' }] })
    await map.removeMarkers({ markerIds: [1, 2] })
    await map.translateMarker({ markerId: 3, destination: { latitude: 30, longitude: 120 } })
    await map.translateMarker({ markerId: 9 }).catch(({ errMsg }) => console.log(errMsg))`)
  expect(card.getLogs()).toEqual([
    '31.2 121.5 true undefined',
    'translateMarker:fail no marker has the id 9',
    'done',
  ])
  expect(card.getNodes().find(({ tag }) => tag === 'map').attrs.markers).toEqual([
    { id: 3, latitude: 30, longitude: 120, title: 'Rider' },
  ])
})
