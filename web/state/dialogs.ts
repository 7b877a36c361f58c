import { type DialogResponse, isOverlayDialog } from '../../protocol/wx/dialog.ts'
import { chatStore } from './chat.ts'
import { callProcedure } from './procedures.ts'

export const sendDialogResponse = (dialogId: string, response: DialogResponse = {}): void =>
  void callProcedure('tab/respond-to-dialog', { dialog: dialogId, response })

/** The topmost dialog that covers the screen. */
export const useTopDialog = () =>
  chatStore.use('dialogs').findLast(({ question }) => isOverlayDialog(question))
