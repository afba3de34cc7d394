# Seeds every shuffle and every random start.
seed: 0
# The zone whose midnight ends a day. The first ingest fixes it for the workspace.
timezone: UTC
# A run for a day reads that day and the days before it, this many in all.
window_days: 28
# What DuckDB may hold in memory before it spills to the workspace's tmp/ folder.
memory_limit: 1500MB
# The most threads that a computation uses; null for every core.
threads: null
# `artifacts prune` offers the intermediates and scores that were not used for this many days.
retention_days: 30

filter:
  # A job is trained on if it has at least this many clicks over the window...
  min_clicks: 1
  # ...and at least this many views.
  min_views: 5
  # With fewer jobs than this left, no model is trained.
  min_jobs: 30

features:
  # The smoothed click rate of the job's industry.
  industry_ctr: true
  # The click rate and share of traffic of the title's terms.
  term_expectation: true
  # Lengths, capitals and punctuation of title and description.
  appearance: true
  # How many of the most viewed queries the query-match features use; 0 switches them off.
  popular_queries: 1000
  # The most title words in the vocabulary, which grows with the data up to this; 0 for none.
  title_words: 20000
  # The same for pairs of neighbouring title words.
  title_pairs: 30000
  # The same for four-letter parts of title words.
  title_parts: 20000
  # The same for words of the description.
  body_words: 20000
  # Weigh terms by rarity and give each text unit length; false for plain 0/1 columns.
  tfidf_terms: true
  # Columns of the jobs file that enter one-hot. Any column will do, employer too.
  categories: [industry, state]
  embeddings:
    # Add a sentence embedding of the title. Needs the `embeddings` extra.
    enabled: false
    # An ONNX sentence encoder: a name on Hugging Face, or a local folder.
    model: Xenova/all-MiniLM-L6-v2

position:
  # Allow for ads lower on the page being seen less often.
  enabled: true
  # The chance of being seen at positions 1, 2, ..., as in [1, 0.7, 0.5]; null to estimate it.
  curve: null

training:
  # truncated allows for the click filter (and is binomial when filter.min_clicks is 0);
  # binomial does not; cross_entropy also gives every job the same weight.
  loss: truncated
  # One deviation for the Gaussian prior of every weight; null to choose one per feature group.
  sigma: null
  # The L1 penalty, in units of 1/sigma; 0 for none, null to choose it on validation.
  sparsity: null
  # A job with v views weighs 1/(1 + (v - 1) x this); null to estimate it.
  overdispersion: null
  # Model the overall click rate over time apart from the ads.
  level: true
  # Finish by fitting the intercept to all jobs, those that the filter dropped included.
  refit_intercept: true

cv:
  # How many 8:1:1 rounds.
  repeats: 10
  # employer keeps an employer's jobs on one side, job does not, and time tests on later jobs.
  split: employer
  # A reshuffled round samples about this many filtered jobs at most. The final model uses all.
  max_jobs: 20000

posterior:
  # How many views of a job's own record weigh as much as the model; null to estimate it.
  strength: null
