# Days to keep out of training and of the posterior, as in [2026-03-01, 2026-03-02].
exclude_days: []

gate:
  # A candidate must gain more than this fraction over the constant, on validation.
  min_gain: 0.0
  # It is also compared with the live model, given this many held-out jobs that are new to both.
  min_jobs: 30
  # It is refused if its divergence on those clearly exceeds the live one's by this fraction.
  tolerance: 0.05

monitoring:
  # Days are pooled, a week at most, until their new jobs are expected to have this many clicks.
  min_clicks: 200
  # Alert when predicted and observed clicks clearly differ by more than this factor.
  calibration: 1.25
  # Alert when a feature's mean has clearly moved by more than this many deviations.
  drift: 0.5
  # Alert when a day's views lie beyond the usual range by more than this factor.
  volume: 2.0
  # Alert when the click rate has clearly moved from its level by more than this factor.
  click_rate: 1.5
  # Keep a day out when its click rate is off the usual by more than this factor; null never to.
  tracking: 3.0
  # A rate that stays off for more days than this is the new level, and training resumes.
  outage_days: 4
