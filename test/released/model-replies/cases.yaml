cases:
  - name: image
    turns: [{ user: say seen, attach: [photo.png], expect: { chooses: text } }]
  - name: truncated
    turns: [{ user: truncated, expect: { chooses: text } }]
  - name: empty
    turns: [{ user: empty, expect: { chooses: text } }]
