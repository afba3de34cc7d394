# A URL that is sent each failed run and each alert, as JSON by POST; null for none.
webhook: null

schedule:
  # When `serve` starts the daily flow for the day before, in `timezone`; null for never.
  cron: "0 3 * * *"
  # How many more times a scheduled run looks for the day's files before it fails.
  retries: 24
  # The wait between two looks.
  retry_minutes: 15
  # How far back a scheduled run looks for days that were missed.
  catch_up_days: 28

dask:
  # Run days, validation rounds and recommender models on Dask. Needs the `dask` extra.
  enabled: false
  # A scheduler whose workers see the workspace at the same path; null for a local cluster.
  address: null
  # How many worker processes the local cluster has.
  workers: 2
