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
# Intermediate results and old scores are deleted once unused for this many days, or daily runs.
retention_days: 30

# The header that holds a field, in the files that have such a header.
# null looks for the usual names, and `none` leaves the field unread.
columns:
  # When a view, a click or a rating happened.
  timestamp: null
  # The day of a row of counts.
  date: null
  # The job's id, in every kind of log.
  job_id: null
  # The id that ties a click to its view.
  view_id: null
  # The id of a page of results. With the job, it also ties a click to its view.
  search_id: null
  # The name of the event, in a file that holds both views and clicks.
  event: null
  # The list of jobs, in a file with one record for each page of results.
  results: null
  # Who viewed or clicked.
  user_id: null
  # The ad's place in the list, from `first_position`.
  position: null
  # What the visitor searched for.
  query: null
  # The arm of an experiment that the page was in.
  variant: null
  # The browser's name, which is checked against `crawlers`.
  user_agent: null
  # Whether a view was clicked.
  clicked: null
  # Whether a view or a click led to an application.
  applied: null
  # The number of views in a row of counts.
  views: null
  # The number of clicks in a row of counts.
  clicks: null
  # The number of applications in a row of counts.
  applications: null
  # When a row of counts was fetched. Of rows that count the same thing, the latest is used.
  extracted_at: null
  # The job's title.
  title: null
  # The job's text.
  description: null
  # The job's industry or category.
  industry: null
  # The job's state or region.
  state: null
  # Who offers the job.
  employer: null
  # When the job was posted.
  posted_at: null
  # When the job's text last changed.
  updated_at: null
  # When the job closed.
  closed_at: null
  # What the employer pays for a click.
  bid: null
  # The job's pay, as a number or as text.
  salary: null
  # In jobs, where the job is. In views, where the searcher is or wants to work.
  location: null
  # The searcher's kind of device.
  device: null
  # Who rated, in ratings and score files.
  user: null
  # What was rated, in ratings and score files.
  item: null
  # The rating.
  rating: null
  # How often the user used the item, in implicit feedback.
  count: null
  # A recommender's score, in score files.
  score: null

# The same keys for one kind of file; they override `columns`.
columns_by_kind:
  # For views files, as in {view_id: id}.
  views: {}
  # For clicks files.
  clicks: {}
  # For applications files.
  applications: {}
  # For counts files.
  counts: {}
  # For jobs files, as in {job_id: id}.
  jobs: {}
  # For ratings.
  ratings: {}
  # For score files.
  scores: {}

# Other places to load from, each as {name, kind, path or database, select}. See docs/sources.md.
sources: []
# Further columns of views or counts that describe the request, as in [channel].
context_columns: []
# Also use the usual columns that are known before any click, such as salary, location and device.
usual_columns: true
# Your own names for events, in any letter case.
events:
  # The events that are views, as in [job_shown]. These replace the usual names.
  views: []
  # The events that are clicks. These replace the usual names.
  clicks: []
  # The events that are applications. These add to the usual names.
  applications: []
# The position of the ad at the top of a list: 0 or 1.
first_position: 1
# Files and folders among the logs to skip, as in [staging, "*.old.csv"].
ignore: []
# The zone of times that have no offset, if it is not `timezone`.
log_timezone: null
# How dates are written, if a file is ambiguous, as in "%d/%m/%Y" or DD/MM/YYYY.
date_format: null
# "." or ",", if a file's numbers are ambiguous, as 1.234 is.
decimal_mark: null
# The encoding of text files that are not UTF-8 and have no byte-order mark; null to detect it.
encoding: null
# A view or click is left out if its user agent holds one of these, in any letter case.
crawlers: [bot, crawl, spider, slurp, scrapy, headless, phantomjs, lighthouse, pingdom, facebookexternalhit, mediapartners, googleother, google-inspectiontool, bingpreview, ia_archiver, curl/, wget/, python-requests, python-urllib, aiohttp, go-http-client, libwww]

