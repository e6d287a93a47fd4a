workers: 12
image: node-1
