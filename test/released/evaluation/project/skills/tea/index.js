const skill = wx.modelContext.createSkill('skills/tea')
skill.registerAPI('listTeas', () => ({ content: [{ type: 'text', text: '有龙井。' }] }))
skill.registerAPI('orderTea', () => ({
  content: [{ type: 'text', text: `订单号 ${Date.now()}` }],
  handoff: {},
}))
