# The method as first published (Zhan 2014): `--preset classic`.

usual_columns: false

features:
  title_words: 100
  title_pairs: 0
  title_parts: 0
  body_words: 1000
  body_pairs: 0
  body_stems: 0
  tfidf_terms: false
  category_words: false
  records: false

position:
  enabled: false

training:
  loss: cross_entropy
  sigma: 0.1
  overdispersion: 0
  level: false
  refit_intercept: false

cv:
  split: job

search:
  enabled: false