# A file is refused whole when its bad rows exceed both of these.
rejects:
  # The share of rows that may be bad.
  max_share: 0.05
  # This many bad rows never refuse a file.
  always_allowed: 10

# Whether overlapping files add up or replace each other, if their rows do not settle it. The keys
# are paths under the logs folder, as in {"app/*": add, "fixes/*": replace}. See docs/storage.md.
overlap: {}
# The columns that split a job's daily counts, besides position and query, as in [device].
# null takes the context columns and usual names such as hour and country.
split_columns: null

# Models do not learn from a user whose day is past one of these limits and unlike the other users'.
floods:
  # false turns the limits off.
  enabled: true
  # Past this many clicks, all of the user's views and clicks of the day are left out.
  max_clicks_per_day: 30
  # Past this many clicks on one job in a day, the user's events on that job are left out.
  max_clicks_per_job: 3
  # The same, past this many views of one job with hardly a click.
  max_views_per_job: 50
  # Ids that stand for many visitors, and so have no limits.
  shared_ids: [anonymous, anon, guest, unknown, undefined, "-1", "0"]
  # Ids whose views and clicks are always left out, on past days too.
  blocked_users: []

applications:
  # An application is credited to its click until this many days after the click's day.
  window_days: 14

# Views, clicks, applications and user ids are deleted once they are this many days older than the newest day.
# Daily counts and models stay. null keeps them.
event_retention_days: null

filter:
  # A job needs this many clicks in the window to be trained on.
  min_clicks: 1
  # It also needs this many views.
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
  # The same for parts of title words.
  title_parts: 20000
  # The same for words of the description.
  body_words: 20000
  # The same for pairs among the description's first 100 words, on boards of up to 5,000 jobs.
  body_pairs: 20000
  # The same for the first five letters of those 100 words.
  body_stems: 20000
  # Weigh terms by rarity and give each text unit length; false for plain 0/1 columns.
  tfidf_terms: true
  # Columns of the jobs file that are categories, beside the usual ones.
  categories: [industry, state]
  # Add a column for each word that a category's values share, and one for having no value.
  category_words: true
  # Columns of the jobs file that are numbers or money, beside the usual ones.
  numbers: []
  # Allow for how the employer's other ads did, and for other postings of the same ad.
  records: true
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
  # truncated corrects for the click filter, and binomial does not.
  # cross_entropy also gives every job the same weight.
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
  # How many rounds of validation to run.
  repeats: 10
  # What is held out together: ad (with its near-copies), employer, job, or time (the newest jobs).
  split: ad
  # A round samples at most about this many jobs. The final model uses all.
  max_jobs: 20000

posterior:
  # How many views of a job's own record weigh as much as the model; null to estimate it.
  strength: null

search:
  # Also train the search model, wherever the logs have queries, context, users or applications.
  enabled: true
  # The search model needs this many clicks in the window.
  min_clicks: 50
  # It samples at most about this many rows. A row is one day, job, position, query and context.
  max_rows: 1000000

# Days to keep out of training and of adjusted_ctr, as in [2026-03-01, 2026-03-02].
exclude_days: []

gate:
  # A new model must gain more than this fraction over a constant, on validation.
  min_gain: 0.0
  # It is compared with the live model if this many held-out jobs are new to both.
  min_jobs: 30
  # It is refused if its error clearly exceeds the live model's by this fraction.
  tolerance: 0.05
  # The same for the search model's log loss.
  search_tolerance: 0.005
  # A day with a higher click rate is taken to be faulty, and is not trained on; 1 allows any.
  max_ctr: 0.8

publishing:
  # New scores are held back if the number of jobs falls by more than this share; 1 allows any fall.
  max_loss: 0.5

upkeep:
  # After each daily run that is not a trial, remove what `artifacts prune` lists.
  enabled: true
  # How many days' reports are kept. Running an older day makes its report again.
  report_days: 30

