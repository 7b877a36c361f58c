import type { Paint } from '../../view/paint.ts'

/** The input that `check --run` passes to the contact sheet page for each card. */
export interface ContactSheetCard {
  caption: string
  paint: Paint
}

export interface ContactSheetMeasurement {
  contentHeight: number
  blank: boolean
}
