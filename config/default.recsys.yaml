# The recommender evaluation, `clicklens recsys`.
recsys:
  # How the ratings are divided.
  split:
    # random: any rating may be held out; user: the same share of each user's; time: the latest.
    method: random
    # The share of the ratings that judges the models.
    test: 0.2
    # The share for stopping and tuning. The final fit learns from it too. 0 turns both off.
    validation: 0.1
  # Splits to average over, each with a seed of its own.
  repeats: 1
  # Bootstrap samples of the users, for intervals and paired tests.
  resamples: 1000
  # The search for each model's settings, on the validation ratings.
  tuning:
    # Settings tried per model. The first trial is the settings below, so 1 searches nothing.
    trials: 1
    # ranking: NDCG at 10 over all items; order: NDCG over tested items; rmse; own: what each model is built for.
    goal: own
  # Hierarchical Poisson factorization.
  hpf:
    # Latent factors.
    factors: 64
    # The shape of the Gamma priors on the factors; smaller is sparser.
    shape: 0.3
    # The most sweeps; validation may stop it sooner.
    sweeps: 100
  # Bayesian nonparametric Poisson factorization.
  bnpf:
    # Where the stick-breaking is truncated.
    factors: 200
    # Larger values spread a user over more factors.
    concentration: 1.1
    # The shape and rate of the Gamma prior on the items' factors.
    shape: 0.3
    # The most sweeps; validation may stop it sooner.
    sweeps: 100
  # Beta-negative-binomial process factor analysis.
  bnbp:
    # The most factors; the sampler switches off those it does not need.
    factors: 100
    # The Dirichlet prior on a factor's items; smaller is sparser.
    shape: 0.05
    # Gibbs sweeps; the first half is burn-in.
    sweeps: 150
    # Evenly spaced sweeps of the second half whose predictions are averaged.
    samples: 10
  # Gaussian factorization of the rated cells, by CCD++.
  ccd:
    # Latent factors.
    factors: 40
    # The L2 penalty on a user's or item's factors, per rating that it has.
    penalty: 0.07
    # The most passes over the factors; validation may stop it sooner.
    sweeps: 10
  # Uncentred PCA of the ratings, with zeros in the unrated cells.
  pca:
    # Components.
    factors: 20
  # A shortlist of what the user would watch and love, ordered by how they would rate it.
  hybrid:
    # Gaussian factors, for how a user rates. What they watch comes from the settings of hpf.
    factors: 24
    # Passes over the Gaussian factors.
    sweeps: 16
    # The most sweeps of its Poisson part; validation may stop it sooner.
    watch_sweeps: 100
    # Items on each user's shortlist.
    shortlist: 100
    # How much the expected rating counts in making the shortlist; null chooses on validation.
    tilt: null
    # What the shortlist adds to a score, in deviations of the gain; null chooses on validation.
    lift: null
  # Implicit-feedback alternating least squares, from the implicit library.
  ials:
    # Latent factors.
    factors: 64
    # The L2 penalty on the factors.
    penalty: 30
    # Alternations.
    sweeps: 15
  # A linear item-to-item model.
  ease:
    # The L2 penalty on the weights.
    penalty: 8000
    # Above this many items it steps aside: memory grows with their square, time with their cube.
    max_items: 15000
