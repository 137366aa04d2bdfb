# Which of three cultivars is a wine from? The 178 rows are the Wine data of Forina et al., by way of
# Aeberhard and Forina 1991, UCI Machine Learning Repository (https://doi.org/10.24432/C5PC7J), under CC BY 4.0.
algorithm: neat-cma
scenarios:
  wine: {use: dataset, params: {file: wine.csv, predict: cultivar}}