personalisation:
  # Order each search for its user, by what the user did before. With false, the next ranker holds no user.
  enabled: true
  # Users' histories come from the window's newest days, up to this many views in all. A view takes 10 bytes.
  max_views: 20000000

recommendations:
  # How many of the most recent users get a list in recommendations/latest.parquet; 0 for no file.
  max_users: 15000
  # The number of jobs on each list.
  length: 10

ranking:
  # What the order is for: clicks, or applications.
  goal: clicks
  # click_chance orders by the search model, and relevance by relevance x adjusted CTR.
  formula: click_chance
  # Ads that bid swap places among themselves, by click chance x bid.
  use_bids: true
  # Positions that are kept for ads that bid, as in [1, 5].
  sponsored_slots: []

experiment:
  # The share of users whose searches keep your engine's order, to measure the lift; 0 for none.
  control_share: 0.1
  # The control group's name in the logged column `variant`.
  control: control

monitoring:
  # Up to a week's new jobs are judged together, until they are expected to have this many clicks.
  min_clicks: 200
  # Alert when predicted and observed clicks clearly differ by more than this factor.
  calibration: 1.25
  # Alert when a feature's mean has clearly moved by more than this many deviations.
  drift: 0.5
  # Alert when a day's views lie beyond the usual range by more than this factor.
  volume: 2.0
  # Alert when the click rate has clearly moved from its level by more than this factor.
  click_rate: 1.5
  # Keep a day out when its click rate is off the usual by more than this factor; null to keep all.
  tracking: 3.0
  # A rate that stays off for more days than this is the new level, and training resumes.
  outage_days: 4

# A URL that is sent each failed run and each alert, as JSON by POST; null for none.
webhook: null
# Apprise URLs for failed runs and alerts: Slack, Teams, Discord, mail and others.
notify: []
# Further names by which browsers and programs reach `serve` and `api`, such as a proxy's.
allowed_hosts: []

schedule:
  # When `serve` starts the daily flow for the day before, in `timezone`; null for never.
  cron: "0 3 * * *"
  # How many more times a scheduled run looks for the day's files before it fails.
  retries: 24
  # The minutes between two of those checks.
  retry_minutes: 15
  # How far back a scheduled run looks for days that were missed.
  catch_up_days: 28
  # How often `serve` runs `refresh`; null for never.
  refresh_minutes: null

dask:
  # Train and validate on Dask. Needs the `dask` extra.
  enabled: false
  # A scheduler whose workers see the workspace at the same path; null for a local cluster.
  address: null
  # How many worker processes the local cluster has.
  workers: 2
  # A run fails once the scheduler has had no worker for this long.
  wait_seconds: 60

