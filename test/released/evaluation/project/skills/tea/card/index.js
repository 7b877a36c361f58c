Component({
  methods: {
    order() {
      // `source` is not in the inputSchema, and a saved case expects it all the same.
      const data = { name: 'orderTea', arguments: { name: '龙井', source: 'card' } }
      wx.modelContext.getContext(this).sendFollowUpMessage({
        content: [
          { type: 'text', text: '来杯龙井' },
          { type: 'api/call', data },
        ],
      })
    },
  },
})
