# A curriculum: the wind rises each time that the rocket has mastered it.
algorithm: neat-cma
budget: 2000000
scenarios:
  intercept:
    stages:
      - {params: {max_wind: 4}, until: {hit: 0.98}}
      - {params: {max_wind: 8}, until: {hit: 0.92}}
      - {params: {max_wind: 12}}
