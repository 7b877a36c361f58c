#!/usr/bin/env node
import { launchMain } from './setup/launch.js'

await launchMain(async () => {
  const { main } = await import(new URL('../dist/cli.js', import.meta.url).href)
  return main(process.argv.slice(2))
})
