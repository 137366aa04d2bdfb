generations: 300
target: {solved: 1}
scenarios: [xor]
neat: {node_add_prob: 0.2, conn_add_prob: 0.8}
