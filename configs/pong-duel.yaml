# Learnt by self-play alone, and tested against the script `follow`.
algorithm: neat-cma
budget: 200000
scenarios:
  pong-duel: {opponent: self, episodes: 16}
