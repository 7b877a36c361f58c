Component({
  methods: {
    open() {
      wx.modelContext.getViewContext(this).openDetailPage({ url: '/pages/order/index' })
    },
  },
})
