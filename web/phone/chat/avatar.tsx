import { useState } from 'react'
import { resolveAssetUrl } from '../../state/assets.ts'
import { chatStore } from '../../state/chat.ts'

/** The Mini Program's icon, or its initial. */
export function Avatar() {
  const { name = '', icon } = chatStore.use('project') ?? {}
  const conversation = chatStore.use('conversation')
  const [failedConversation, setFailedConversation] = useState<string>()
  if (icon && failedConversation !== conversation) {
    return (
      <img
        className="avatar"
        src={resolveAssetUrl(conversation, icon)}
        alt=""
        onError={() => setFailedConversation(conversation)}
      />
    )
  }
  return <span className="avatar" aria-hidden="true" data-initial={[...name][0]?.toUpperCase()} />
}
