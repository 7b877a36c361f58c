wx.modelContext.createSkill('skills/tea').registerAPI('order', async () => {
  await new Promise((resolve) => setTimeout(resolve, 5))
  const token = wx.getStorageSync('token')
  const url = `https://tea.example/price?token=${encodeURIComponent(token)}`
  const header = { Authorization: `Bearer ${token}` }
  const { data } = await new Promise((success) => wx.request({ url, header, success }))
  return { content: [{ type: 'text', text: `Price: ${data.price}` }] }
})
