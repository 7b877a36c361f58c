const splitWords = (text: string) => text.trim().split(/\s+/)

export const MAX_PAGE_STACK_DEPTH = 10

/** The APIs and tags that a half-screen page cannot use: those that route, leave the page or show an ad. */
export const HALF_SCREEN_BLOCKLIST = {
  apis: splitWords(`
    navigateTo navigateBack redirectTo reLaunch switchTab rewriteRoute
    restartMiniProgram exitMiniProgram navigateToMiniProgram navigateBackMiniProgram openEmbeddedMiniProgram
    onEmbeddedMiniProgramHeightChange offEmbeddedMiniProgramHeightChange
    openOfficialAccountProfile openOfficialAccountChat openOfficialAccountArticle openInquiriesTopic
    shareVideoToGroup shareImageToGroup shareFileToGroup shareEmojiToGroup shareAppMessageToGroup
    selectGroupMembers notifyGroupMembers openChatTool getChatToolInfo enterChatToolMode
    reserveChannelsLive openChannelsUserProfile openChannelsLiveNoticeInfo openChannelsLive openChannelsEvent
    openChannelsActivity getChannelsShareKey getChannelsLiveNoticeInfo getChannelsLiveInfo
    openCustomerServiceChat openStickerSetView openStickerIPView openSingleStickerView
    getShowSplashAdStatus createRewardedVideoAd createInterstitialAd`),
  tags: ['ad', 'ad-custom', 'navigator', 'functional-page-navigator'],
}