# The recommender evaluation, `clicklens recsys`.
recsys:
  # What the third column holds: ratings, implicit (counts of use), or auto to detect it.
  feedback: auto
  # Which ratings take part.
  filter:
    # Keep only ratings of at least this, and treat them as implicit feedback. null keeps all.
    min_rating: null
    # Repeatedly drop users with fewer ratings than this.
    min_per_user: 1
    # Drop items likewise. With both at k, what remains is the k-core.
    min_per_item: 1
  # How the ratings are divided, unless --test gives the split.
  split:
    # random: any rating may be held out; user: the same share of each user's; time: the latest; last: each user's latest.
    method: random
    # The share of the ratings to test on.
    test: 0.2
    # The share for stopping and tuning. The final fit learns from it too. 0 turns both off.
    validation: 0.1
    # How many unrated items to draw as each user's candidates, unless --candidates lists them.
    negatives: 0
  # The list lengths to judge.
  cutoffs: [5, 10, 100]
  # Ratings from this one up count as top ratings. null: only the highest in the file.
  top_rating: null
  # With --clicks, test on this many last days, but at most half of all days.
  # 0 uses recsys.split, and does not judge the lists of `recommend`.
  test_days: 2
  # Items on each list of --top and --export-lists, and on those that --clicks judges.
  list_length: 10
  # Splits to average over, each with a seed of its own.
  repeats: 1
  # Bootstrap samples of the users, for intervals and paired tests.
  resamples: 1000
  # The search for each model's settings, on the validation ratings. It fills in those that are null below.
  tuning:
    # The seconds that tuning one model may take on two cores, as estimated from the data's size.
    budget: 20
    # A number of trials for each model, in place of the budget. 1 searches nothing.
    trials: null
    # What to tune for: ranking (NDCG at 10), order (NDCG among tested items), rmse, or own (each model's usual goal).
    goal: own
  # Hierarchical Poisson factorization.
  hpf:
    # Latent factors.
    factors: null
    # The shape of the Gamma priors on the factors; smaller is sparser.
    shape: null
    # The most sweeps; validation may stop it sooner.
    sweeps: 100
  # Bayesian nonparametric Poisson factorization.
  bnpf:
    # Where the stick-breaking is truncated.
    factors: null
    # Larger values spread a user over more factors.
    concentration: null
    # The shape and rate of the Gamma prior on the items' factors.
    shape: null
    # The most sweeps; validation may stop it sooner.
    sweeps: 100
  # Beta-negative-binomial process factor analysis.
  bnbp:
    # The most factors; the sampler switches off those it does not need.
    factors: null
    # The Dirichlet prior on a factor's items; smaller is sparser.
    shape: null
    # Gibbs sweeps; the first half is burn-in.
    sweeps: 150
    # Evenly spaced sweeps of the second half whose predictions are averaged.
    samples: 10
  # Gaussian factorization of the rated cells, by CCD++.
  ccd:
    # Latent factors.
    factors: null
    # The L2 penalty on a user's or item's factors, per rating that it has.
    penalty: null
    # The most passes over the factors; validation may stop it sooner.
    sweeps: 10
  # Bayesian Gaussian factorization with biases.
  bmf:
    # Latent factors, beside the biases.
    factors: null
    # Gibbs sweeps; the first fifth is burn-in.
    sweeps: 150
  # Uncentred PCA of the ratings, with zeros in the unrated cells.
  pca:
    # Components.
    factors: null
  # A smooth blend of how a user would rate an item, and how likely they are to watch it.
  hybrid:
    # Latent factors of its model of taste.
    factors: 32
    # Gibbs sweeps of its model of taste.
    sweeps: 150
    # The share of ease in the watch score; the rest is ials.
    ease_share: null
    # How much the watch score counts beside taste. Higher is better for lists, and lower for ordering rated items.
    watch_weight: null
  # Implicit-feedback alternating least squares.
  ials:
    # Latent factors.
    factors: null
    # The L2 penalty on the factors of an average user or item; it grows with their ratings.
    penalty: null
    # Alternations.
    sweeps: 10
    # A rated cell weighs 1 + confidence x its stars, and any other 1.
    confidence: null
  # A linear item-to-item model.
  ease:
    # The L2 penalty on the weights.
    penalty: null
    # Above this many items the model is skipped: memory grows with their square, time with their cube.
    max_items: 15000
  # Item-based nearest neighbours.
  itemknn:
    # How many of the most similar items count.
    neighbours: null
    # 0.5 is the cosine similarity; less favours popular items.
    asymmetry: null
    # Added to the similarity's denominator, to distrust items with few ratings.
    shrinkage: null
  rp3beta:
    # How many items a walk may reach from one item.
    neighbours: null
    # The power of each step's chance. 1 is a plain random walk.
    alpha: null
    # A score is divided by the item's popularity to this power.
    beta: null

# `clicklens pca`.
pca:
  # Divide each column by its standard deviation first, so that units do not matter. --scale and --no-scale override this.
  scale: false
  # Relative to each component's strength, so it has no unit. null: 0.75 for gd, 0.4 for sgd.
  step_size: null
  # The descent gives up, with a warning, after this many passes over the table.
  max_epochs: 5000
  # It stops once an ideal step would gain less than this share of the loss.
  tolerance: 1.0e-7
